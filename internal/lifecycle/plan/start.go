package plan

import (
	"math"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// planStarts decides how to spend the grant. A job takes a stopped worker if there is one,
// then one that was being prepared to be stopped, and then a cold one.
func (p *Pool) planStarts(c *clock) []Action {
	short := p.shortfall(c)
	limit := min(p.grant.start, p.startLimit(c))
	if actions := p.wakeStopped(short.within(limit, jobsFirst)); len(actions) > 0 {
		return actions
	}
	if actions := p.promotePreparing(short); len(actions) > 0 {
		return actions
	}
	return p.createCold(short.within(limit, p.coldUrgency()))
}

// startLimit is how many workers may start at once. After a failure that is
// none for a while, and then one at a time until one works.
func (p *Pool) startLimit(c *clock) int {
	rev := p.Rollout.Serving()
	switch {
	case rev == nil || p.Disk == Low:
		return 0
	case p.Hold.Failures == 0 && rev.StartBackoff.Failures == 0:
		return math.MaxInt
	case !c.reached(p.Hold.Until) || !c.reached(rev.StartBackoff.Until) || p.awaitsDeadRunners(c):
		return 0
	case p.Hold.Failures > 0 && p.countWorkers().settingUp > 0:
		return 0
	case rev.StartBackoff.Failures > 0 && p.isTrying(rev):
		return 0
	}
	return 1
}

func (p *Pool) wakeStopped(s shortfall) []Action {
	var actions []Action
	for _, w := range p.notBusy {
		if len(actions) < s.jobs+s.hot && w.State == lifecycle.Stopped && p.canWake(w) {
			actions = append(actions, Action{Verb: wake, Worker: w})
		}
	}
	return actions
}

func (p *Pool) canWake(w *Worker) bool {
	return (w.Revision == p.Rollout.Serving() || w.Revision == p.Rollout.Fallback) && w.costIsEnough()
}

// promotePreparing puts the workers that were meant to be parked to more urgent use.
// If a stopped one is ready and only lacks a lease, they give up theirs instead.
func (p *Pool) promotePreparing(s shortfall) []Action {
	t := p.countWorkers()
	toPromote := s.jobs + s.hot - t.stopped
	toDismiss := 0
	if p.grant.withheld {
		toDismiss = min(s.jobs, t.stopped) - t.freeing
	}
	var actions []Action
	for _, w := range p.notBusy {
		switch {
		case w.State != lifecycle.Preparing || !w.forStoppedTier:
		case toPromote > 0:
			toPromote--
			actions = append(actions, Action{Verb: promote, Worker: w})
		case toDismiss > 0:
			toDismiss--
			actions = append(actions, Action{Verb: dismiss, Worker: w, Cause: lifecycle.CauseGaveWay})
		}
	}
	return actions
}

func (p *Pool) createCold(s shortfall) []Action {
	var actions []Action
	create := func(n int, rev *Revision, initial state) {
		for range n {
			w := &Worker{Revision: rev, Backend: rev.Backend, Tier: lifecycle.TierCold, state: initial}
			actions = append(actions, Action{Verb: Create, Worker: w})
		}
	}
	create(s.jobs+s.hot, p.Rollout.Serving(), state{})
	create(s.trial, p.Rollout.Newest, state{})
	create(s.stopped, p.Rollout.Serving(), state{forStoppedTier: true})
	return actions
}

// coldUrgency puts a trial first while the fallback fails too.
// Starts then go one at a time, and jobs would take every one.
func (p *Pool) coldUrgency() urgency {
	if rev := p.Rollout.Serving(); rev != nil && rev.StartBackoff.Failures > 0 {
		return trialFirst
	}
	return jobsFirst
}
