package calibrate

import (
	"cmp"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// Evidence gathers jobs. Its zero value has none.
type Evidence struct{ jobs map[string][]job }

// job is what is kept of a history.Use.
type job struct {
	started, ended time.Time
	meanCPUs       *float64
	cpus, memory   reading
}

func (j job) of(quantity string) reading {
	if quantity == profile.CPUs {
		return j.cpus
	}
	return j.memory
}

// A reading is one job's use of one quantity.
type reading struct {
	peak *float64 // nil if it was not sampled
	// limit is the worker's, or else the peak, which it was no less than.
	limit float64
	// held reports that the job reached the limit, so that it may have needed more than it used.
	held bool
}

// Add takes in a job. Each profile's must come oldest first.
func (e *Evidence) Add(u history.Use) {
	j := job{started: u.Started, ended: u.Ended, meanCPUs: u.MeanCPUs, cpus: reading{peak: u.PeakCPUs}}
	if u.PeakMemory != nil {
		j.memory.peak = new(float64(*u.PeakMemory))
	}
	cpus := u.Resources[profile.CPUs]
	j.cpus.limit, j.memory.limit = cmp.Or(cpus, value(j.cpus.peak)), cmp.Or(u.Resources[profile.Memory], value(j.memory.peak))
	j.cpus.held = value(u.Throttled) >= throttledPart || cpus > 0 && value(u.MeanCPUs) >= saturatedPart*cpus
	j.memory.held = u.Cause == lifecycle.CauseOutOfMemory
	if e.jobs == nil {
		e.jobs = map[string][]job{}
	}
	e.jobs[u.Profile] = append(e.jobs[u.Profile], j)
}
