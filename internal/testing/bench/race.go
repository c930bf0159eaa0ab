package main

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/measure"
)

// A race is a load that both the manager and the floor serve.
type race struct {
	// In each round, jobs are queued at once and at most slots of them run at a time.
	rounds, jobs, slots int
	// length is that of a job. Zero means until all have started.
	length time.Duration
}

// A racer gets ready for n jobs, and returns what to call when they are queued.
type racer func(ctx context.Context, n int) (begin func(), err error)

// run times the manager against the best of the floors.
func (r race) run(ctx context.Context, h *host) ([]figure, error) {
	var floors []float64
	for _, width := range r.widths(runtime.NumCPU()) {
		seconds, err := r.time(ctx, h, func(ctx context.Context, w *world) (racer, error) {
			f, err := w.startFloor(ctx, r.slots, width)
			return f.prepare, err
		})
		if err != nil {
			return nil, err
		}
		floors = append(floors, seconds)
	}
	seconds, err := r.time(ctx, h, r.enterManager)
	best := slices.Min(floors)
	return []figure{{"time", seconds, inSeconds}, {"floor", best, inSeconds}, {"time / floor", seconds / best, times}}, err
}

func (r race) enterManager(_ context.Context, w *world) (racer, error) {
	_, err := w.startManager(1, r.slots)
	return func(context.Context, int) (func(), error) { return func() {}, nil }, err
}

// widths returns the numbers of containers that the floor tries starting at once.
func (r race) widths(cpus int) []int {
	return slices.Compact([]int{min((3*cpus+1)/2, r.slots), min(2*cpus, r.slots), min(3*cpus, r.slots), min(6*cpus, r.slots)})
}

// time returns the median of the rounds, in seconds. One job that is not timed fills the caches.
func (r race) time(ctx context.Context, h *host, enter func(context.Context, *world) (racer, error)) (seconds float64, err error) {
	err = h.within(ctx, func(ctx context.Context, w *world) error {
		prepare, err := enter(ctx, w)
		if err != nil {
			return err
		}
		if err := w.awaitListening(ctx, 1); err != nil {
			return err
		}
		var rounds []float64
		for _, jobs := range append([]int{1}, slices.Repeat([]int{r.jobs}, r.rounds)...) {
			took, err := r.round(ctx, w, prepare, jobs)
			if err != nil {
				return err
			}
			rounds = append(rounds, took.Seconds())
		}
		seconds = measure.Median(rounds[1:])
		return nil
	})
	return seconds, err
}

// round returns the time from queueing n jobs until the last has started.
func (r race) round(ctx context.Context, w *world, prepare racer, n int) (time.Duration, error) {
	begin, err := prepare(ctx, n)
	if err != nil {
		return 0, err
	}
	queued := time.Now()
	jobs := w.queue(n, r.length)
	begin()
	started, err := awaitStarts(ctx, jobs)
	if err != nil {
		return 0, err
	}
	return started.Sub(queued), w.finish(ctx, jobs)
}
