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
	last *call[T]
}

type call[T any] struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiters int

	finished bool
	value    T
	err      error
	expires  time.Time
}

// Get returns the remembered result, joins the fetch in progress, or starts one.
// Its result, even an error, is remembered for as long as fetch says. A fetch is
// canceled only when every caller has stopped waiting for it.
func (v *Value[T]) Get(ctx context.Context, fetch func(context.Context) (T, time.Duration, error)) (T, error) {
	v.mu.Lock()
	c := v.last
	if c == nil || (c.finished && !time.Now().Before(c.expires)) {
		c = v.start(ctx, fetch)
	}
	c.waiters++
	v.mu.Unlock()

	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
		v.leave(c)
		var zero T
		return zero, ctx.Err()
	}
}

// Forget drops the remembered value if it is stale. Callers that found the same
// value stale thus cause one new fetch between them.
func (v *Value[T]) Forget(stale func(T) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if c := v.last; c != nil && c.finished && c.err == nil && stale(c.value) {
		v.last = nil
	}
}

func (v *Value[T]) start(ctx context.Context, fetch func(context.Context) (T, time.Duration, error)) *call[T] {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &call[T]{done: make(chan struct{}), cancel: cancel}
	v.last = c
	go func() {
		defer cancel()
		value, keep, err := fetch(ctx)
		v.mu.Lock()
		defer v.mu.Unlock()
		c.finished = true
		c.value = value
		c.err = err
		c.expires = time.Now().Add(keep)
		close(c.done)
	}()
	return c
}

func (v *Value[T]) leave(c *call[T]) {
	v.mu.Lock()
	defer v.mu.Unlock()
	c.waiters--
	if c.waiters == 0 && !c.finished {
		c.cancel()
		v.last = nil
	}
}
