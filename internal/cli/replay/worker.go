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

// worker is a [plan.Worker] with the state that its backend and GitHub would hold.
type worker struct {
	*plan.Worker
	startup   startup
	preparing bool
	idleSince time.Time // zero unless it is launched and has no job
	job       *job      // nil unless GitHub has given it one that has not ended
	gone      bool      // it has exited, or lost its registration
}

// perform simulates the I/O of an action. Nothing fails, and a step that history does not time is instant.
func (p *pool) perform(a plan.Action) {
	w := a.Worker
	m := p.workers[w]
	now := p.host.now
	switch a.Verb {
	case plan.Create:
		p.workers[w] = &worker{Worker: w}
	case plan.Prepare:
		p.prepare(m, p.recorded.cold, Preparing)
	case plan.Unpark:
		p.prepare(m, p.recorded.unparked, Unparking)
	case plan.Abort:
		grace := abortTime
		if left, known := m.startup.remainingLease(now); known {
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
		delete(p.workers, w)
	case plan.Resolve:
		var resolved backend.Resolved
		if p.recorded.macOS {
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

func (p *pool) prepare(m *worker, recorded startups, step Step) {
	p.untimed[step] = len(recorded) == 0
	m.preparing = true
	m.startup = recorded.take(instantOf(p.host.now), p.random)
	p.after(m.startup.ready, func() { p.prepared(m, nil) })
}

func (p *pool) prepared(m *worker, err error) {
	if m.preparing {
		m.preparing = false
		p.Prepared(m.Worker, err, p.host.now)
	}
}

func (p *pool) launch(m *worker) {
	m.idleSince = p.host.now
	p.Launched(m.Worker, nil, p.host.now)
	connect := m.startup.connect
	p.untimed[Connecting] = len(p.recorded.connects) == 0
	if !m.startup.connectKnown {
		connect = draw(p.recorded.connects, p.random)
	}
	p.after(connect, func() {
		if !m.gone {
			p.observeSign(m, plan.Listening)
			p.set.idle = append(p.set.idle, m)
			p.set.startAssigned()
		}
	})
}

func (p *pool) observeSign(m *worker, kind plan.SignKind) {
	p.RunnerPrinted(m.Worker, plan.Sign{Kind: kind}, p.host.now, p.host.now)
}

// pickUp is how long GitHub takes to start a job on a runner that is waiting.
func (p *pool) pickUp(j *job) time.Duration {
	if j.recorded.tier.Value() == lifecycle.TierHot {
		return j.pickUp
	}
	return draw(p.host.recording.pickUps, p.random)
}

// run plays the job that a worker has been given, from its start to the worker's exit.
func (p *pool) run(m *worker) {
	j := m.job
	now := p.host.now
	if j == nil {
		return // the worker has been destroyed meanwhile
	}
	p.endIdle(m)
	p.observeSign(m, plan.Running)
	j.replayed = startAt(now, m.Tier)
	if m.Tier == lifecycle.TierHot && len(p.host.recording.pickUps) == 0 {
		p.untimed[PickingUp] = true
	}
	length := j.length
	if j.ending == unstarted {
		length = j.withdrawn.time().Sub(now)
	}
	// Between the job's end and the worker's exit, GitHub may assign the next job, which then competes for its lease.
	p.after(length-j.exitDelay, func() {
		if m.job != nil {
			p.observeSign(m, plan.Completed)
			p.set.finish(m)
			p.after(j.exitDelay, func() { p.Exited(m.Worker, &backend.Exit{}, nil, p.host.now) })
		}
	})
}

func (p *pool) destroy(m *worker) {
	m.gone = true
	p.set.idle = slices.DeleteFunc(p.set.idle, func(other *worker) bool { return other == m })
	if m.job != nil {
		p.set.finish(m)
	}
	gone := func() {
		p.endIdle(m)
		p.Destroyed(m.Worker, nil, p.host.now)
	}
	left, known := m.startup.remainingLease(p.host.now)
	switch {
	case !m.Charged:
		gone() // nothing waits for it
	case known:
		p.after(left, gone)
	default:
		p.after(draw(p.recorded.removals, p.random), gone)
	}
}

func (p *pool) endIdle(m *worker) {
	if !m.idleSince.IsZero() {
		p.idle += p.host.recording.overlap(m.idleSince, p.host.now)
		m.idleSince = time.Time{}
	}
}

// idleTime is how long the pool's workers were launched and without a job, in the period.
func (p *pool) idleTime() time.Duration {
	idle := p.idle
	for _, m := range p.workers {
		if !m.idleSince.IsZero() {
			idle += p.host.recording.overlap(m.idleSince, time.Time{})
		}
	}
	return idle
}
