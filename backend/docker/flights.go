package docker

import (
	"context"
	"sync"
)

// flights lets callers that want the same thing at the same time share the
// work. Unlike in package singleflight, the work runs in its caller, so that
// none is left half done when the callers have returned and the process exits.
type flights[T any] struct {
	mu      sync.Mutex
	running map[string]*flight[T]
}

type flight[T any] struct {
	done      chan struct{}
	value     T
	err       error
	abandoned bool
}

// do runs work, which must obey ctx, or waits for another caller's work under
// the same key. If that caller gives up, one that remains starts again.
func (f *flights[T]) do(ctx context.Context, key string, work func() (T, error)) (T, error) {
	for ctx.Err() == nil {
		shared, leads := f.join(key)
		if leads {
			defer f.land(key, shared)
			shared.value, shared.err = work()
			shared.abandoned = shared.err != nil && ctx.Err() != nil
			return shared.value, shared.err
		}
		select {
		case <-ctx.Done():
		case <-shared.done:
			if !shared.abandoned {
				return shared.value, shared.err
			}
		}
	}
	var none T
	return none, ctx.Err()
}

func (f *flights[T]) join(key string) (shared *flight[T], leads bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if shared = f.running[key]; shared != nil {
		return shared, false
	}
	if f.running == nil {
		f.running = map[string]*flight[T]{}
	}
	f.running[key] = &flight[T]{done: make(chan struct{})}
	return f.running[key], true
}

func (f *flights[T]) land(key string, shared *flight[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.running, key)
	close(shared.done)
}
