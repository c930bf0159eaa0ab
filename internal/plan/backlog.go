package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// GitHub keeps an unassigned job for 24 hours. An assigned one lapses after five
// minutes, and its fourth lapse cancels it. No call gives a job back, but a scale
// set with no message session is not assigned it again.
//
// So a pool whose job has waited too long hands its jobs back: it closes its
// session, and remembers their number as its backlog. It goes on asking admission
// for their workers. Until it has started that many jobs it accepts only those
// that an idle worker can take at once, so that none is left to lapse again.
const (
	// handBackAfter leaves time before the first lapse for late news and a failed close.
	handBackAfter = 3 * time.Minute
	// sessionLinger keeps the session open after a job of the backlog has started, for GitHub's message about it.
	sessionLinger = 5 * time.Second
	// backlogGoneAfter is how long an idle worker may get no job before the backlog
	// is taken to have been cancelled, or to have run on another host.
	backlogGoneAfter = time.Minute
)

// HandedBack reports that the pool has left its waiting jobs with GitHub.
func (p *Pool) HandedBack() bool { return p.Open() && p.Demand.backlog > 0 }

// Backlog is how many jobs would wait on GitHub if this process ended now.
func (p *Pool) Backlog(now time.Time) int {
	return max(p.Demand.backlog, p.realJobs(&clock{now: now}))
}

// RestoreBacklog takes in what [Pool.Backlog] last gave in an earlier process.
func (p *Pool) RestoreBacklog(jobs int) { p.Demand.backlog = max(0, jobs) }

// WantsSession reports whether the pool should hold a message session.
func (p *Pool) WantsSession(now time.Time) bool { return p.wantsSession(&clock{now: now}) }

func (p *Pool) wantsSession(c *clock) bool {
	switch {
	case !p.HandedBack():
		return p.Open()
	case p.hasIdleWorker():
		return true
	}
	return p.connectedWorkers() > 0 && !c.reached(p.Demand.taken.Add(sessionLinger))
}

// checkBacklog hands jobs back before they lapse, and forgets those that never return.
func (p *Pool) checkBacklog(c *clock) []Action {
	d := &p.Demand
	switch {
	case !d.Known:
		return nil
	case !p.wantsSession(c):
		return []Action{{Verb: handBack}}
	case p.HandedBack():
		if !d.interrupted && len(p.passedOver(backlogGoneAfter, c)) > 0 {
			return []Action{{Verb: forgetBacklog}}
		}
	case len(d.arrivals) != p.realJobs(c):
		return []Action{{Verb: countArrivals}}
	case len(d.arrivals) > 0 && !p.hasIdleWorker() && c.reached(d.arrivals[0].Add(handBackAfter)):
		return []Action{{Verb: handBack}}
	}
	return nil
}

// handBack stops following GitHub's count, and remembers the jobs that wait.
func (p *Pool) handBack(now time.Time) {
	d := &p.Demand
	*d = Demand{scaleSet: d.scaleSet, exited: d.exited, backlog: p.Backlog(now), moved: now}
}

// countArrivals gives each waiting job a time of arrival. Which of them have gone
// is not known, so the oldest times are kept.
func (p *Pool) countArrivals(now time.Time) {
	d := &p.Demand
	waiting := p.realJobs(&clock{now: now})
	d.arrivals = d.arrivals[:min(waiting, len(d.arrivals))]
	for len(d.arrivals) < waiting {
		d.arrivals = append(d.arrivals, now)
	}
}

func (p *Pool) hasIdleWorker() bool {
	return slices.ContainsFunc(p.Workers, func(w *Worker) bool { return w.State == lifecycle.Idle })
}

// connectedWorkers counts those that hold one of the scale set's jobs, or can take one at once.
func (p *Pool) connectedWorkers() int {
	n := 0
	for _, w := range p.in(lifecycle.Idle, lifecycle.Busy) {
		if !w.completed && !p.outside(w) {
			n++
		}
	}
	return n
}
