// Package calibrate proposes each profile's resources, and a budget, from what
// jobs used. It does no I/O, and docs/calibrate.md states its rules.
package calibrate

import (
	"cmp"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// Config is what calibration needs to know of the config in force.
type Config struct {
	Profiles []Profile
	// Only names the one profile to calibrate, and leaves the budget alone. Empty means all.
	Only       string
	Budget     profile.Quantities
	AutoBudget bool
	// BudgetLocked says why the budget cannot be edited. Empty means that it can.
	BudgetLocked string
	// Host is the CPUs and memory of the manager's machine. Nil means unknown.
	Host profile.Quantities
}

// Profile is one profile as it is configured.
type Profile struct {
	// Spec has no defaults filled in.
	profile.Spec
	// Local reports that its workers have the manager's own machine to run on.
	Local bool
	// VM reports that its workers have whole CPUs, and an image with a least size of its own.
	VM bool
	// HasSidecar reports that the runner and a sidecar divide the limits.
	HasSidecar bool
	// SidecarPart is what the sidecar gets. A zero field means half.
	SidecarPart profile.Resources
	// Unsampled names a key whose commands run under the limits, outside any job. Empty means none.
	Unsampled string
	// Locked says why its keys cannot be edited, so that a proposal is advice alone. Empty means that they can.
	Locked string
}

// Report is what the jobs used, and what follows from it.
type Report struct {
	Profiles []Finding `json:"profiles"`
	// Budget is nil when one profile is calibrated.
	Budget *Budget `json:"budget"`
}

// A Finding is about one profile.
type Finding struct {
	Profile string `json:"profile"`
	// Jobs have ended. Those that are Unmeasured have no sample, as is usual for a short one.
	Jobs       int `json:"jobs"`
	Unmeasured int `json:"unmeasured"`
	// OutOfMemory and Throttled count the jobs that reached their worker's limit.
	OutOfMemory int `json:"out_of_memory"`
	Throttled   int `json:"throttled"`
	// Each spread is over jobs, and is nil if none has that figure.
	MeanCPUs   *Spread `json:"mean_cpus"`
	PeakCPUs   *Spread `json:"peak_cpus"`
	PeakMemory *Spread `json:"peak_memory"`

	CPUs   Proposal `json:"cpus"`
	Memory Proposal `json:"memory"`
	// Locked says why the proposals are not among the changes.
	Locked string `json:"locked,omitempty"`
}

// A Proposal is about one limit.
type Proposal struct {
	// Limit and Charged are as configured. Nil means none.
	Limit   *float64 `json:"limit"`
	Charged *float64 `json:"charged"`
	// Proposed is nil if there is no proposal. It may equal Limit.
	Proposed *float64 `json:"proposed"`
	// Jobs is how many it rests on.
	Jobs int `json:"jobs"`
	// Reasons are the steps that led to it, or to declining.
	Reasons []string `json:"reasons"`
}

func (p Proposal) changes() bool { return p.Proposed != nil && *p.Proposed != value(p.Limit) }

// quantities are those that have a limit.
var quantities = [...]string{profile.CPUs, profile.Memory}

// Of returns the proposal for CPUs or for memory.
func (f *Finding) Of(quantity string) *Proposal {
	if quantity == profile.CPUs {
		return &f.CPUs
	}
	return &f.Memory
}

// Evidence gathers jobs. Its zero value has none.
type Evidence struct{ jobs map[string][]job }

// job is what is kept of a history.Use.
type job struct {
	started, ended time.Time
	meanCPUs       *float64
	cpus, memory   reading
}

// A reading is one job's use of one quantity.
type reading struct {
	peak *float64 // nil if it was not sampled
	// limit is the worker's, or else the peak, which it was no less than.
	limit float64
	// held reports that the job reached the limit, so that it may have needed more than it used.
	held bool
}

func (j job) of(quantity string) reading {
	if quantity == profile.CPUs {
		return j.cpus
	}
	return j.memory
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

// Propose applies the rules to a valid config. With the report's changes made, the config is still valid.
func (e *Evidence) Propose(c Config) Report {
	report := Report{Profiles: []Finding{}}
	var chosen []int
	for i, p := range c.Profiles {
		if c.Only == "" || c.Only == p.Name {
			f := describe(p, e.jobs[p.Name])
			for _, q := range quantities {
				propose(f.Of(q), rules(q, p), p, c.Host[q], e.jobs[p.Name])
			}
			report.Profiles, chosen = append(report.Profiles, f), append(chosen, i)
		}
	}
	specs := c.fit(report.Profiles, chosen)
	if c.Only == "" {
		report.Budget = c.budget(specs, e.jobs)
	}
	return report
}

func value(known *float64) float64 {
	if known == nil {
		return 0
	}
	return *known
}
