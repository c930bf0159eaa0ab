package lifecycle

import (
	"maps"
	"math"

	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// budget is the operator's, with the host's size filled in if it is automatic.
func (l *Loop) budget() profile.Quantities {
	size := l.hostSize()
	if !l.fleet.AutoBudget || size == nil {
		return l.fleet.Budget
	}
	// A tenth is left for the engine, the manager and the system.
	const mib = 1 << 20
	budget := profile.Quantities{
		profile.CPUs:   math.Round(size[profile.CPUs]*900) / 1000,
		profile.Memory: math.Floor(size[profile.Memory]*0.9/mib) * mib,
	}
	maps.Copy(budget, l.fleet.Budget)
	return budget
}

// hostSize is the largest that a backend reports, or nil if none has. Sizes are
// not added up: an engine's VM lives inside the Mac that another backend sees.
func (l *Loop) hostSize() (size profile.Quantities) {
	for _, s := range l.sources {
		size = plan.Larger(size, s.size)
	}
	return size
}

// limits is the least that any pool's backend says the host has of each quantity.
func (l *Loop) limits() profile.Quantities {
	limits := profile.Quantities{}
	for _, p := range l.pools {
		if p.Rollout.Current == nil {
			continue
		}
		for name, amount := range p.Rollout.Current.Resolved.Limits {
			if least, named := limits[name]; !named || amount < least {
				limits[name] = amount
			}
		}
	}
	return limits
}
