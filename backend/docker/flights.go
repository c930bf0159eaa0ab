package docker

import (
	"context"

	"golang.org/x/sync/singleflight"
)

// flights lets callers that want the same thing at the same time share the work.
type flights[T any] struct{ group singleflight.Group }

// do runs work, which must obey ctx, or waits for another caller's work under
// the same key. If that caller gives up, one that remains starts again.
func (f *flights[T]) do(ctx context.Context, key string, work func() (T, error)) (T, error) {
	type outcome struct {
		value     T
		abandoned bool
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case result := <-f.group.DoChan(key, func() (any, error) {
			value, err := work()
			return outcome{value, err != nil && ctx.Err() != nil}, err
		}):
			if got := result.Val.(outcome); !got.abandoned {
				return got.value, result.Err
			}
		}
	}
	var none T
	return none, ctx.Err()
}
