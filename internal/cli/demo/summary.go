package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/text/plural"
)

// A summary is the outcome according to GitHub and the backend, so that it checks the manager.
type summary struct {
	jobs                           []githubtest.JobState
	workersLeft, registrationsLeft int
}

func (env *environment) summarize(ctx context.Context) (summary, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	left, err := env.leftovers(ctx)
	return summary{jobs: states(env.jobs), workersLeft: len(left), registrationsLeft: len(env.github.Runners())}, err
}

func states(jobs []*githubtest.Job) (all []githubtest.JobState) {
	for _, job := range jobs {
		all = append(all, job.State())
	}
	return all
}

// compareWaits has a line for the jobs of each pool.
func compareWaits(pools []pitcrew.Pool, jobs []githubtest.JobState) string {
	lines := make([]string, len(pools))
	for i, pool := range pools {
		name := pool.Profile.Spec().Name
		own := summary{jobs: slices.DeleteFunc(slices.Clone(jobs), func(job githubtest.JobState) bool { return job.ScaleSet != name })}
		lines[i] = fmt.Sprintf("     wait of %-7s %-7s %s", name, plural.Of(len(own.jobs), "job"), describeWaits(own.waits()))
	}
	return strings.Join(lines, "\n")
}

func (s summary) String() string {
	return fmt.Sprintf(`Summary
     jobs       %s
     workers    %d distinct, for %s that ran
     wait       %s
     left over  %s, %s`,
		s.results(), s.workers(), plural.Of(len(s.waits()), "job"), describeWaits(s.waits()),
		plural.Of(s.workersLeft, "worker"), plural.Of(s.registrationsLeft, "registration"))
}

// faults reports every promise that was broken.
func (s summary) faults() error {
	var faults []error
	if lost := len(s.jobs) - s.countIn(githubtest.Succeeded) - s.countIn(githubtest.Failed) - s.countIn(githubtest.Canceled); lost > 0 {
		faults = append(faults, fmt.Errorf("the demo lost %s", plural.Of(lost, "job")))
	}
	if ran := len(s.waits()); s.workers() != ran {
		faults = append(faults, fmt.Errorf("the demo ran %s on %s", plural.Of(ran, "job"), plural.Of(s.workers(), "worker")))
	}
	if s.workersLeft > 0 {
		faults = append(faults, fmt.Errorf("the manager left %s behind", plural.Of(s.workersLeft, "worker")))
	}
	if s.registrationsLeft > 0 {
		faults = append(faults, fmt.Errorf("the manager left %s behind", plural.Of(s.registrationsLeft, "registration")))
	}
	return errors.Join(faults...)
}

func (s summary) countIn(phase githubtest.Phase) (n int) {
	for _, job := range s.jobs {
		if job.Phase == phase {
			n++
		}
	}
	return n
}

func (s summary) results() string {
	var results []string
	for _, phase := range []githubtest.Phase{githubtest.Succeeded, githubtest.Failed, githubtest.Canceled, githubtest.Lost, githubtest.Running} {
		if n := s.countIn(phase); n > 0 {
			results = append(results, fmt.Sprintf("%d %s", n, phase))
		}
	}
	return cmp.Or(strings.Join(results, ", "), "none")
}

func (s summary) workers() int {
	names := map[string]bool{}
	for _, job := range s.jobs {
		if !job.StartedAt.IsZero() {
			names[job.Runner] = true
		}
	}
	return len(names)
}

// waits returns how long each job that ran had waited, shortest first.
func (s summary) waits() (waits []time.Duration) {
	for _, job := range s.jobs {
		if !job.StartedAt.IsZero() {
			waits = append(waits, job.StartedAt.Sub(job.QueuedAt))
		}
	}
	slices.Sort(waits)
	return waits
}

func describeWaits(sorted []time.Duration) string {
	n := len(sorted)
	if n == 0 {
		return "none measured"
	}
	median := (sorted[(n-1)/2] + sorted[n/2]) / 2
	return fmt.Sprintf("median %.2fs, worst %.2fs, from queued to running", median.Seconds(), sorted[n-1].Seconds())
}
