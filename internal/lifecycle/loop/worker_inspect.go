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
	f := l.ioOf(p, w).follower
	b := w.Backend
	name := w.Name
	l.effects.Go(func() {
		var activity plan.Activity
		if sampler, ok := backend.As[backend.Sampler](b); ok {
			activity.Computing = usesCPU(l.ctx, sampler, name)
		}
		if f != nil {
			activity.QuietSince = f.quietSince()
		}
		l.postTo(p, workerInspected{w, activity})
	})
}

type workerInspected struct {
	worker   *plan.Worker
	activity plan.Activity
}

func (f workerInspected) applyTo(l *Loop, p *pool) { p.Inspected(f.worker, f.activity, l.now) }

// usesCPU watches a worker until it is seen to use the CPU, or has not for [plan.ExitGrace].
// One sample covers only a few seconds, and may fail.
func usesCPU(ctx context.Context, sampler backend.Sampler, name string) bool {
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
