package conformance

import "time"

// Hang ends the check, and the suite, because what was due has not happened.
func (t *T) Hang(limit time.Duration, what string) {
	t.Helper()
	t.hung = true
	t.Fatalf("gave up after %v of waiting for %s (Subject.Timeout sets the limit)", limit, what)
}

// Hung reports whether the check has given up on a wait.
func (t *T) Hung() bool { return t.hung }

// A Pending is a call that runs in the background.
type Pending[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// Start makes a call in the background. The call must not use a [T].
func Start[V any](call func() (V, error)) *Pending[V] {
	p := &Pending[V]{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.value, p.err = call()
	}()
	return p
}

// StartErr is [Start] for a call that returns only an error.
func StartErr(call func() error) *Pending[struct{}] {
	return Start(func() (struct{}, error) { return struct{}{}, call() })
}

// Result waits for the call to return. The method's name is for the failure.
func (p *Pending[V]) Result(t *T, limit time.Duration, method string) (V, error) {
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(limit):
		t.Hang(limit, method+" to return")
	}
	return p.value, p.err
}

// Err is Result without the value.
func (p *Pending[V]) Err(t *T, limit time.Duration, method string) error {
	t.Helper()
	_, err := p.Result(t, limit, method)
	return err
}

// Abandon gives the call some time to return, and does not mind if it does not.
// It is for cleaning up after a hang.
func (p *Pending[V]) Abandon(after time.Duration) {
	select {
	case <-p.done:
	case <-time.After(after):
	}
}

// Call makes a call, and waits for it for no longer than limit.
func Call[V any](t *T, limit time.Duration, method string, call func() (V, error)) (V, error) {
	t.Helper()
	return Start(call).Result(t, limit, method)
}

// Do is [Call] for a call that returns only an error.
func Do(t *T, limit time.Duration, method string, call func() error) error {
	t.Helper()
	return StartErr(call).Err(t, limit, method)
}

// Poll waits until done returns true.
func Poll(t *T, limit time.Duration, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for !done() {
		if time.Now().After(deadline) {
			t.Hang(limit, what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
