package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A scenario gives the same figures, in the same order, at each run.
type scenario struct {
	name string
	run  func(context.Context, *host) ([]figure, error)
}

// size is how much the scenarios ask.
type size struct {
	cold, burst, churn race
	rest               time.Duration
	profiles           int
}

var fullSize = size{
	cold:     race{rounds: 5, jobs: 1, slots: 1},
	burst:    race{rounds: 1, jobs: 40, slots: 40},
	churn:    race{rounds: 1, jobs: 60, slots: 8, length: 200 * time.Millisecond},
	rest:     15 * time.Second,
	profiles: 100,
}

func (s size) scenarios() []scenario {
	return []scenario{
		{"cold", s.cold.run},
		{"confined", s.cold.confinement},
		{"burst", s.burst.run},
		{"churn", s.churn.run},
		{"idle", alone(s.idle)},
		{"many", alone(s.many)},
		{"crash-restart", alone(crashRestart)},
	}
}

func names(scenarios []scenario) (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

// choose returns the scenarios that are named, or all if none is.
func choose(all []scenario, named []string) ([]scenario, error) {
	for _, name := range named {
		if !slices.Contains(names(all), name) {
			return nil, fmt.Errorf("there is no scenario %q: put flags first, and then any of workflow, %s", name, strings.Join(names(all), ", "))
		}
	}
	return slices.DeleteFunc(all, func(s scenario) bool { return len(named) > 0 && !slices.Contains(named, s.name) }), nil
}

// alone makes a scenario of a measurement that needs no floor.
func alone(measure func(context.Context, *world) ([]figure, error)) func(context.Context, *host) ([]figure, error) {
	return func(ctx context.Context, h *host) (figures []figure, err error) {
		err = h.within(ctx, func(ctx context.Context, w *world) (err error) {
			figures, err = measure(ctx, w)
			return err
		})
		return figures, err
	}
}

// idle measures a manager that has waited for a job for a while.
func (s size) idle(ctx context.Context, w *world) ([]figure, error) {
	m, err := w.startManager(1, 1)
	if err != nil {
		return nil, err
	}
	if err := w.awaitListening(ctx, 1); err != nil {
		return nil, err
	}
	if err := sleep(ctx, s.rest); err != nil {
		return nil, err
	}
	memory, err := m.memory(ctx)
	return []figure{memory}, err
}

// many times a first start with many profiles, and measures the manager once it has run a job.
func (s size) many(ctx context.Context, w *world) ([]figure, error) {
	began := time.Now()
	m, err := w.startManager(s.profiles, 1)
	if err != nil {
		return nil, err
	}
	if err := w.awaitListening(ctx, s.profiles); err != nil {
		return nil, err
	}
	took := time.Since(began)
	job := w.queue(1, 0)
	if _, err := awaitStarts(ctx, job); err != nil {
		return nil, err
	}
	if err := w.finish(ctx, job); err != nil {
		return nil, err
	}
	memory, err := m.memory(ctx)
	return []figure{{"until all listen", took.Seconds(), inSeconds}, memory}, err
}

// crashRestart kills a manager under two jobs, and times how long the next one takes to start a third.
func crashRestart(ctx context.Context, w *world) ([]figure, error) {
	m, err := w.startManager(1, 3)
	if err != nil {
		return nil, err
	}
	busy := w.queue(2, 0)
	if _, err := awaitStarts(ctx, busy); err != nil {
		return nil, err
	}
	m.stop(syscall.SIGKILL)

	waiting := w.queue(1, 0)
	began := time.Now()
	if _, err := w.startManager(1, 3); err != nil {
		return nil, err
	}
	started, err := awaitStarts(ctx, waiting)
	if err != nil {
		return nil, err
	}
	return []figure{{"until a job starts", started.Sub(began).Seconds(), inSeconds}}, w.finish(ctx, append(busy, waiting...))
}
