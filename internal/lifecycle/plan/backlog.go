package plan

import "time"

// GitHub keeps an unassigned job for 24 hours. An assigned one lapses after five
// minutes, and its fourth lapse cancels it. No call gives a job back, but a scale
// set with no message session is not assigned it again.
//
// So a pool whose job has waited too long hands its jobs back: it closes its
// session, and remembers their number as its backlog. It goes on asking admission
// for their workers. Until it has started that many jobs it accepts only those
// that an idle worker can take at once, so that none is left to lapse again.
//
// Where scale sets share a label, its workers may get other jobs than those that
// it handed back. So the backlog also lasts until each job that lapsed here has
// been seen again, or GitHub's queue is found empty.
const (
	// handBackAfter leaves time before the first lapse for late news and a failed close.
	handBackAfter = 3 * time.Minute
	// firstPollTime is how long a runner needs to find that GitHub refuses it. It says that it listens before that.
	firstPollTime = 2 * time.Second
	// newsDelay is how long GitHub is given to say which job a worker has taken, or to assign a lapsed one again.
	newsDelay = 5 * time.Second
	// backlogGoneAfter is how long an idle worker may get no job before the backlog
	// is taken to have been cancelled, or to have run on another host.
	backlogGoneAfter = time.Minute
)

// A backlog is the jobs that wait for a pool beyond what a message session
// counts, and what it takes to tell when one begins and ends.
type backlog struct {
	// These three outlast a session. See [backlog.afterSession].
	jobs    int                 // that were handed back, less those started since
	lapsed  map[jobKey]struct{} // jobs that have lapsed here, and have not been heard of since
	unknown bool                // an earlier process may have handed back any number of jobs

	// toServe counts the jobs that were waiting when the pool stopped taking jobs, at
	// closedAt. They get workers although the pool is closed. The rest of the backlog
	// gets none until it opens again.
	toServe  int
	closedAt time.Time

	wasAssigned bool // the restored backlog was of assigned jobs, which workers could take with no manager

	sessionSince  time.Time   // when the session first gave a count
	sessionFaulty bool        // the listener has a fault, so jobs may not be arriving
	arrivals      []time.Time // of the real jobs that wait, oldest first
	changedAt     time.Time   // when a job of the backlog last started, or a lapse was last heard of
}

// afterSession returns what is left of a backlog once the session has closed, with so many jobs waiting.
func (b *backlog) afterSession(waiting int) backlog {
	return backlog{jobs: waiting, lapsed: b.lapsed, unknown: b.unknown}
}

// jobStarted takes in that one of the waiting jobs has started.
func (b *backlog) jobStarted(now time.Time) {
	if b.jobs > 0 {
		b.jobs--
		b.changedAt = now
	}
	if len(b.arrivals) > 0 {
		b.arrivals = b.arrivals[1:]
	}
}

// forget stops looking for the jobs that were handed back or have lapsed.
func (b *backlog) forget() {
	b.jobs = 0
	b.lapsed = nil
	b.unknown = false
}

// HandedBack reports that the pool has left its waiting jobs with GitHub. A scale set
// that is being replaced is assigned none, so the backlog waits until that is done.
func (p *Pool) HandedBack() bool {
	return p.Open() && !p.Demand.Relabelling && p.Demand.backlog.jobs > 0
}

// Backlog is how many jobs would wait on GitHub if this process ended now.
func (p *Pool) Backlog(now time.Time) int {
	jobs := max(p.Demand.backlog.jobs, p.realJobs(&clock{now: now}))
	if p.Demand.backlog.unknown {
		return max(jobs, 1)
	}
	return jobs
}

// RestoreBacklog takes in what [Pool.Backlog] and [Pool.HandedBack] last gave in an earlier process.
func (p *Pool) RestoreBacklog(jobs int, handedBack bool) {
	p.Demand.backlog.jobs = max(0, jobs)
	p.Demand.backlog.wasAssigned = !handedBack
}

// SuspectBacklog takes in that an earlier process served the pool's labels, and that its
// record is lost. Jobs that it handed back may be one lapse from being cancelled.
func (p *Pool) SuspectBacklog() {
	p.Demand.backlog.jobs = max(p.Demand.backlog.jobs, 1)
	p.Demand.backlog.unknown = true
}

// checkBacklog hands jobs back before they lapse, and forgets those that never return.
func (p *Pool) checkBacklog(c *clock) []Action {
	d := &p.Demand
	b := &d.backlog
	wantsSession := p.wantsSession(c)
	if !d.Known || d.Relabelling {
		return nil
	}
	unaccounted := !p.awaitsJobNews(c) && (b.unknown || len(b.lapsed) > 0)
	switch {
	case !wantsSession:
		return []Action{{Verb: stopCounting}}
	case p.HandedBack():
		if !b.sessionFaulty && len(p.passedOver(backlogGoneAfter, c)) > 0 {
			return []Action{{Verb: forgetBacklog}}
		}
	case unaccounted && p.hasSpareRoom():
		return []Action{{Verb: forgetBacklog}} // any that are still queued will be assigned, and can start
	case len(b.arrivals) != p.realJobs(c):
		return []Action{{Verb: countArrivals}}
	case unaccounted, p.waitedTooLong(c):
		return []Action{{Verb: handBack}}
	}
	return nil
}

// waitedTooLong reports that a job is about to lapse. Beside a worker that could
// have taken it, it is more likely not to exist, which an audit will tell.
func (p *Pool) waitedTooLong(c *clock) bool {
	arrivals := p.Demand.backlog.arrivals
	return len(arrivals) > 0 && c.reached(arrivals[0].Add(handBackAfter)) && !p.hasProvenWorker(c)
}

// handBack makes a backlog of the jobs that wait or have lapsed.
func (p *Pool) handBack(now time.Time) {
	d := &p.Demand
	d.backlog.jobs = max(p.Backlog(now), len(d.backlog.lapsed))
	d.backlog.arrivals = nil
}

// countArrivals gives each waiting job a time of arrival. Which of them have gone
// is not known, so the oldest times are kept.
func (p *Pool) countArrivals(now time.Time) {
	d := &p.Demand
	waiting := p.realJobs(&clock{now: now})
	d.backlog.arrivals = d.backlog.arrivals[:min(waiting, len(d.backlog.arrivals))]
	for len(d.backlog.arrivals) < waiting {
		d.backlog.arrivals = append(d.backlog.arrivals, now)
	}
}
