package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Spec is the part of a profile that does not change with the clock.
type Spec struct {
	// Name is the scale set's name and its first label: up to 40 letters,
	// digits, dots, dashes and underscores, starting with a letter or digit.
	Name string
	// Labels are served besides Name. None is implied: a job must ask only
	// for labels that are listed.
	Labels []string
	// RunnerGroup is the group that holds the scale set. Empty means GitHub's default group.
	RunnerGroup string

	// Image is what workers are made from. Empty means the backend's default.
	Image string
	// Resources limits each worker.
	Resources Resources
	// Allow lists what jobs may reach besides the public internet and their scope's
	// host. An entry is an IPv4 address, a range such as "10.1.0.0/16", a host's name
	// or "private", each with an optional ":PORT". "everything" turns confinement off.
	Allow []string
	// Preinstall runs in the worker while it is prepared.
	Preinstall Hook
	// Prerun runs in the worker just before its runner starts.
	Prerun Hook
	// JobStarted runs in the worker once it has a job, with the runner's variables for that
	// job, such as GITHUB_REF. If it fails, the job fails and none of its steps runs.
	JobStarted Hook

	// Admission is the profile's claim on the host's budget.
	Admission Admission

	// IdleTimeout is how long a surplus worker waits for a job before it is
	// removed. Zero means two minutes.
	IdleTimeout time.Duration
	// StartTimeout is how long a worker may take to be prepared, and then
	// again to connect, not counting its hooks. Zero means five minutes.
	StartTimeout time.Duration
	// JobTimeout is how long a job may run before its worker is destroyed. Zero means no limit.
	JobTimeout time.Duration
	// KeepFailed is how long the files of a failed job are kept after its worker has gone, for
	// a shell. It may be up to a week, and needs a backend that can keep them. Zero keeps none.
	KeepFailed time.Duration
	// MaxIdleAge is how long a hot or stopped worker is kept before it is
	// replaced. Zero means 16 hours.
	MaxIdleAge time.Duration
	// ImageRefresh is how often Image is checked for a newer version. Zero means six hours.
	ImageRefresh time.Duration
}

// A Hook is shell text that runs in a worker, as the runner's user.
type Hook struct {
	// Script is run by sh -e, with no input. Empty means no hook.
	Script string
	// Timeout fails a hook that runs longer. Zero means ten minutes.
	Timeout time.Duration
}

// Admission is a profile's claim on the host's budget.
type Admission struct {
	// Cost is what one worker is charged. A quantity that is left out
	// defaults to the worker's Resources, or to 1 for Units.
	Cost Quantities
	// Reserved is how many workers' cost is kept for this profile.
	Reserved int
	// Borrowable lets other profiles use the reservation while this one does not.
	Borrowable bool
	// Weight is the profile's part of a contested budget, relative to others. Zero means 1.
	Weight int
}

// WithDefaults returns the spec with every empty field set to what it means. A hook with no script stays zero.
func (s Spec) WithDefaults() Spec {
	s.IdleTimeout = cmp.Or(s.IdleTimeout, 2*time.Minute)
	s.StartTimeout = cmp.Or(s.StartTimeout, 5*time.Minute)
	s.MaxIdleAge = cmp.Or(s.MaxIdleAge, 16*time.Hour)
	s.ImageRefresh = cmp.Or(s.ImageRefresh, 6*time.Hour)
	s.Preinstall = s.Preinstall.withDefaults()
	s.Prerun = s.Prerun.withDefaults()
	s.JobStarted = s.JobStarted.withDefaults()
	s.Admission.Weight = cmp.Or(s.Admission.Weight, 1)

	cost := Quantities{Units: 1, CPUs: s.Resources.CPUs, Memory: float64(s.Resources.Memory)}
	maps.DeleteFunc(cost, func(_ string, amount float64) bool { return amount == 0 })
	maps.Copy(cost, s.Admission.Cost)
	s.Admission.Cost = cost
	return s
}

func (h Hook) withDefaults() Hook {
	if h.Script == "" {
		return Hook{}
	}
	h.Timeout = cmp.Or(h.Timeout, 10*time.Minute)
	return h
}

// AllLabels returns every label that the profile serves: its name, and then
// Labels without repeats. GitHub ignores their case.
func (s Spec) AllLabels() []string {
	all := []string{s.Name}
	for _, label := range s.Labels {
		if !slices.ContainsFunc(all, func(have string) bool { return strings.EqualFold(have, label) }) {
			all = append(all, label)
		}
	}
	return all
}
