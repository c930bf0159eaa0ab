package listenertest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// The names of the scale sets, which are also their labels.
const (
	linux = "linux"
	macos = "macos"
)

// A trial is one check's view of the subject.
type trial struct {
	*conformance.T
	service Service
	limit   time.Duration
}

func newTrial(t *conformance.T, subject Subject) *trial {
	return &trial{T: t, service: subject.Open(t.Test), limit: cmp.Or(subject.Timeout, time.Minute)}
}

// listener returns a set's listener as a new process would have it.
func (t *trial) listener(set string) (l github.Listener) {
	t.Helper()
	scope := t.service.Scope()
	t.Under("Listener returns a listener for a scale set. It does no I/O.", func() {
		l, _ = conformance.Call(t.T, t.limit, "Listener", func() (github.Listener, error) {
			return scope.Listener(github.ScaleSet{Name: set}), nil
		})
		require.NotNil(t, l)
	})
	return l
}

func (t *trial) register(l github.Listener, name string) github.Registration {
	t.Helper()
	registration, err := conformance.Call(t.T, t.limit, "Register", func() (github.Registration, error) { return l.Register(t.Context(), name) })
	require.NoError(t, err)
	require.NotEmpty(t, registration.JITConfig.Reveal())
	return registration
}

// connect starts a registration's runner, which ends with the check at the latest.
func (t *trial) connect(registration github.Registration) {
	running := conformance.StartErr(func() error {
		t.service.Runner(t.Context(), registration.JITConfig.Reveal())
		return nil
	})
	t.Cleanup(func() { _ = running.Err(t.T, t.limit, "Service.Runner") })
}

func (t *trial) deregister(l github.Listener, name string) error {
	return conformance.Do(t.T, t.limit, "Deregister", func() error { return l.Deregister(t.Context(), name) })
}

// awaitRunners waits until the listing has just these names, and returns it in their order.
func (t *trial) awaitRunners(l github.Listener, sortedNames ...string) (runners []github.Runner) {
	t.Helper()
	conformance.Poll(t.T, t.limit, "Runners to list just the runners that exist", func() bool {
		listed, err := conformance.Call(t.T, t.limit, "Runners", func() ([]github.Runner, error) { return l.Runners(t.Context()) })
		require.NoError(t, err)
		runners = slices.SortedFunc(slices.Values(listed), func(a, b github.Runner) int { return cmp.Compare(a.Name, b.Name) })
		return slices.EqualFunc(runners, sortedNames, func(r github.Runner, name string) bool { return r.Name == name })
	})
	return runners
}

// listen calls Listen, gives it a capacity, and waits until it has connected.
func (t *trial) listen(l github.Listener, saved string, capacity int) *session {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	s := &session{t: t, cancel: cancel, capacity: make(chan int), arrived: make(chan struct{}, 1)}
	s.listening = conformance.StartErr(func() error {
		defer s.noteReturn()
		return l.Listen(ctx, github.ListenRequest{Saved: saved, Capacity: s.capacity, Report: s.receive})
	})
	t.Cleanup(s.stop)
	s.setCapacity(capacity)
	s.await("a report that is Connected, with no Err", func(r github.Report) bool { return r.Connected && r.Err == nil })
	return s
}
