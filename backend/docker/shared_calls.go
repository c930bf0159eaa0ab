package docker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// sharedCalls lets concurrent callers that want the same thing share the work. Unlike in package singleflight, the
// work runs in its caller's goroutine, so that none is left half done when the callers have returned and the
// process exits.
type sharedCalls[T any] struct {
	mu      sync.Mutex
	running map[string]*sharedCall[T]
}

type sharedCall[T any] struct {
	done      chan struct{}
	value     T
	err       error
	abandoned bool
	advances  atomic.Int64
}

// do runs work, which must obey ctx, or waits for another caller's work under
// the same key. If that caller gives up, one that remains starts again.
func (f *sharedCalls[T]) do(ctx context.Context, key string, work func() (T, error)) (T, error) {
	return f.doLong(ctx, key, func() {}, func(func()) (T, error) { return work() })
}

// doLong is do for work that calls advance as it makes progress. A waiting caller's heartbeat is called after each
// quietInterval in which the work advanced, so it too can tell slow work from stalled work.
func (f *sharedCalls[T]) doLong(ctx context.Context, key string, heartbeat func(), work func(advance func()) (T, error)) (T, error) {
	for ctx.Err() == nil {
		shared, isFirst := f.join(key)
		if isFirst {
			defer f.finish(key, shared)
			shared.value, shared.err = work(func() { shared.advances.Add(1) })
			shared.abandoned = shared.err != nil && ctx.Err() != nil
			return shared.value, shared.err
		}
		if shared.await(ctx, heartbeat) {
			return shared.value, shared.err
		}
	}
	var none T
	return none, ctx.Err()
}

// await waits for the call to finish, and reports whether it has a result.
func (f *sharedCall[T]) await(ctx context.Context, heartbeat func()) bool {
	var seen int64
	for ticks := time.Tick(quietInterval); ; {
		select {
		case <-ctx.Done():
			return false
		case <-f.done:
			return !f.abandoned
		case <-ticks:
			if advances := f.advances.Load(); advances > seen {
				seen = advances
				heartbeat()
			}
		}
	}
}

func (f *sharedCalls[T]) join(key string) (shared *sharedCall[T], isFirst bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	shared = f.running[key]
	if shared != nil {
		return shared, false
	}
	if f.running == nil {
		f.running = map[string]*sharedCall[T]{}
	}
	f.running[key] = &sharedCall[T]{done: make(chan struct{})}
	return f.running[key], true
}

func (f *sharedCalls[T]) finish(key string, shared *sharedCall[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.running, key)
	close(shared.done)
}
