// Package memo shares the result of a slow call among concurrent callers.
package memo

import (
	"context"
	"sync"
	"time"
)

// A Value remembers one result for a time. The zero Value holds none.
type Value[T any] struct {
	mu   sync.Mutex
	last *flight[T]
}

type flight[T any] struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiters int

	landed  bool
	value   T
	err     error
	expires time.Time
}

// Get returns the remembered result, joins the fetch in progress, or starts one.
// Its result, even an error, is remembered for as long as fetch says. A fetch is
// canceled only when every caller has stopped waiting for it.
func (v *Value[T]) Get(ctx context.Context, fetch func(context.Context) (T, time.Duration, error)) (T, error) {
	v.mu.Lock()
	f := v.last
	if f == nil || f.landed && !time.Now().Before(f.expires) {
		f = v.start(ctx, fetch)
	}
	f.waiters++
	v.mu.Unlock()

	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		v.leave(f)
		var zero T
		return zero, ctx.Err()
	}
}

// Forget drops the remembered value if it is stale. Callers that found the same
// value stale thus cause one new fetch between them.
func (v *Value[T]) Forget(stale func(T) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if f := v.last; f != nil && f.landed && f.err == nil && stale(f.value) {
		v.last = nil
	}
}

func (v *Value[T]) start(ctx context.Context, fetch func(context.Context) (T, time.Duration, error)) *flight[T] {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f := &flight[T]{done: make(chan struct{}), cancel: cancel}
	v.last = f
	go func() {
		defer cancel()
		value, keep, err := fetch(ctx)
		v.mu.Lock()
		defer v.mu.Unlock()
		f.landed, f.value, f.err, f.expires = true, value, err, time.Now().Add(keep)
		close(f.done)
	}()
	return f
}

func (v *Value[T]) leave(f *flight[T]) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if f.waiters--; f.waiters == 0 && !f.landed {
		f.cancel()
		v.last = nil
	}
}
