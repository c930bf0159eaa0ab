package replay

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// abortTime is how long the manager lets the set-up of a dismissed worker go on.
const abortTime = 3 * time.Second

// machine is the part of a worker that its plan does not see.
type machine struct {
	*plan.Worker
	boot      boot
	preparing bool
	idleSince time.Time // zero unless it is launched and has no job
	job       *job      // nil unless GitHub has given it one that has not ended
	dead      bool      // it has exited, or lost its registration
}

// perform plays the I/O of an action. Nothing fails, and what history does not time takes no time.
func (p *pool) perform(a plan.Action) {
	w, m, now := a.Worker, p.machines[a.Worker], p.host.now
	switch a.Verb {
	case plan.Create:
		p.machines[w] = &machine{Worker: w}
	case plan.Prepare:
		p.prepare(m, p.class.cold, Preparing)
	case plan.Unpark:
		p.prepare(m, p.class.woken, Unparking)
	case plan.Abort:
		grace := abortTime
		if left, known := m.boot.left(now); known {
			grace = min(grace, left)
		}
		p.after(grace, func() { p.prepared(m, context.Canceled) })
	case plan.Park:
		p.Parked(w, nil, now)
	case plan.Register:
		p.Registered(w, scaleSetID, nil, now)
	case plan.Launch:
		p.launch(m)
	case plan.Deregister:
		p.Deregistered(w, p.set.deregister(m), now)
	case plan.Destroy:
		p.destroy(m)
	case plan.Forget:
		delete(p.machines, w)
	case plan.Resolve:
		var resolved backend.Resolved
		if p.class.macOS {
			resolved.Needs = profile.Quantities{profile.MacOSVMs: 1}
		}
		p.Resolved(plan.NewRevision(p.Spec, p.backend, resolved), a.Refresh, nil, now)
	case plan.Audit:
		runners := make([]github.Runner, len(p.Workers))
		for i, w := range p.Workers {
			runners[i].Name = w.Name
		}
		p.Audited(runners, nil, now)
	}
}

func (p *pool) prepare(m *machine, recorded boots, step Step) {
	p.guessed[step] = len(recorded) == 0
	m.preparing, m.boot = true, recorded.take(p.host.now, p.random)
	p.after(m.boot.ready, func() { p.prepared(m, nil) })
}

func (p *pool) prepared(m *machine, err error) {
	if m.preparing {
		m.preparing = false
		p.Prepared(m.Worker, err, p.host.now)
	}
}

func (p *pool) launch(m *machine) {
	m.idleSince = p.host.now
	p.Launched(m.Worker, nil, p.host.now)
	connect := m.boot.connect
	if p.guessed[Connecting] = len(p.class.connects) == 0; connect == nil {
		connect = new(draw(p.class.connects, p.random))
	}
	p.after(*connect, func() {
		if !m.dead {
			p.see(m, plan.Listening)
			p.set.idle = append(p.set.idle, m)
			p.set.pair()
		}
	})
}

func (p *pool) see(m *machine, kind plan.SignKind) {
	p.Saw(m.Worker, plan.Sign{Kind: kind}, p.host.now, p.host.now)
}

// pickUp is how long GitHub takes to start a job on a runner that is waiting.
func (p *pool) pickUp(j *job) time.Duration {
	if j.recorded.tier == lifecycle.TierHot {
		return j.recorded.pickUp
	}
	return draw(p.host.past.pickUps, p.random)
}

// run plays the job that a worker has been given, from its start to the worker's exit.
func (p *pool) run(m *machine) {
	j, now := m.job, p.host.now
	if j == nil {
		return // the worker has been destroyed meanwhile
	}
	p.endIdle(m)
	p.see(m, plan.Running)
	j.replayed = start{at: now, tier: m.Tier}
	if m.Tier == lifecycle.TierHot && len(p.host.past.pickUps) == 0 {
		p.guessed[PickingUp] = true
	}
	length := j.length
	if j.ending == unstarted {
		length = j.withdrawn.Sub(now)
	}
	// While the worker winds up, GitHub may assign the next job, which then competes for its lease.
	p.after(length-j.windUp, func() {
		if m.job != nil {
			p.see(m, plan.Completed)
			p.set.finish(m)
			p.after(j.windUp, func() { p.Exited(m.Worker, &backend.Exit{}, nil, p.host.now) })
		}
	})
}

func (p *pool) destroy(m *machine) {
	m.dead = true
	p.set.idle = slices.DeleteFunc(p.set.idle, func(other *machine) bool { return other == m })
	if m.job != nil {
		p.set.finish(m)
	}
	gone := func() {
		p.endIdle(m)
		p.Destroyed(m.Worker, nil, p.host.now)
	}
	switch left, known := m.boot.left(p.host.now); {
	case !m.Charged:
		gone() // nothing waits for it
	case known:
		p.after(left, gone)
	default:
		p.after(draw(p.class.removals, p.random), gone)
	}
}

func (p *pool) endIdle(m *machine) {
	if !m.idleSince.IsZero() {
		p.idle += p.host.past.overlap(m.idleSince, p.host.now)
		m.idleSince = time.Time{}
	}
}

// idleTime is how long the pool's workers were launched and without a job, in the period.
func (p *pool) idleTime() time.Duration {
	idle := p.idle
	for _, m := range p.machines {
		if !m.idleSince.IsZero() {
			idle += p.host.past.overlap(m.idleSince, time.Time{})
		}
	}
	return idle
}
