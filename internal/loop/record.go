package loop

import (
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// recordPatience is how long destroying a worker waits for its recorder.
	recordPatience = 30 * time.Second
	// A worker that still runs has no last line. One that has been silent for
	// this long is taken to have said all.
	lull = 250 * time.Millisecond
)

// tape is a call of Record.
type tape struct {
	done chan struct{}
	// hungrySince is when the recorder began to wait for the next line, in Unix
	// nanoseconds. It is zero while the recorder is busy.
	hungrySince atomic.Int64
}

// record hands a worker's output to the recorder. It returns nil if there is none.
func (l *Loop) record(ctx context.Context, p *pool, w *plan.Worker, lines func(after string) iter.Seq[backend.Line]) *tape {
	if l.recorder == nil {
		return nil
	}
	t := &tape{done: make(chan struct{})}
	l.handle(p, w).tape = t
	r := lifecycle.Recording{Profile: p.key.profile, Scope: p.key.scope, Worker: w.Name, Lines: func(after string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			defer t.hungrySince.Store(0)
			t.hungrySince.Store(time.Now().UnixNano())
			for line := range lines(after) {
				if t.hungrySince.Store(0); !yield(line) {
					return
				}
				t.hungrySince.Store(time.Now().UnixNano())
			}
		}
	}}
	if w.Running() {
		r.Sampler, _ = w.Backend.(backend.Sampler)
	}
	l.effects.Go(func() {
		err := l.recorder.Record(ctx, r)
		if close(t.done); err != nil && ctx.Err() == nil {
			l.post(func() { l.warn(fmt.Errorf("record %s: %w", r.Worker, err)) })
		}
	})
	return t
}

// recordRemains records a worker that was never followed, if it may have something to tell.
func (l *Loop) recordRemains(p *pool, w *plan.Worker) {
	h := l.handle(p, w)
	if l.recorder == nil || h.tape != nil || w.Problem == "" && w.Cause != lifecycle.CauseAbandoned {
		return
	}
	ctx, cancel := context.WithCancel(l.ctx)
	h.unfollow = cancel
	f := &follower{backend: w.Backend, name: w.Name}
	l.record(ctx, p, w, func(after string) iter.Seq[backend.Line] { return f.lines(ctx, after) })
}

// await returns once the recorder has a worker's last lines, or has had its time. A nil tape has them.
func (t *tape) await(ctx context.Context, exited bool) {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recordPatience)
	defer cancel()
	for {
		var look <-chan time.Time
		if !exited {
			if since := t.hungrySince.Load(); since != 0 && time.Since(time.Unix(0, since)) >= lull {
				return
			}
			look = time.After(lull / 5)
		}
		select {
		case <-t.done:
			return
		case <-ctx.Done():
			return
		case <-look:
		}
	}
}
