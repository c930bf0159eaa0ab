package plan

import (
	"errors"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// WantsSession reports whether the pool should hold a message session.
func (p *Pool) WantsSession(now time.Time) bool { return p.wantsSession(&clock{now: now}) }

func (p *Pool) wantsSession(c *clock) bool {
	connected := func(w *Worker) bool {
		return !w.output.retrying && !w.mayHaveStoppedListening() && c.reached(w.Since.Add(firstPollTime))
	}
	switch {
	case !p.HandedBack():
		return p.Open()
	case p.hasProvenWorker(c):
		return true
	case p.idleFailed:
		return false
	case slices.ContainsFunc(p.workersIn(lifecycle.Idle), connected):
		return true
	}
	// GitHub fills the place of a job that ends, so stay only until it has said which jobs have started.
	unnamed := func(w *Worker) bool { return w.Job.ID == "" }
	return p.awaitsJobNews(c) && slices.ContainsFunc(p.workersIn(lifecycle.Busy), unnamed)
}

// hasProvenWorker reports that a worker has been idle for longer than a broken runner lasts,
// and that the latest audit did not find its runner offline or missing.
func (p *Pool) hasProvenWorker(c *clock) bool {
	return slices.ContainsFunc(p.workersIn(lifecycle.Idle), func(w *Worker) bool {
		offline := p.audit.suspects[w.Name] || !w.registration.replaceAt.IsZero()
		return !offline && !w.mayHaveStoppedListening() && c.reached(w.Since.Add(provingTime))
	})
}

// mayHaveStoppedListening reports that no job should be asked for on an idle worker's account:
// its runner was refused or is updating itself, or may have exited unseen.
func (w *Worker) mayHaveStoppedListening() bool {
	return w.output.outdated || w.output.updating || w.waitFails
}

// noteIdleEnd takes in that a worker is idle no longer, and will be in that state.
func (p *Pool) noteIdleEnd(w *Worker, next lifecycle.State) {
	sentAway := []lifecycle.Cause{lifecycle.CauseSurplus, lifecycle.CauseGaveWay, lifecycle.CauseReplaced, lifecycle.CauseTerminated}
	if next != lifecycle.Busy && !p.inFormerScaleSet(w) && !slices.Contains(sentAway, w.Cause) {
		p.idleFailed = true
	}
}

// SessionEnded takes in the listener's last fault. Only a listener tells of a rate
// limit that a registration is waiting out, so that becomes the pool's own hold.
func (p *Pool) SessionEnded(fault error, now time.Time) {
	if p.HandedBack() && errors.Is(fault, github.ErrThrottled) && p.countWorkers().settingUp > 0 {
		p.holdStarts(fault, now)
	}
}

// stopCounting forgets GitHub's count as the session closes, and remembers the jobs that wait.
func (p *Pool) stopCounting(now time.Time) {
	d := &p.Demand
	*d = Demand{
		scaleSet:     d.scaleSet,
		exited:       d.exited,
		lastActivity: now,
		backlog:      d.backlog.afterSession(p.Backlog(now)),
	}
}

// stopTakingJobs is stopCounting for a pool that is no longer open. The jobs that were
// waiting are still served, and any that are not will be a backlog when it opens again.
func (p *Pool) stopTakingJobs(now time.Time) {
	waiting := p.realJobs(&clock{now: now})
	p.stopCounting(now)
	d := &p.Demand
	d.exited = nil
	d.backlog.toServe = waiting
	d.backlog.closedAt = now
}

// expireStaleDemand drops the count of a pool that has closed, and then the jobs that it can no longer serve.
func (p *Pool) expireStaleDemand(c *clock) []Action {
	d := &p.Demand
	switch {
	case d.Known && !p.Open():
		return []Action{{Verb: stopTakingJobs}}
	case d.backlog.toServe > 0:
		cannotStart := p.Mode == Terminating || p.Capacity.Max == 0 || p.Failing() || p.Disk == Low
		if cannotStart || c.reached(d.backlog.closedAt.Add(assignmentLife)) || len(p.passedOver(pickUpTime, c)) > 0 {
			return []Action{{Verb: stopServing}}
		}
	}
	return nil
}
