// Package calibrate proposes each profile's resources, and a budget, from what
// jobs used. It does no I/O. rule.go has the rules, and each proposal names those that shaped it.
package calibrate

import (
	"slices"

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
	// VM reports that its workers have whole CPUs, and an image with a minimum size.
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
	// Jobs is how many jobs it is based on.
	Jobs int `json:"jobs"`
	// Reasons are the steps that led to it, or to making none.
	Reasons []string `json:"reasons"`
}

func (p Proposal) changes() bool { return p.Proposed != nil && *p.Proposed != orZero(p.Limit) }

// Changes reports whether a limit other than the current one is proposed.
func (f *Finding) Changes() bool {
	return slices.ContainsFunc(quantities[:], func(q string) bool { return f.Of(q).changes() })
}

// quantities are those that have a limit.
var quantities = [...]string{profile.CPUs, profile.Memory}

// Of returns the proposal for CPUs or for memory.
func (f *Finding) Of(quantity string) *Proposal {
	if quantity == profile.CPUs {
		return &f.CPUs
	}
	return &f.Memory
}

// Propose applies the rules to a valid config. With the report's changes made, the config is still valid.
func (e *Evidence) Propose(c Config) Report {
	report := Report{Profiles: []Finding{}}
	var chosen []int
	for i, p := range c.Profiles {
		if c.Only == "" || c.Only == p.Name {
			f := measure(p, e.jobs[p.Name])
			for _, q := range quantities {
				propose(f.Of(q), ruleFor(q, p), p, c.Host[q], e.jobs[p.Name])
			}
			report.Profiles = append(report.Profiles, f)
			chosen = append(chosen, i)
		}
	}
	specs := c.fit(report.Profiles, chosen)
	if c.Only == "" {
		report.Budget = c.budget(specs, e.jobs)
	}
	return report
}

func orZero(known *float64) float64 {
	if known == nil {
		return 0
	}
	return *known
}
