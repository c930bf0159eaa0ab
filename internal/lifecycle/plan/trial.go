package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// probeAfter is how long a fault stands untried when no job asks for a try.
const probeAfter = 5 * time.Minute

// onTrial reports whether the newest revision must show that it starts before anything else happens.
func (p *Pool) onTrial() bool {
	r := &p.Rollout
	if r.Newest == nil || r.Newest.startable() {
		return false
	}
	staleAndWarm := func(w *Worker) bool { return r.stale(w) && (w.available() || w.State == lifecycle.Stopped) }
	return r.FellBack() || slices.ContainsFunc(p.notBusy, staleAndWarm)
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
	return slices.ContainsFunc(p.notBusy, func(w *Worker) bool {
		proving := w.State == lifecycle.Idle && w.countsForRevision()
		return w.Revision == rev && (w.settingUp() || proving)
	})
}
