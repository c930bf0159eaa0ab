package backendtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/internal/wrapper"
	"github.com/pitcrew/pitcrew/profile"
)

// forever is a script that outlasts any test.
const forever = "sleep 3600"

// A trial is one check's view of the subject.
type trial struct {
	*conformance.T
	subject Subject
	backend bounded
	owner   string
	made    int
	// limit bounds any call, and promptly one that has been interrupted.
	limit, promptly time.Duration
}

func newTrial(ct *conformance.T, subject Subject) *trial {
	limit := cmp.Or(subject.Timeout, time.Minute)
	t := &trial{T: ct, subject: subject, owner: "test-" + strings.ToLower(rand.Text()[:12]), limit: limit, promptly: limit / 4}
	t.backend = t.open()
	return t
}

// open returns the backend as another process has it.
func (t *trial) open() bounded {
	return bounded{t: t.T, inner: t.subject.Open(t.Test), limit: t.limit}
}

// restart goes on as a new process.
func (t *trial) restart() { t.backend = t.open() }

// ability skips the check unless the backend has an optional ability.
func ability[Ability any](t *trial, name string) Ability {
	t.Helper()
	found, ok := backend.As[Ability](t.backend.inner)
	if ok {
		return found
	}
	reason := "the backend is not a " + name
	if hider := wrapper.MissingUnwrap(t.backend.inner); hider != "" {
		reason += ": " + hider + " wraps another backend, and has no method Unwrap() backend.Backend"
	}
	t.Skip(reason)
	return found
}

func (t *trial) resolve(spec profile.Spec) (resolved backend.Resolved) {
	t.Helper()
	t.Under("Resolve fetches the spec's image if need be, and pins it.", func() {
		var err error
		resolved, err = t.backend.Resolve(t.Context(), backend.ResolveRequest{Owner: t.owner, Spec: spec})
		require.NoError(t, err)
	})
	return resolved
}

// request describes a new worker, which is destroyed at the end of the check.
func (t *trial) request(spec profile.Spec) backend.Request {
	t.Helper()
	spec.Name = "conformance"
	spec.Image = t.subject.Image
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
		if t.Hung() {
			b.limit = t.promptly
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
		defer cancel()
		t.Rule("Destroy stops a worker in any phase and removes all that was made for it. A worker that does not exist is no error.")
		assert.NoError(t, b.Destroy(ctx, req.Name))
	})
	return req
}

func (t *trial) prepare(ctx context.Context, req backend.Request) {
	t.Helper()
	t.Under("Prepare creates and boots a worker and runs its preinstall hook.", func() {
		require.NoError(t, t.backend.Prepare(ctx, req))
	})
}

func (t *trial) prepared(spec profile.Spec) backend.Request {
	t.Helper()
	req := t.request(spec)
	t.prepare(t.Context(), req)
	return req
}

func (t *trial) launch(ctx context.Context, req backend.Request, script string) {
	t.Helper()
	t.Under("Launch runs the prerun hook of a prepared worker and starts its runner, and returns once the runner has its config.", func() {
		require.NoError(t, t.backend.Launch(ctx, req, profile.NewSecret(script)))
	})
}

func (t *trial) launched(script string) backend.Request {
	t.Helper()
	req := t.prepared(profile.Spec{})
	t.launch(t.Context(), req, script)
	return req
}

func (t *trial) wait(req backend.Request) backend.Exit {
	t.Helper()
	exit, err := t.backend.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	return exit
}

// startWait calls Wait in the background.
func (t *trial) startWait(ctx context.Context, req backend.Request) *conformance.Pending[backend.Exit] {
	b := t.backend.inner
	return conformance.Start(func() (backend.Exit, error) { return b.Wait(ctx, req.Name) })
}

// destroy destroys the check's only worker.
func (t *trial) destroy(req backend.Request) {
	t.Helper()
	t.Under("Destroy stops a worker in any phase and removes all that was made for it.", func() {
		require.NoError(t, t.backend.Destroy(t.Context(), req.Name))
		require.Empty(t, t.list())
	})
}

func (t *trial) park(name string) error {
	parker := ability[backend.Parker](t, "Parker")
	return conformance.Do(t.T, t.limit, "Park", func() error { return parker.Park(t.Context(), name) })
}

func (t *trial) unpark(name string) error {
	parker := ability[backend.Parker](t, "Parker")
	return conformance.Do(t.T, t.limit, "Unpark", func() error { return parker.Unpark(t.Context(), name) })
}

func (t *trial) stop(name string, grace time.Duration) error {
	stopper := ability[backend.Stopper](t, "Stopper")
	return conformance.Do(t.T, t.limit, "Stop", func() error { return stopper.Stop(t.Context(), name, grace) })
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
	for _, b := range []bounded{t.backend, t.open()} {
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
