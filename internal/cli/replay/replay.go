// Package replay runs recorded jobs through the real planners, package plan and
// the in-memory admitter, under another config and on a virtual clock. Only
// what lies around them is modelled: GitHub's queue, and how long a backend takes.
//
// The same history and config always give the same report.
package replay

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

var (
	// ErrNoJobs means that no job started in the period.
	ErrNoJobs = errors.New("history has no job that started in that period")
	// ErrNoHostSize means that the budget is automatic, and history has no sample of the host.
	ErrNoHostSize = errors.New("admission.budget is auto, but history does not have this host's size: set the budget's cpus and memory")
)

// Run replays the jobs that have arrived since a time. The config must be valid.
// None of its backends, scopes or admitter is called.
func Run(ctx context.Context, reader *history.Reader, config pitcrew.Config, since time.Time) (Report, error) {
	recorded, err := readRecording(reader.Entries(ctx, since.Add(-leadIn)), since)
	if err != nil {
		return Report{}, err
	}
	budget := config.Budget
	if config.AutoBudget {
		size, err := hostSize(ctx, reader, recorded)
		if err != nil {
			return Report{}, err
		}
		budget = plan.AutoBudget(size, budget)
	}
	h := newHost(config.Pools, budget, recorded)
	if err := h.run(ctx); err != nil {
		return Report{}, err
	}
	return h.report(), nil
}

// hostSize returns the last recorded size of the manager's machine.
func hostSize(ctx context.Context, reader *history.Reader, recorded *recording) (profile.Quantities, error) {
	samples, err := reader.HostSamples(ctx, recorded.from, recorded.until)
	if err != nil {
		return nil, err
	}
	if len(samples) == 0 || samples[len(samples)-1].TotalCPUs == 0 {
		return nil, ErrNoHostSize
	}
	last := samples[len(samples)-1]
	return profile.Quantities{profile.CPUs: float64(last.TotalCPUs), profile.Memory: float64(last.TotalMemory)}, nil
}
