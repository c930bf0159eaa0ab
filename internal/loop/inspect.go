package loop

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// sampleSpan is how long a worker is measured for, if its first sample tells nothing.
const sampleSpan = 5 * time.Second

// inspect finds out what a worker has been doing lately.
func (l *Loop) inspect(p *pool, w *plan.Worker) {
	f, b, name := l.handle(p, w).follower, w.Backend, w.Name
	l.effects.Go(func() {
		activity := plan.Activity{CPUs: busyCPUs(l.ctx, b, name)}
		if f != nil {
			activity.QuietSince = f.quietSince()
		}
		l.tell(p, func() { p.Inspected(w, activity, l.now) })
	})
}

// busyCPUs returns how many CPUs a worker keeps busy, or zero if that cannot be measured.
func busyCPUs(ctx context.Context, b backend.Backend, name string) float64 {
	sampler, ok := b.(backend.Sampler)
	if !ok {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	sample, err := sampler.Sample(ctx, name)
	if err == nil && sample.Span == 0 {
		timing.Sleep(ctx, sampleSpan)
		sample, err = sampler.Sample(ctx, name)
	}
	if err != nil {
		return 0
	}
	return sample.CPUs
}
