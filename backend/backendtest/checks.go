package backendtest

import (
	"context"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/profile"
)

// clockSkew is how far a backend's clock may be from this host's.
const clockSkew = 10 * time.Minute

func resolveIsStable(t *trial) {
	t.Rule("Image and Fingerprint are not empty, and are the same in every process.")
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

	t.Rule("Wait returns once a launched worker has stopped using the host.")
	exit := t.wait(req)
	t.Rule("Output yields a worker's output as it appears, and ends once the worker has exited and every line has been yielded.")
	lines := t.output(req, "")
	t.Rule("The runner gets the whole config, which has several thousand bytes, in ACTIONS_RUNNER_INPUT_JITCONFIG.")
	require.NotEmpty(t, lines, "the output of a config that prints hello")
	t.Rule("The runner's lines come unaltered")
	assert.Equal(t, []string{"hello"}, texts(lines))
	t.Rule("Code is the runner's exit status")
	assert.Equal(t, backend.Exit{Code: 7}, exit)

	t.Rule("The exit can be read again until Destroy.")
	t.restart()
	assert.Equal(t, backend.Exit{Code: 7}, t.wait(req))
}

func listTellsPhases(t *trial) {
	t.Rule("It gives each worker's current phase, in every process.")
	req := t.prepared(profile.Spec{Preinstall: profile.Hook{Script: "echo installed"}})
	if !t.subject.LazyPrepare {
		t.requirePhase(backend.Prepared)
	}
	t.launch(t.Context(), req, forever)
	t.requirePhase(backend.Launched)
	t.destroy(req)

	t.Rule("List returns every worker that carries an owner's mark, exited ones too")
	req = t.launched("exit 0")
	t.wait(req)
	t.requirePhase(backend.Exited)

	t.Rule("Its name, metadata and time of creation come back unchanged.")
	t.restart()
	listed := t.list()
	require.Len(t, listed, 1)
	assert.Equal(t, req.Name, listed[0].Name)
	assert.Equal(t, req.Metadata, listed[0].Metadata)
	assert.WithinDuration(t, time.Now(), listed[0].Created, clockSkew)
}

func listIsByOwner(t *trial) {
	t.Rule("List returns every worker that carries an owner's mark, exited ones too, and no other.")
	t.launched(forever)
	assert.Len(t, t.list(), 1)
	for _, other := range []string{t.owner + "x", t.owner[:len(t.owner)-1]} {
		workers, err := t.backend.List(t.Context(), other)
		require.NoError(t, err)
		assert.Empty(t, workers)
	}
}

func laterProcessLaunches(t *trial) {
	t.Rule("Every method that takes a name works on a worker that an earlier process made.")
	req := t.prepared(profile.Spec{})
	t.restart()
	require.NoError(t, t.backend.Launch(t.Context(), req, profile.NewSecret("exit 5")))
	assert.Equal(t, 5, t.wait(req).Code)
}

func outputIsLive(t *trial) {
	t.Rule("Output yields a worker's output as it appears")
	req := t.launched("echo one; echo two; " + forever)
	first := t.nextLine(req, "")
	assert.Equal(t, "one", first.Text)
	t.Rule("Cursor resumes the output after this line, in any process.")
	t.restart()
	assert.Equal(t, "two", t.nextLine(req, first.Cursor).Text)
}

