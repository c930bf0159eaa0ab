package calibrate

import (
	"cmp"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// MaxJobs is how many of a profile's latest jobs count. It bounds the memory, as a percentile needs every figure.
const MaxJobs = 100_000

// Evidence gathers jobs. Its zero value has none.
type Evidence struct{ jobs map[string][]job }

// job is what is kept of a history.Use.
type job struct {
	started, ended time.Time
	meanCPUs       *float64
	cpus, memory   usage
}

func (j job) of(quantity string) usage {
	if quantity == profile.CPUs {
		return j.cpus
	}
	return j.memory
}

// A usage is one job's use of one quantity.
type usage struct {
	peak *float64 // nil if it was not sampled
	// limit is the worker's limit. If that is unknown it is the peak, which is a lower bound.
	limit float64
	// hitLimit reports that the job reached the limit, so that it may have needed more than it used.
	hitLimit bool
}

// Add records a job. Add each profile's jobs oldest first.
func (e *Evidence) Add(u history.Use) {
	j := job{started: u.Started, ended: u.Ended, meanCPUs: u.MeanCPUs, cpus: usage{peak: u.PeakCPUs}}
	if u.PeakMemory != nil {
		j.memory.peak = new(float64(*u.PeakMemory))
	}
	cpus := u.Resources[profile.CPUs]
	j.cpus.limit = cmp.Or(cpus, orZero(j.cpus.peak))
	j.memory.limit = cmp.Or(u.Resources[profile.Memory], orZero(j.memory.peak))
	j.cpus.hitLimit = orZero(u.Throttled) >= throttledShare || (cpus > 0 && orZero(u.MeanCPUs) >= saturatedShare*cpus)
	j.memory.hitLimit = u.Cause == lifecycle.CauseOutOfMemory
	if e.jobs == nil {
		e.jobs = map[string][]job{}
	}
	jobs := e.jobs[u.Profile]
	if len(jobs) == MaxJobs {
		jobs = jobs[1:]
	}
	e.jobs[u.Profile] = append(jobs, j)
}
