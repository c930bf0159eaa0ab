package loop

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// callTimeout bounds a call whose length does not depend on the profile.
const callTimeout = time.Minute

// callWithin runs call under a deadline, and says in its error what was being done.
func callWithin(ctx context.Context, limit time.Duration, what string, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := call(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s: not done within %v: %w", what, limit, err)
	default:
		return fmt.Errorf("%s: %w", what, err)
	}
}

// getWithin is callWithin for a call with a result, which it returns even with an error.
func getWithin[T any](ctx context.Context, limit time.Duration, what string, get func(context.Context) (T, error)) (T, error) {
	var result T
	err := callWithin(ctx, limit, what, func(ctx context.Context) (err error) {
		result, err = get(ctx)
		return err
	})
	return result, err
}
