package plan

import (
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
)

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
	if r.Newest == nil {
		return p.retireWithdrawn(c)
	}
	warm := slices.Concat(p.spare(c), p.workersIn(lifecycle.Stopped))
	noRoomForTrial := p.grant.withheld && p.shortfall(c).trial > 0 && p.countWorkers().freeing == 0
	// Another pool may take the room, so only one worker gives way for a revision's first try.
	mayMakeRoom := !r.Newest.roomMade || r.FellBack()
	if noRoomForTrial && mayMakeRoom {
		if i := slices.IndexFunc(warm, func(w *Worker) bool { return w.Charged && r.stale(w) }); i >= 0 {
			return []Action{{Verb: makeRoom, Worker: warm[i]}}
		}
	}
	due := slices.DeleteFunc(warm, func(w *Worker) bool { return !p.dueForReplacement(w, c) })
	return dismissals(due, lifecycle.CauseReplaced)
}

func (p *Pool) dueForReplacement(w *Worker, c *clock) bool {
	r := &p.Rollout
	superseded := r.stale(w) && r.Newest.startable()
	// Until the pool's own backend has listed an adopted worker, it may yet turn out to be of the newest.
	revisionDropped := p.Listed && w.Revision != r.Newest && w.Revision != r.Fallback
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
		spare := slices.DeleteFunc(p.spare(c), func(w *Worker) bool { return w.forStoppedTier && keepStopped > 0 })
		return dismissals(slices.Concat(workers, spare), lifecycle.CauseSurplus)
	}
	if !p.Demand.Known {
		return dismissals(workers, lifecycle.CauseSurplus)
	}
	// The worker that tries a revision is kept on top. A trial may wait for room for good, so it counts only once it exists.
	triesNewest := func(w *Worker) bool { return w.Revision == p.Rollout.Newest && w.available() }
	if (p.onTrial() && slices.ContainsFunc(p.Workers, triesNewest)) || p.recovering() {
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

// spare returns the workers that hold a lease and that no job needs, in the
// order in which they give way: the least ready first, then the longest idle.
func (p *Pool) spare(c *clock) []*Worker {
	var toPark, settingUp, idle []*Worker
	for _, w := range p.notBusy {
		switch {
		case w.State == lifecycle.Idle:
			idle = append(idle, w)
		case w.available():
			settingUp = append(settingUp, w)
		case w.State == lifecycle.Preparing:
			toPark = append(toPark, w)
		}
	}
	slices.Reverse(settingUp)
	slices.SortStableFunc(idle, func(a, b *Worker) int { return a.Since.Compare(b.Since) })
	available := slices.Concat(settingUp, idle)
	return slices.Concat(toPark, available[:max(0, len(available)-p.realJobs(c))])
}
