package loop

import (
	"context"
	"errors"
	"sync/atomic"
)

var errStopped = errors.New("the manager has stopped")

// ask runs f on the loop's goroutine and returns its result. If it returns the
// error of ctx or errStopped instead, f has not run and never will.
func ask[T any](ctx context.Context, l *Loop, f func() (T, error)) (T, error) {
	r := &request[T]{ctx: ctx, run: f, answered: make(chan struct{})}
	facts := l.facts
	for {
		select {
		case facts <- r:
			facts = nil
		case <-r.answered:
			return r.value, r.err
		case <-l.stopped:
			return r.giveUp(errStopped)
		case <-ctx.Done():
			return r.giveUp(ctx.Err())
		}
	}
}

// A request is the fact that a method of the Manager has been called.
type request[T any] struct {
	ctx context.Context
	run func() (T, error)
	// The loop sets decided in order to run it, and the caller in order to give up. The first one wins.
	decided atomic.Bool

	answered chan struct{} // closed once value and err are set
	value    T
	err      error
}

func (r *request[T]) apply(*Loop) {
	if r.ctx.Err() != nil {
		return
	}
	givenUp := r.decided.Swap(true)
	if !givenUp {
		r.value, r.err = r.run()
		close(r.answered)
	}
}

// giveUp returns cause, or the answer if the request has already begun to run.
func (r *request[T]) giveUp(cause error) (T, error) {
	begun := r.decided.Swap(true)
	if !begun {
		var zero T
		return zero, cause
	}
	<-r.answered // run does no I/O
	return r.value, r.err
}