func contextStopsNoWorker(t *trial) {
	req := t.request(profile.Spec{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	t.prepare(ctx, req)
	t.launch(ctx, req, "echo up; "+forever)

	t.Rule("Ending a context never stops a launched worker. It ends Wait and Output, with the context's error.")
	waiting := t.startWait(ctx, req)
	var last error
	for _, last = range t.backend.Output(ctx, backend.OutputRequest{Name: req.Name}) {
		cancel()
	}
	require.ErrorIs(t, last, context.Canceled)
	require.ErrorIs(t, waiting.Err(t.T, t.promptly, "Wait"), context.Canceled)
	t.requirePhase(backend.Launched)
}

func missingWorkers(t *trial) {
	destroyed := t.launched("exit 0")
	t.destroy(destroyed)
	for _, name := range []string{destroyed.Name, t.owner + "-never-made"} {
		t.Rule("Wait returns ErrNotFound if the worker does not exist.")
		_, err := t.backend.Wait(t.Context(), name)
		require.ErrorIs(t, err, backend.ErrNotFound)

		t.Rule("An error is the last thing yielded. Output yields ErrNotFound if the worker does not exist.")
		var last error
		for _, err := range t.backend.Output(t.Context(), backend.OutputRequest{Name: name}) {
			last = err
		}
		require.ErrorIs(t, last, backend.ErrNotFound)

		t.Rule("A worker that does not exist is no error.")
		require.NoError(t, t.backend.Destroy(t.Context(), name))
	}
}

func destroyEndsCalls(t *trial) {
	req := t.launched("echo up; " + forever)
	waiting := t.startWait(t.Context(), req)
	other := t.open().inner

	t.Rule("Destroy ends an Output in progress, with ErrNotFound or no error.")
	for _, err := range t.backend.Output(t.Context(), backend.OutputRequest{Name: req.Name}) {
		if err != nil {
			require.ErrorIs(t, err, backend.ErrNotFound)
			continue
		}
		// A restarted manager repeats a removal.
		t.Under("Two calls at once both succeed, and each returns only once the worker is no longer listed.", func() {
			second := conformance.StartErr(func() error { return other.Destroy(t.Context(), req.Name) })
			require.NoError(t, t.backend.Destroy(t.Context(), req.Name))
			assert.Empty(t, t.list())
			require.NoError(t, second.Err(t.T, t.limit, "Destroy"))
		})
	}

	t.Rule("Destroy ends a Wait in progress, with ErrNotFound or an exit code other than 0.")
	exit, err := waiting.Result(t.T, t.promptly, "Wait")
	if err != nil {
		require.ErrorIs(t, err, backend.ErrNotFound)
	} else {
		assert.NotZero(t, exit.Code)
	}
}

func destroyInEveryPhase(t *trial) {
	t.destroy(t.prepared(profile.Spec{}))
	if _, parks := backend.As[backend.Parker](t.backend.inner); parks {
		t.Rule("Park stops a prepared worker from using the host's CPUs.")
		req := t.prepared(profile.Spec{})
		require.NoError(t, t.park(req.Name))
		t.destroy(req)
	}
}

func destroyInterruptsPrepare(t *trial) {
	if t.subject.LazyPrepare {
		t.Skip("Prepare may do nothing")
	}
	req := t.request(profile.Spec{Preinstall: profile.Hook{Script: forever}})
	b := t.backend.inner
	preparing := conformance.StartErr(func() error { return b.Prepare(t.Context(), req) })

	t.Rule("A worker is listed as Preparing while Prepare runs its hook.")
	conformance.Poll(t.T, t.limit, "the worker to be listed", func() bool {
		workers, err := t.backend.List(t.Context(), t.owner)
		return err == nil && len(workers) > 0
	})
	t.requirePhase(backend.Preparing)

	t.Rule("Destroy interrupts a Prepare in progress, which then returns an error.")
	require.NoError(t, t.backend.Destroy(t.Context(), req.Name))
	require.Error(t, preparing.Err(t.T, t.promptly, "Prepare"))
	assert.Empty(t, t.list())
}

func hooksRunInOrder(t *trial) {
	t.Rule("The output is that of the preinstall hook, the prerun hook and the runner, in that order.")
	req := t.prepared(profile.Spec{Preinstall: profile.Hook{Script: "echo first"}, Prerun: profile.Hook{Script: "echo second"}})
	t.launch(t.Context(), req, "echo third")
	assert.Equal(t, []string{"first", "second", "third"}, texts(t.output(req, "")))
}

// failedHook returns a check of a spec whose one hook prints last-words and does not succeed.
func failedHook(name string, spec profile.Spec) func(*trial) {
	const secret = "echo runner-started"
	return func(t *trial) {
		t.Rule("A hook that fails or outlasts its Timeout fails the call.")
		req := t.request(spec)
		err := t.backend.Prepare(t.Context(), req)
		putOff := t.subject.LazyPrepare && err == nil
		if spec.Prerun.Script != "" || putOff {
			require.NoError(t, err)
			err = t.backend.Launch(t.Context(), req, profile.NewSecret(secret))
		}
		require.Error(t, err)

		t.Rule("The error names the hook, as preinstall or prerun, and holds its last output.")
		require.ErrorContains(t, err, "last-words")
		require.ErrorContains(t, err, name)
		t.Rule("No error holds the JIT config.")
		assert.NotContains(t, err.Error(), secret)
		t.destroy(req)
	}
}

func outputResumes(t *trial) {
	t.Rule("Standard output and standard error come in the order written, with empty lines and a last line that has no ending.")
	req := t.launched("count 3; warn a; echo; echo b; warn c; fill 40; echo same; echo same; fill 200; printf end")
	all := t.output(req, "")
	got := texts(all)
	require.GreaterOrEqual(t, len(got), 12)
	assert.Equal(t, "end", got[len(got)-1])
	assert.Equal(t, []string{"1", "2", "3", "a", "", "b", "c"}, got[:7])
	t.Rule("A line of up to 40,000 bytes comes whole, and a longer one may come as several.")
	assert.Equal(t, []string{strings.Repeat("x", 40_000), "same", "same"}, got[7:10])
	assert.Equal(t, strings.Repeat("x", 200_000), strings.Join(got[10:len(got)-1], ""))
	t.Rule("Time is when the line was written")
	for _, line := range all {
		require.WithinDuration(t, time.Now(), line.Time, clockSkew)
	}

	t.Rule("Output can be read again until Destroy, from any line's cursor.")
	t.restart()
	for i, line := range all {
		require.Equal(t, got[i+1:], texts(t.output(req, line.Cursor)), "after line %d", i+1)
	}
}

func parking(t *trial) {
	t.Rule("Park and Unpark return ErrNotFound if the worker does not exist.")
	require.ErrorIs(t, t.park(t.owner+"-never-made"), backend.ErrNotFound)
	require.ErrorIs(t, t.unpark(t.owner+"-never-made"), backend.ErrNotFound)

	t.Rule("Park stops a prepared worker from using the host's CPUs. It is then listed as Parked.")
	req := t.prepared(profile.Spec{Preinstall: profile.Hook{Script: "echo installed"}})
	require.NoError(t, t.park(req.Name))
	t.requirePhase(backend.Parked)

	t.Rule("Unpark makes a parked worker prepared again.")
	t.restart()
	require.NoError(t, t.unpark(req.Name))
	t.requirePhase(backend.Prepared)
	t.launch(t.Context(), req, "exit 9")
	assert.Equal(t, 9, t.wait(req).Code)
}

func stopLetsRunnerFinish(t *trial) {
	t.Rule("Stop returns ErrNotFound if the worker does not exist.")
	require.ErrorIs(t, t.stop(t.owner+"-never-made", time.Hour), backend.ErrNotFound)

	t.Rule("It returns once the runner has exited, at once if it had.")
	req := t.launched("catch; echo up; await; sleep 1; echo reported; exit 5")
	t.nextLine(req, "")
	t.restart()
	require.NoError(t, t.stop(req.Name, time.Hour))
	t.requirePhase(backend.Exited)
	require.NoError(t, t.stop(req.Name, time.Hour))

	t.Rule("Stop signals a launched worker's runner to end, as SIGTERM does")
	assert.Equal(t, backend.Exit{Code: 5}, t.wait(req))
	t.Rule("The exit and output can be read until Destroy.")
	assert.Equal(t, []string{"up", "reported"}, texts(t.output(req, "")))
}

func stopKillsAfterGrace(t *trial) {
	ability[backend.Stopper](t, "Stopper")
	t.Rule("Stop signals a launched worker's runner to end, as SIGTERM does, and kills it if it is still running after grace.")
	req := t.launched("catch; echo up; await; " + forever)
	t.nextLine(req, "")
	require.NoError(t, t.stop(req.Name, time.Second))
	t.requirePhase(backend.Exited)
	t.Rule("A runner that Stop kills exits with code 137.")
	assert.Equal(t, backend.Exit{Code: 137}, t.wait(req))
}
