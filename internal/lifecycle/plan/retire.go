package plan

import (
	"cmp"
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// enforceDeadlines ends the workers that are terminated, timed out, hung or of no more use.
func (p *Pool) enforceDeadlines(c *clock) []Action {
	var actions []Action
	for _, w := range p.Workers {
		switch {
		case w.State == lifecycle.Removing:
		case p.Mode == Terminating:
			actions = append(actions, Action{Verb: kill, Worker: w, Cause: lifecycle.CauseTerminated})
		case p.timedOut(w, c):
			actions = append(actions, Action{Verb: kill, Worker: w, Cause: lifecycle.CauseJobTimeout})
		case w.State == lifecycle.Busy:
			if action, due := p.recheckJob(w, c); due {
				actions = append(actions, action)
			}
		default:
			if cause := p.overdue(w, c); cause != "" {
				actions = append(actions, Action{Verb: dismiss, Worker: w, Cause: cause})
			}
		}
	}
	return actions
}

// overdue returns why a worker is of no more use, if that is so.
func (p *Pool) overdue(w *Worker, c *clock) lifecycle.Cause {
	switch {
	case p.reachesTooMuch(w):
		return lifecycle.CauseReplaced
	case p.startTimedOut(w, c):
		return lifecycle.CauseStartTimeout
	case p.isGhost(w, c):
		return lifecycle.CauseGhost
	}
	return ""
}

// startTimedOut reports whether a launched worker has had its time to connect.
func (p *Pool) startTimedOut(w *Worker, c *clock) bool {
	if w.State != lifecycle.Starting || w.machine != launched {
		return false
	}
	began := cmp.Or(w.Launched, w.Since)
	return c.reached(began.Add(p.Spec.StartTimeout + w.Revision.Spec.Prerun.Timeout))
}

// isGhost reports whether GitHub will never give a worker one of the pool's jobs, and it is time to replace it.
func (p *Pool) isGhost(w *Worker, c *clock) bool {
	r := &w.registration
	if w.available() && r.scaleSet != 0 && p.inFormerScaleSet(w) {
		return true
	}
	knownDead := w.State == lifecycle.Idle && !r.replaceAt.IsZero()
	if knownDead && (c.reached(r.replaceAt) || p.realJobs(c) > 0) {
		return true
	}
	return r.unlisted && p.idleWhileJobsWait(w, c)
}

// evictSpare retires the spare workers that admission has asked for.
func (p *Pool) evictSpare(c *clock) []Action {
	if p.grant.retire <= 0 {
		return nil
	}
	spare := p.spare(c)
	return dismissals(spare[:min(len(spare), p.grant.retire)], lifecycle.CauseGaveWay)
}

// replaceWarm retires warm workers that are too old, or of a revision that has been superseded.
func (p *Pool) replaceWarm(c *clock) []Action {
	r := &p.Rollout
	if r.Current == nil {
		return p.retireWithdrawn(c)
	}
	warm := slices.Concat(p.spare(c), p.workersIn(lifecycle.Stopped))
	noRoomForTrial := p.grant.withheld && p.shortfall(c).trial > 0 && p.countWorkers().freeing == 0
	if noRoomForTrial {
		if i := slices.IndexFunc(warm, func(w *Worker) bool { return w.Charged && r.stale(w) }); i >= 0 {
			return dismissals(warm[i:i+1], lifecycle.CauseReplaced)
		}
	}
	due := slices.DeleteFunc(warm, func(w *Worker) bool { return !p.dueForReplacement(w, c) })
	return dismissals(due, lifecycle.CauseReplaced)
}

func (p *Pool) dueForReplacement(w *Worker, c *clock) bool {
	r := &p.Rollout
	superseded := r.stale(w) && r.Current.startable()
	revisionDropped := w.Revision != r.Current && w.Revision != r.Good
	neverWakes := w.State == lifecycle.Stopped && (revisionDropped || !w.costIsEnough())
	if superseded || neverWakes {
		return true
	}
	// Workers made together are spread over the last tenth of their time.
	maxAge := p.Spec.MaxIdleAge - jitter(w.Name, p.Spec.MaxIdleAge/10)
	return !w.settingUp() && c.reached(w.Created.Add(maxAge))
}

// retireSurplus retires the workers that the pool no longer needs.
func (p *Pool) retireSurplus(c *clock) []Action {
	hot, keepStopped := p.Targets()
	stopped := p.workersIn(lifecycle.Stopped)
	workers := stopped[:max(0, len(stopped)-keepStopped)]

	if !p.Open() || p.Demand.Relabelling {
		spare := slices.DeleteFunc(p.spare(c), func(w *Worker) bool { return w.standby && keepStopped > 0 })
		return dismissals(slices.Concat(workers, spare), lifecycle.CauseSurplus)
	}
	if !p.Demand.Known {
		return dismissals(workers, lifecycle.CauseSurplus)
	}
	if p.onTrial() || p.recovering() {
		hot++
	}
	idle := p.workersIn(lifecycle.Idle)
	slices.SortStableFunc(idle, func(a, b *Worker) int { return a.Since.Compare(b.Since) })
	for _, w := range idle[:max(0, len(idle)-p.waiting(c)-hot)] {
		if c.reached(w.Since.Add(p.Spec.IdleTimeout)) {
			workers = append(workers, w)
		}
	}
	if p.Hold.Throttled() {
		// These could hold their leases for hours before they were idle.
		throttled := slices.DeleteFunc(p.workersIn(lifecycle.Preparing, lifecycle.Starting), func(w *Worker) bool { return !w.runner.throttled() })
		extra := max(0, p.countWorkers().available-p.waiting(c)-hot)
		workers = append(workers, throttled[:min(len(throttled), extra)]...)
	}
	return dismissals(workers, lifecycle.CauseSurplus)
}

func (p *Pool) workersIn(states ...lifecycle.State) []*Worker {
	var workers []*Worker
	for _, w := range p.Workers {
		if slices.Contains(states, w.State) {
			workers = append(workers, w)
		}
	}
	return workers
}

func dismissals(workers []*Worker, cause lifecycle.Cause) []Action {
	actions := make([]Action, len(workers))
	for i, w := range workers {
		actions[i] = Action{Verb: dismiss, Worker: w, Cause: cause}
	}
	return actions
}
