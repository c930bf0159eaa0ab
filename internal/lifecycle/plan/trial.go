package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// An idle runner shows that its revision works in two stages: startable, then proven. A job does both at once.
const (
	// startableAfter is how long a runner must stay connected for its revision to
	// replace the warm workers of others.
	startableAfter = 5 * time.Second
	// provingTime is how long it must do so for the fallback to be given
	// up. An outdated runner says that it listens, and retries for up to 30 seconds.
	provingTime = 45 * time.Second
)

// probeAfter is how long a fault stands untried when no job asks for a try.
const probeAfter = 5 * time.Minute

// startable reports whether the revision's workers are known to get as far as listening for jobs.
func (rev *Revision) startable() bool { return rev.Proven || rev.markedStartable }

func (r *Rollout) markProven(rev *Revision) {
	rev.Proven = true
	rev.StartBackoff = Backoff{}
	rev.failsLate = false
	rev.earlyExit = time.Time{}
	if rev == r.Newest {
		r.Fallback = nil
	}
}

// checkRollout notes the revisions that an idle worker has shown to work,
// and ends a hold that nothing has met for a while.
func (p *Pool) checkRollout(c *clock) []Action {
	holdUntested := p.Hold.Failures > 0 && p.countWorkers().settingUp == 0 && p.realJobs(c) == 0
	if holdUntested && c.reached(p.Hold.Until.Add(probeAfter)) {
		return []Action{{Verb: endHold}}
	}
	for _, w := range p.Workers {
		rev := w.Revision
		unproven := !rev.Proven || rev.StartBackoff.Failures > 0
		if w.State != lifecycle.Idle || !unproven || !w.countsForRevision() || w.output.updating {
			continue
		}
		if c.reached(w.output.listeningAt.Add(provingTime)) {
			return []Action{{Verb: markProven, Worker: w}}
		}
		connectingIsEnough := !rev.failsLate && !w.output.retrying
		if !rev.markedStartable && connectingIsEnough && c.reached(w.output.listeningAt.Add(startableAfter)) {
			return []Action{{Verb: markStartable, Worker: w}}
		}
	}
	return nil
}

// onTrial reports whether the newest revision must show that it starts before anything else happens.
func (p *Pool) onTrial() bool {
	r := &p.Rollout
	if r.Newest == nil || r.Newest.startable() {
		return false
	}
	staleAndWarm := func(w *Worker) bool { return r.stale(w) && (w.available() || w.State == lifecycle.Stopped) }
	return r.FellBack() || slices.ContainsFunc(p.Workers, staleAndWarm)
}

// recovering reports whether a worker is on its way to ending the newest revision's failures.
func (p *Pool) recovering() bool {
	newest := p.Rollout.Newest
	return newest != nil && newest.StartBackoff.Failures > 0 && p.isTrying(newest)
}

// wantsTrial reports whether to start a worker just to see if the newest revision works.
func (p *Pool) wantsTrial(startingCold bool, c *clock) bool {
	newest := p.Rollout.Newest
	switch {
	case !p.Open() || p.Demand.Relabelling || p.Rollout.imageGone:
		return false
	case startingCold && !p.Rollout.FellBack():
		return false // that worker will try it
	case p.isTrying(newest):
		return false
	case p.onTrial():
		return c.reached(newest.StartBackoff.Until)
	}
	// With no job to try it, a profile would show as failing long after its fault had gone.
	return newest.StartBackoff.Failures > 0 && c.reached(newest.StartBackoff.Until.Add(probeAfter))
}

// isTrying reports whether a worker of a revision is on its way to proving it.
func (p *Pool) isTrying(rev *Revision) bool {
	return slices.ContainsFunc(p.Workers, func(w *Worker) bool {
		proving := w.State == lifecycle.Idle && w.countsForRevision()
		return w.Revision == rev && (w.settingUp() || proving)
	})
}
