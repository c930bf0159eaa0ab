package doctor

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// patience is the deadline of each step. It outlasts the retries of a refused sign-in.
	patience = 25 * time.Second
	// atOnce bounds the scopes, and the profiles, that are looked at together. GitHub allows 100 calls at a time.
	atOnce = 16
)

var errLate = errors.New("no answer in time")

// each looks at several items at once, and returns the results in their order.
func each[T, R any](items []T, look func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = look(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return results
}

// A fact is a value, or why it could not be had.
type fact[T any] struct {
	value T
	err   error
}

// learn takes one step under its deadline.
func learn[T any](ctx context.Context, step func(context.Context) (T, error)) fact[T] {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	value, err := step(ctx)
	if err != nil && ctx.Err() != nil {
		err = errLate
	}
	return fact[T]{value, err}
}

// unheld makes a step of one that takes no context, and is left behind if it is late.
func unheld[T any](step func() T) func(context.Context) (T, error) {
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
