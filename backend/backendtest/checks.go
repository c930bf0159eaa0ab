package backendtest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

func resolveIsStable(t *trial) {
	spec := t.request(profile.Spec{}).Spec
	first := t.resolve(spec)
	assert.NotEmpty(t, first.Image)
	assert.NotEmpty(t, first.Fingerprint)
	t.restart()
	second := t.resolve(spec)
	assert.Equal(t, first.Image, second.Image)
	assert.Equal(t, first.Fingerprint, second.Fingerprint)
}

func runnerGetsItsConfig(t *trial) {
	padding := strings.Repeat("aB3+/=", 1000) // longer than a real config
	req := t.launched(": " + padding + "; echo hello; exit 7")
	assert.Equal(t, backend.Exit{Code: 7}, t.wait(req))
	assert.Equal(t, []string{"hello"}, texts(t.output(req, "")))
	t.restart()
	assert.Equal(t, backend.Exit{Code: 7}, t.wait(req), "an exit can be read again")
}

func listTellsPhases(t *trial) {
	req := t.prepared(profile.Spec{Preinstall: profile.Hook{Script: "echo installed"}})
	if !t.subject.LazyPrepare {
		t.requirePhase(backend.Prepared)
	}
	t.launch(req, forever)
	t.requirePhase(backend.Launched)
	t.destroy(req)

	req = t.launched("exit 0")
	t.wait(req)
	t.requirePhase(backend.Exited)
	t.restart()
	listed := t.list()[0]
	assert.Equal(t, req.Name, listed.Name)
	assert.Equal(t, req.Metadata, listed.Metadata)
	assert.WithinDuration(t, time.Now(), listed.Created, 10*time.Minute)
}

func listIsByOwner(t *trial) {
	t.launched(forever)
	assert.Len(t, t.list(), 1)
	for _, other := range []string{t.owner + "x", t.owner[:len(t.owner)-1]} {
		workers, err := t.backend.List(t.Context(), other)
		require.NoError(t, err)
		assert.Empty(t, workers)
	}
}

func laterProcessLaunches(t *trial) {
	req := t.prepared(profile.Spec{})
	t.restart()
	t.launch(req, "exit 5")
	assert.Equal(t, 5, t.wait(req).Code)
}

