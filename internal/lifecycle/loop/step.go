package loop

import (
	"crypto/rand"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// markDirty has a pool stepped, unless it has been dropped and its fact comes late.
func (l *Loop) markDirty(p *pool) {
	if !p.dirty && l.byKey[p.key] == p {
		p.dirty = true
		l.dirty = append(l.dirty, p)
	}
}

func (l *Loop) markAllDirty() {
	for _, p := range l.pools {
		l.markDirty(p)
	}
}

// step carries out a pool's plan until nothing more is due.
func (l *Loop) step(p *pool) {
	l.updatePlanInputs(p)
	l.updateListener(p)
	newName := func() string { return plan.Name(l.owner, p.key.profile, rand.Text()[:8]) }
	nextAction := p.Settle(l.now, newName, func(a plan.Action) { l.perform(p, a) })
	l.warn(p.IllegalState())

	l.noteOccupied(p)
	l.watchJobs(p)
	l.noteImages(p)
	l.updateClaim(p)
	l.updateRecord(p)
	nextListen := l.updateSession(p)
	p.fullness.Note(p.Occupancy(p.advertised()), l.now)
	nextEvent := l.emitChanges(p)
	l.setTimer(p, nextAction, nextListen, nextEvent, nextCapacityCheck(p.Capacity, l.now))
}

// updatePlanInputs tells a pool's plan what the operator, the backend and the profile now say.
func (l *Loop) updatePlanInputs(p *pool) {
	p.Mode = l.mode(p)
	if !p.Listed {
		p.Listed = l.workersKnown(p)
	}
	if p.removed() {
		return
	}
	p.Disk = l.stateOf(p.backend).disk.room
	expired := !p.Capacity.Until.IsZero() && !l.now.Before(p.Capacity.Until)
	if expired {
		p.Capacity = p.profile.Capacity(l.now)
	}
}

func (l *Loop) mode(p *pool) plan.Mode {
	switch {
	case l.stopping && l.fleet.Terminate:
		return plan.Terminating
	case l.stopping || p.removed():
		return plan.Draining
	case l.store.paused(p.key.profile):
		return plan.Paused
	default:
		return plan.Serving
	}
}

// nextCapacityCheck is when to see whether a capacity has expired. Timers stand
// still while the host sleeps, so none is trusted for more than a minute.
func nextCapacityCheck(c profile.Capacity, now time.Time) time.Time {
	if c.Until.IsZero() {
		return time.Time{}
	}
	if wait := c.Until.Sub(now); wait > 0 {
		return now.Add(min(wait, time.Minute))
	}
	return now.Add(time.Second)
}

// setTimer has the pool stepped at the earliest of the times that is not zero.
func (l *Loop) setTimer(p *pool, times ...time.Time) {
	var earliest time.Time
	for _, t := range times {
		if !t.IsZero() && (earliest.IsZero() || t.Before(earliest)) {
			earliest = t
		}
	}
	switch {
	case earliest.IsZero():
		p.stopTimer()
	case p.timer == nil:
		p.timer = time.AfterFunc(time.Until(earliest), func() { l.post(stepDue{p}) })
	default:
		p.timer.Reset(time.Until(earliest))
	}
}

type stepDue struct{ pool *pool }

func (f stepDue) apply(l *Loop) { l.markDirty(f.pool) }

func (p *pool) stopTimer() {
	if p.timer != nil {
		p.timer.Stop()
	}
}
