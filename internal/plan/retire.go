package plan

import (
	"cmp"
	"slices"
)

// deadlines ends the workers that have had their time.
func (p *Pool) deadlines(c *clock) []Action {
	var actions []Action
	for _, w := range p.Workers {
		switch {
		case w.State == Removing:
		case p.Mode == Terminating:
			actions = append(actions, Action{Verb: kill, Worker: w, Cause: Terminated})
		case p.Spec.JobTimeout > 0 && w.State == Busy && c.reached(cmp.Or(w.ran, w.refused).Add(p.Spec.JobTimeout)):
			actions = append(actions, Action{Verb: kill, Worker: w, Cause: JobTimeout})
		default:
			if cause := p.overdue(w, c); cause != "" {
				actions = append(actions, Action{Verb: dismiss, Worker: w, Cause: cause})
			}
		}
	}
	return actions
}

// overdue returns why a worker is of no more use, if that is so.
func (p *Pool) overdue(w *Worker, c *clock) Cause {
	switch {
	case w.State == Busy && !w.recheck.IsZero() && c.reached(w.recheck):
		if w.cutOff {
			return Lost
		}
		return Hung
	case w.State == Starting && w.machine == launched && c.reached(w.Since.Add(p.Spec.StartTimeout+w.Revision.Spec.Prerun.Timeout)):
		return StartTimeout
	case w.available() && w.scaleSet != 0 && p.outside(w):
		return Ghost
	case w.State == Idle && !w.ghostAt.IsZero() && (c.reached(w.ghostAt) || p.realJobs(c) > 0):
		return Ghost
	}
	return ""
}

// evictions retires the spare workers that admission has asked for.
func (p *Pool) evictions(c *clock) []Action {
	if p.grant.retire <= 0 {
		return nil
	}
	spare := p.spare(c)
	return dismissals(spare[:min(len(spare), p.grant.retire)], GaveWay)
}

// replacements retires warm workers that are too old, or of a revision that has been superseded.
func (p *Pool) replacements(c *clock) []Action {
	r := &p.Rollout
	if r.Current == nil {
		return nil
	}
	warm := slices.Concat(p.spare(c), p.in(Stopped))
	if p.grant.cramped && p.shortfall(c).trial > 0 && p.tally().freeing == 0 {
		// There is no room to try the new revision beside the old one.
		if i := slices.IndexFunc(warm, func(w *Worker) bool { return w.Charged && r.stale(w) }); i >= 0 {
			return dismissals(warm[i:i+1], Replaced)
		}
	}
	return dismissals(slices.DeleteFunc(warm, func(w *Worker) bool {
		// Workers made together are spread over the last tenth of their time.
		age := p.Spec.MaxIdleAge - jitter(w.Name, p.Spec.MaxIdleAge/10)
		superseded := r.stale(w) && r.Current.Proven
		unusable := w.State == Stopped && (w.Revision != r.Current && w.Revision != r.Good || !w.marked())
		return !superseded && !unusable && (w.coming() || !c.reached(w.Created.Add(age)))
	}), Replaced)
}

// surplus retires the workers that the pool no longer needs.
func (p *Pool) surplus(c *clock) []Action {
	hot, stock := p.Targets()
	stopped := p.in(Stopped)
	workers := stopped[:max(0, len(stopped)-stock)]

	if !p.Open() || p.Demand.Relabelling {
		spare := slices.DeleteFunc(p.spare(c), func(w *Worker) bool { return w.Standby && stock > 0 })
		return dismissals(slices.Concat(workers, spare), Surplus)
	}
	if !p.Demand.Known {
		return dismissals(workers, Surplus)
	}
	if p.onTrial() {
		hot++
	}
	idle := p.in(Idle)
	slices.SortStableFunc(idle, func(a, b *Worker) int { return a.Since.Compare(b.Since) })
	for _, w := range idle[:max(0, len(idle)-p.waiting(c)-hot)] {
		if c.reached(w.Since.Add(p.Spec.IdleTimeout)) {
			workers = append(workers, w)
		}
	}
	return dismissals(workers, Surplus)
}

func (p *Pool) in(states ...State) []*Worker {
	var workers []*Worker
	for _, w := range p.Workers {
		if slices.Contains(states, w.State) {
			workers = append(workers, w)
		}
	}
	return workers
}

func dismissals(workers []*Worker, cause Cause) []Action {
	actions := make([]Action, len(workers))
	for i, w := range workers {
		actions[i] = Action{Verb: dismiss, Worker: w, Cause: cause}
	}
	return actions
}
