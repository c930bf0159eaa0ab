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
	var (
		value T
		err   error
		// The loop sets decided in order to run f, and the caller in order to give up. The first one wins.
		decided  atomic.Bool
		answered = make(chan struct{})
	)
	fact := func() {
		if ctx.Err() != nil {
			return
		}
		givenUp := decided.Swap(true)
		if !givenUp {
			value, err = f()
			close(answered)
		}
	}
	giveUp := func(cause error) (T, error) {
		begun := decided.Swap(true)
		if !begun {
			var zero T
			return zero, cause
		}
		<-answered // f does no I/O
		return value, err
	}

	facts := l.facts
	for {
		select {
		case facts <- fact:
			facts = nil
		case <-answered:
			return value, err
		case <-l.stopped:
			return giveUp(errStopped)
		case <-ctx.Done():
			return giveUp(ctx.Err())
		}
	}
}