func contextStopsNoWorker(t *trial) {
	req := t.request(profile.Spec{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.NoError(t, t.backend.Prepare(ctx, req))
	require.NoError(t, t.backend.Launch(ctx, req, profile.NewSecret("echo up; "+forever)))
	waited := make(chan error, 1)
	go func() {
		_, err := t.backend.Wait(ctx, req.Name)
		waited <- err
	}()
	var last error
	for _, last = range t.backend.Output(ctx, backend.OutputRequest{Name: req.Name}) {
		cancel()
	}
	require.ErrorIs(t, last, context.Canceled)
	require.ErrorIs(t, <-waited, context.Canceled)
	t.requirePhase(backend.Launched)
}

func missingWorkers(t *trial) {
	destroyed := t.launched("exit 0")
	t.destroy(destroyed)
	for _, name := range []string{destroyed.Name, t.owner + "-never-made"} {
		_, err := t.backend.Wait(t.Context(), name)
		require.ErrorIs(t, err, backend.ErrNotFound)
		var last error
		for _, err := range t.backend.Output(t.Context(), backend.OutputRequest{Name: name}) {
			last = err
		}
		require.ErrorIs(t, last, backend.ErrNotFound)
		require.NoError(t, t.backend.Destroy(t.Context(), name))
	}
}

func destroyEndsCalls(t *trial) {
	req := t.launched("echo up; " + forever)
	waited := make(chan error, 1)
	var exit backend.Exit
	go func() {
		var err error
		exit, err = t.backend.Wait(t.Context(), req.Name)
		waited <- err
	}()
	other := t.subject.Open(t.T)
	for _, err := range t.backend.Output(t.Context(), backend.OutputRequest{Name: req.Name}) {
		if err != nil {
			require.ErrorIs(t, err, backend.ErrNotFound)
			continue
		}
		// Two at once, as when a restarted manager repeats a removal.
		second := make(chan error, 1)
		go func() { second <- other.Destroy(t.Context(), req.Name) }()
		t.destroy(req)
		assert.Empty(t, t.list())
		require.NoError(t, <-second)
	}
	if err := <-waited; err != nil {
		require.ErrorIs(t, err, backend.ErrNotFound)
	} else {
		assert.NotZero(t, exit.Code)
	}
}

func destroyInEveryPhase(t *trial) {
	t.destroy(t.prepared(profile.Spec{}))
	assert.Empty(t, t.list())
	if parker, ok := backend.As[backend.Parker](t.backend); ok {
		req := t.prepared(profile.Spec{})
		require.NoError(t, parker.Park(t.Context(), req.Name))
		t.destroy(req)
		assert.Empty(t, t.list())
	}
	if t.subject.LazyPrepare {
		return
	}

	req := t.request(profile.Spec{Preinstall: profile.Hook{Script: forever}})
	failed := make(chan error, 1)
	go func() { failed <- t.backend.Prepare(t.Context(), req) }()
	require.Eventually(t, func() bool {
		workers, err := t.backend.List(t.Context(), t.owner)
		return err == nil && len(workers) > 0
	}, 5*time.Minute, 50*time.Millisecond)
	t.requirePhase(backend.Preparing)
	t.destroy(req)
	require.Error(t, <-failed)
	assert.Empty(t, t.list())
}

func hooksRunInOrder(t *trial) {
	req := t.prepared(profile.Spec{Preinstall: profile.Hook{Script: "echo first"}, Prerun: profile.Hook{Script: "echo second"}})
	t.launch(req, "echo third")
	assert.Equal(t, []string{"first", "second", "third"}, texts(t.output(req, "")))
}

func failedHooks(parent *trial) {
	const secret = "echo runner-started"
	failing := profile.Hook{Script: "echo last-words; exit 3"}
	slow := profile.Hook{Script: "echo last-words; " + forever, Timeout: 2 * time.Second}
	for name, spec := range map[string]profile.Spec{
		"preinstall fails": {Preinstall: failing}, "preinstall times out": {Preinstall: slow},
		"prerun fails": {Prerun: failing}, "prerun times out": {Prerun: slow},
	} {
		parent.Run(name, func(sub *testing.T) {
			t := newTrial(sub, parent.subject)
			req := t.request(spec)
			err := t.backend.Prepare(t.Context(), req)
			if spec.Prerun.Script != "" || t.subject.LazyPrepare && err == nil {
				require.NoError(t, err)
				err = t.backend.Launch(t.Context(), req, profile.NewSecret(secret))
			}
			require.ErrorContains(t, err, "last-words")
			require.ErrorContains(t, err, strings.Fields(name)[0])
			assert.NotContains(t, err.Error(), secret)
			t.destroy(req)
			assert.Empty(t, t.list())
		})
	}
}

func outputResumes(t *trial) {
	req := t.launched("count 3; warn a; echo; echo b; warn c; fill 40; echo same; echo same; fill 200; printf end")
	all := t.output(req, "")
	got := texts(all)
	require.GreaterOrEqual(t, len(got), 12)
	assert.Equal(t, []string{"1", "2", "3", "a", "", "b", "c", strings.Repeat("x", 40_000), "same", "same"}, got[:10])
	assert.Equal(t, strings.Repeat("x", 200_000), strings.Join(got[10:len(got)-1], ""), "a very long line may come as several")
	assert.Equal(t, "end", got[len(got)-1])

	t.restart()
	for i, line := range all {
		assert.WithinDuration(t, time.Now(), line.Time, 10*time.Minute)
		require.Equal(t, got[i+1:], texts(t.output(req, line.Cursor)), "after line %d", i+1)
	}
}

func outputIsLive(t *trial) {
	req := t.launched("echo one; echo two; " + forever)
	first := t.nextLine(req, "")
	assert.Equal(t, "one", first.Text)
	t.restart()
	assert.Equal(t, "two", t.nextLine(req, first.Cursor).Text)
}

func parking(t *trial) {
	parker, ok := backend.As[backend.Parker](t.backend)
	if !ok {
		t.Skip("the backend is not a Parker")
	}
	req := t.prepared(profile.Spec{Preinstall: profile.Hook{Script: "echo installed"}})
	require.NoError(t, parker.Park(t.Context(), req.Name))
	t.requirePhase(backend.Parked)

	t.restart()
	parker, _ = backend.As[backend.Parker](t.backend)
	require.NoError(t, parker.Unpark(t.Context(), req.Name))
	t.requirePhase(backend.Prepared)
	t.launch(req, "exit 9")
	assert.Equal(t, 9, t.wait(req).Code)

	require.ErrorIs(t, parker.Park(t.Context(), t.owner+"-never-made"), backend.ErrNotFound)
	require.ErrorIs(t, parker.Unpark(t.Context(), t.owner+"-never-made"), backend.ErrNotFound)
}

func stopLetsRunnerFinish(t *trial) {
	stopper := t.stopper()
	require.ErrorIs(t, stopper.Stop(t.Context(), t.owner+"-never-made", time.Hour), backend.ErrNotFound)

	req := t.launched("catch; echo up; await; sleep 1; echo reported; exit 5")
	t.nextLine(req, "")
	t.restart()
	require.NoError(t, t.stopper().Stop(t.Context(), req.Name, time.Hour))
	t.requirePhase(backend.Exited)
	assert.Equal(t, backend.Exit{Code: 5}, t.wait(req))
	assert.Equal(t, []string{"up", "reported"}, texts(t.output(req, "")))
	require.NoError(t, t.stopper().Stop(t.Context(), req.Name, time.Hour), "it has exited already")
}

func stopKillsAfterGrace(t *trial) {
	stopper := t.stopper()
	req := t.launched("catch; echo up; await; " + forever)
	t.nextLine(req, "")
	require.NoError(t, stopper.Stop(t.Context(), req.Name, time.Second))
	t.requirePhase(backend.Exited)
	assert.Equal(t, backend.Exit{Code: 137}, t.wait(req))
}
