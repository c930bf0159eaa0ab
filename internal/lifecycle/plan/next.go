package plan

import "time"

// Next returns what the pool should do now. The caller applies the actions and
// asks again, until there are none. Then nothing is due before the next fact,
// or the returned time if that is not zero.
func Next(p *Pool, now time.Time) ([]Action, time.Time) {
	c := &clock{now: now}
	// Each rule sees the state that those above it have settled.
	for _, rule := range [...]func(*Pool, *clock) []Action{
		(*Pool).expireStaleDemand,
		(*Pool).checkBacklog,
		(*Pool).expireHold,
		(*Pool).proveRevisions,
		(*Pool).enforceDeadlines,
		(*Pool).planStarts,
		(*Pool).evictSpare,
		(*Pool).replaceWarm,
		(*Pool).retireSurplus,
		(*Pool).advanceWorkers,
		(*Pool).resolveSpec,
		(*Pool).auditRunners,
	} {
		if actions := rule(p, c); len(actions) > 0 {
			return actions, time.Time{}
		}
	}
	return nil, c.next
}

// Settle applies what [Next] asks for until nothing more is due, which ends the
// grant, and returns the time that Next then gives. It calls name for each new
// worker, and perform to begin each action.
func (p *Pool) Settle(now time.Time, name func() string, perform func(Action)) time.Time {
	for _, w := range p.Workers {
		p.checkState(w)
	}
	actions, wakeAt := Next(p, now)
	for len(actions) > 0 {
		for _, a := range actions {
			if a.Verb == Create {
				a.Worker.Name = name()
			}
			p.Apply(a, now)
			if a.Worker != nil {
				p.checkState(a.Worker)
			}
			perform(a)
		}
		actions, wakeAt = Next(p, now)
	}
	p.EndGrant()
	return wakeAt
}
