package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	patience  = 3 * time.Minute
	lookEvery = 20 * time.Millisecond
)

// await returns once done reports true or fails.
func await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("waited %v for %s", patience, what))
	defer cancel()
	for {
		if ok, err := done(); ctx.Err() == nil && (ok || err != nil) {
			return err
		}
		if err := sleep(ctx, lookEvery); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	timing.Sleep(ctx, d)
	return context.Cause(ctx)
}

// uninterrupted returns a context for work that Ctrl-C must not cut short.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), patience)
}
