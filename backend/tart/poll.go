package tart

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// pause waits between two polls.
func pause(ctx context.Context) error {
	timing.Sleep(ctx, 50*time.Millisecond)
	return ctx.Err()
}

// until asks again and again until it is told yes, or fails.
func until(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
