// Package backendtest checks implementations of [backend.Backend] against its
// contract, and provides one that lives in memory, for tests of what uses a backend.
package backendtest

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Subject is a backend under test.
type Subject struct {
	// Open returns the backend as a new process would have it: each call leads
	// to the same workers, and should share no memory with the others.
	Open func(t *testing.T) backend.Backend
	// Image has [RunnerScript] as its run.sh.
	Image string
	// LazyPrepare says that Prepare may do nothing. A worker then need not
	// exist before Launch, and a preinstall hook may fail there.
	LazyPrepare bool
	// Allow is that of every spec. A backend that cannot confine workers needs "everything".
	Allow []string
}

// Run checks a backend against the contract, and against those of [backend.Parker]
// and [backend.Stopper] if it is one. It keeps at most two workers at a time, under
// owners of its own, and destroys them.
func Run(t *testing.T, subject Subject) {
	for _, check := range []struct {
		name string
		run  func(*trial)
	}{
		{"ResolveIsTheSameInEveryProcess", resolveIsStable},
		{"RunnerGetsItsConfigAndItsExitIsReported", runnerGetsItsConfig},
		{"ListTellsPhasesToALaterProcess", listTellsPhases},
		{"ListShowsOnlyTheOwnersWorkers", listIsByOwner},
		{"ALaterProcessLaunchesAPreparedWorker", laterProcessLaunches},
		{"EndingAContextStopsNoWorker", contextStopsNoWorker},
		{"MissingWorkersAreNotFound", missingWorkers},
		{"DestroyEndsWaitAndOutput", destroyEndsCalls},
		{"DestroyWorksInEveryPhase", destroyInEveryPhase},
		{"HooksRunInOrderBeforeTheRunner", hooksRunInOrder},
		{"AFailedHookIsReportedWithItsOutput", failedHooks},
		{"OutputResumesFromEveryCursor", outputResumes},
		{"OutputArrivesWhileTheWorkerRuns", outputIsLive},
		{"ParkedWorkersCanBeLaunchedLater", parking},
		{"StopLetsTheRunnerFinish", stopLetsRunnerFinish},
		{"StopKillsARunnerAfterItsGrace", stopKillsAfterGrace},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(newTrial(t, subject)) })
	}
}

// forever is a script that outlasts any test.
const forever = "sleep 3600"

// A trial is one check's view of the subject.
type trial struct {
	*testing.T
	subject Subject
	backend backend.Backend
	owner   string
	made    int
}

func newTrial(t *testing.T, subject Subject) *trial {
	t.Helper()
	return &trial{T: t, subject: subject, backend: subject.Open(t), owner: "test-" + strings.ToLower(rand.Text()[:12])}
}

// restart goes on as a new process.
func (t *trial) restart() { t.backend = t.subject.Open(t.T) }

func (t *trial) resolve(spec profile.Spec) backend.Resolved {
	t.Helper()
	spec.Allow = t.subject.Allow
	resolved, err := t.backend.Resolve(t.Context(), backend.ResolveRequest{Owner: t.owner, Spec: spec})
	require.NoError(t, err)
	return resolved
}

// request describes a new worker, which is destroyed at the end of the check.
func (t *trial) request(spec profile.Spec) backend.Request {
	t.Helper()
	spec.Name, spec.Image = "conformance", t.subject.Image
	spec.Allow = t.subject.Allow
	spec = spec.WithDefaults()
	t.made++
	req := backend.Request{
		Name: t.owner + "_w." + strconv.Itoa(t.made), Owner: t.owner, Scope: "https://github.com/acme",
		Spec: spec, Image: t.resolve(spec).Image,
		Metadata: map[string]string{"pool": "a b=c,d", "cost": `{"cpus": 0.5, "é": "$HOME"}`, "empty": ""},
	}
	b := t.backend
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
		defer cancel()
		assert.NoError(t, b.Destroy(ctx, req.Name))
	})
	return req
}

func (t *trial) prepared(spec profile.Spec) backend.Request {
	t.Helper()
	req := t.request(spec)
	require.NoError(t, t.backend.Prepare(t.Context(), req))
	return req
}

func (t *trial) launch(req backend.Request, script string) {
	t.Helper()
	require.NoError(t, t.backend.Launch(t.Context(), req, profile.NewSecret(script)))
}

func (t *trial) launched(script string) backend.Request {
	t.Helper()
	req := t.prepared(profile.Spec{})
	t.launch(req, script)
	return req
}

func (t *trial) wait(req backend.Request) backend.Exit {
	t.Helper()
	exit, err := t.backend.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	return exit
}

func (t *trial) destroy(req backend.Request) {
	t.Helper()
	require.NoError(t, t.backend.Destroy(t.Context(), req.Name))
}

// stopper skips the check unless the backend is a Stopper.
func (t *trial) stopper() backend.Stopper {
	t.Helper()
	stopper, ok := backend.As[backend.Stopper](t.backend)
	if !ok {
		t.Skip("the backend is not a Stopper")
	}
	return stopper
}

func (t *trial) list() []backend.Worker {
	t.Helper()
	workers, err := t.backend.List(t.Context(), t.owner)
	require.NoError(t, err)
	return workers
}

// requirePhase checks the only worker's phase, in this process and in a new one.
func (t *trial) requirePhase(want backend.Phase) {
	t.Helper()
	for _, b := range []backend.Backend{t.backend, t.subject.Open(t.T)} {
		workers, err := b.List(t.Context(), t.owner)
		require.NoError(t, err)
		require.Len(t, workers, 1)
		require.Equal(t, want, workers[0].Phase)
	}
}

func (t *trial) output(req backend.Request, after string) []backend.Line {
	t.Helper()
	lines := []backend.Line{}
	for line, err := range t.backend.Output(t.Context(), backend.OutputRequest{Name: req.Name, After: after}) {
		require.NoError(t, err)
		require.False(t, line.Gap, "a gap in a short output")
		lines = append(lines, line)
	}
	return lines
}

// nextLine waits for the line after a cursor.
func (t *trial) nextLine(req backend.Request, after string) backend.Line {
	t.Helper()
	for line, err := range t.backend.Output(t.Context(), backend.OutputRequest{Name: req.Name, After: after}) {
		require.NoError(t, err)
		return line
	}
	require.FailNow(t, "the output ended early")
	return backend.Line{}
}

func texts(lines []backend.Line) []string {
	all := make([]string, len(lines))
	for i, line := range lines {
		all[i] = line.Text
	}
	return all
}
