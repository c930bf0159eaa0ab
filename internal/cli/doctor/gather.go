package doctor

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// stepTimeout is the deadline of each step. It is longer than the retries of a refused sign-in take.
	stepTimeout = 25 * time.Second
	// maxParallel limits how many scopes, or profiles, are checked at once. GitHub allows 100 calls at a time.
	maxParallel = 16
)

var errTimedOut = errors.New("no answer in time")

// inParallel calls check for several items at once, and returns the results in the items' order.
func inParallel[T, R any](items []T, check func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, item := range items {
		group.Go(func() error {
			results[i] = check(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return results
}

// A result is a value, or the error from trying to get it.
type result[T any] struct {
	value T
	err   error
}

// withTimeout runs one step with a deadline.
func withTimeout[T any](ctx context.Context, step func(context.Context) (T, error)) result[T] {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	value, err := step(ctx)
	if err != nil && ctx.Err() != nil {
		err = errTimedOut
	}
	return result[T]{value, err}
}

// cancellable wraps a step that takes no context. If the context ends first, the step is left running.
func cancellable[T any](step func() T) func(context.Context) (T, error) {
	return func(ctx context.Context) (value T, err error) {
		done := make(chan T, 1)
		go func() { done <- step() }()
		select {
		case value = <-done:
			return value, nil
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}
