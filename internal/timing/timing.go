// Package timing waits under a context, and compares clocks.
package timing

import (
	"context"
	"time"
)

// Sleep waits until d has passed or ctx has ended, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Linger returns a context that ends some time after ctx, for a call that is
// better finished than abandoned.
func Linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(late, grace)
		cancel()
	})
	return late, func() { stop(); cancel() }
}

// Ahead returns how far, at the least, a clock is ahead of this host's, given a time
// that it told between sent and received. One that is behind gives a negative result.
func Ahead(told, sent, received time.Time) time.Duration {
	return max(told.Sub(received), 0) + min(told.Sub(sent), 0)
}

// Latest returns the latest of the times. The zero time comes before any other.
func Latest(times ...time.Time) (latest time.Time) {
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}
