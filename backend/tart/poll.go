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

// pollUntil calls done until it returns true or an error.
func pollUntil(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
