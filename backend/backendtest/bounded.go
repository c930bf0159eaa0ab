package backendtest

import (
	"context"
	"iter"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/profile"
)

// bounded calls a backend, and fails the check if a call outlasts the limit.
// Only the check's own goroutine may use it: others call inner.
type bounded struct {
	t     *conformance.T
	inner backend.Backend
	limit time.Duration
}

func (b bounded) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	return conformance.Call(b.t, 5*b.limit, "Resolve", func() (backend.Resolved, error) { return b.inner.Resolve(ctx, req) })
}

func (b bounded) Prepare(ctx context.Context, req backend.Request) error {
	return conformance.Do(b.t, b.limit, "Prepare", func() error { return b.inner.Prepare(ctx, req) })
}

func (b bounded) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	return conformance.Do(b.t, b.limit, "Launch", func() error { return b.inner.Launch(ctx, req, jit) })
}

func (b bounded) Wait(ctx context.Context, name string) (backend.Exit, error) {
	return conformance.Call(b.t, b.limit, "Wait", func() (backend.Exit, error) { return b.inner.Wait(ctx, name) })
}

func (b bounded) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	return conformance.Call(b.t, b.limit, "List", func() ([]backend.Worker, error) { return b.inner.List(ctx, owner) })
}

func (b bounded) Destroy(ctx context.Context, name string) error {
	return conformance.Do(b.t, b.limit, "Destroy", func() error { return b.inner.Destroy(ctx, name) })
}

// Output has one limit for the whole loop, as an output that never stops is a hang too.
func (b bounded) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	type item struct {
		line backend.Line
		err  error
	}
	return func(yield func(backend.Line, error) bool) {
		items := make(chan item)
		wantsMore := make(chan bool)
		abandoned := make(chan struct{})
		defer close(abandoned)
		go func() {
			defer close(items)
			for line, err := range b.inner.Output(ctx, req) {
				select {
				case items <- item{line, err}:
				case <-abandoned:
					return
				}
				if !<-wantsMore {
					return
				}
			}
		}()
		defer close(wantsMore)

		giveUp := time.After(b.limit)
		for {
			select {
			case next, open := <-items:
				if !open {
					return
				}
				wantsMore <- yield(next.line, next.err)
			case <-giveUp:
				b.t.Hang(b.limit, "Output to yield what is due, or to end")
			}
		}
	}
}
