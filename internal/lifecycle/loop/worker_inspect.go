package loop

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// sampleEvery is how often a silent worker is measured.
const sampleEvery = 5 * time.Second

// inspect finds out what a worker has been doing lately.
func (l *Loop) inspect(p *pool, w *plan.Worker) {
	f, b, name := l.ioOf(p, w).follower, w.Backend, w.Name
	l.effects.Go(func() {
		var activity plan.Activity
		if sampler, ok := backend.As[backend.Sampler](b); ok {
			activity.Computing = computes(l.ctx, sampler, name)
		}
		if f != nil {
			activity.QuietSince = f.quietSince()
		}
		l.tell(p, func() { p.Inspected(w, activity, l.now) })
	})
}

// computes watches a worker until it is seen to use the CPU, or has not for [plan.ExitGrace].
// One sample covers only a few seconds, and may fail.
func computes(ctx context.Context, sampler backend.Sampler, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, plan.ExitGrace)
	defer cancel()
	for {
		sample, err := sampler.Sample(ctx, name)
		if err == nil && sample.CPUs >= plan.ActiveCPUs {
			return true
		}
		if errors.Is(err, backend.ErrNotFound) {
			return false
		}
		timing.Sleep(ctx, sampleEvery)
		if ctx.Err() != nil {
			return false
		}
	}
}
