package loop

import (
	"maps"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// size is what is known of the host under a backend's workers.
type size struct {
	amounts profile.Quantities // nil until the backend has told
	reading bool
	err     error
}

// readHostSize asks a backend for its size if the budget is automatic: at each config and each listing.
func (l *Loop) readHostSize(s *backendState) {
	sizer, sized := backend.As[backend.Sizer](s.backend)
	if !sized || !l.fleet.AutoBudget || s.size.reading {
		return
	}
	s.size.reading = true
	l.effects.Go(func() {
		amounts, err := getWithin(l.ctx, listTimeout, "read the host's size", sizer.Size)
		l.post(hostSizeRead{s, amounts, err})
	})
}

type hostSizeRead struct {
	state   *backendState
	amounts profile.Quantities
	err     error
}

func (f hostSizeRead) apply(l *Loop) {
	before := l.hostSize
	size := &f.state.size
	size.reading = false
	size.err = f.err
	if f.err == nil && !maps.Equal(f.amounts, size.amounts) {
		l.setSize(f.state, f.amounts)
		l.admission.stale = true
	}
	if before == nil || !maps.Equal(before, l.hostSize) {
		l.markAllDirty()
	}
}

// budget is the operator's, with the host's size filled in if it is automatic.
func (l *Loop) budget() profile.Quantities {
	if !l.fleet.AutoBudget || l.hostSize == nil {
		return l.fleet.Budget
	}
	return plan.AutoBudget(l.hostSize, l.fleet.Budget)
}

// awaitsHostSize reports that the budget is automatic, and cannot be worked out yet.
func (l *Loop) awaitsHostSize() bool { return l.fleet.AutoBudget && l.hostSize == nil }

// setSize takes in a backend's size. The host's can shrink only if that replaces an earlier one.
func (l *Loop) setSize(s *backendState, amounts profile.Quantities) {
	first := s.size.amounts == nil
	s.size.amounts = amounts
	if first && l.stateOf(s.backend) == s {
		l.hostSize = plan.Larger(l.hostSize, amounts)
	} else {
		l.updateHostSize()
	}
}

func (l *Loop) updateHostSize() {
	l.hostSize = nil
	for _, s := range l.backends {
		l.hostSize = plan.Larger(l.hostSize, s.size.amounts)
	}
}

// limits is the least that any pool's backend says the host has of each quantity.
func (l *Loop) limits() profile.Quantities {
	limits := profile.Quantities{}
	for _, p := range l.pools {
		for name, amount := range p.limits {
			if least, named := limits[name]; !named || amount < least {
				limits[name] = amount
			}
		}
	}
	return limits
}
