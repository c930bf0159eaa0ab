package plan

import (
	"errors"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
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
	// These two outlast a session. See [backlog.afterSession].
	jobs   int                 // that were handed back, less those started since
	lapsed map[jobKey]struct{} // jobs that have lapsed here, and have not been heard of since

	// toServe counts the jobs that were waiting when the pool stopped taking jobs, at
	// closedAt. They get workers although the pool is closed. They are also among jobs,
	// which gets none until it opens again.
	toServe  int
	closedAt time.Time

	wasAssigned bool // jobs was restored, and is of assigned jobs, which workers could take with no manager
	unknown     bool // whoever served the scale set before may have left a backlog

	sessionSince  time.Time   // when the session first gave a count
	sessionFaulty bool        // the listener has a fault, so jobs may not be arriving
	arrivals      []time.Time // of the real jobs that wait, oldest first
	changedAt     time.Time   // when a job of the backlog last started, or a lapse was last heard of
}

// afterSession returns what is left of a backlog once the session has closed, with so many jobs waiting.
func (b *backlog) afterSession(waiting int) backlog { return backlog{jobs: waiting, lapsed: b.lapsed} }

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

// WantsSession reports whether the pool should hold a message session.
func (p *Pool) WantsSession(now time.Time) bool { return p.wantsSession(&clock{now: now}) }

func (p *Pool) wantsSession(c *clock) bool {
	connected := func(w *Worker) bool { return !w.output.retrying && c.reached(w.Since.Add(firstPollTime)) }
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
	return p.awaitsLapsedJobs(c) && slices.ContainsFunc(p.workersIn(lifecycle.Busy), unnamed)
}

// SessionEnded takes in the listener's last fault. Only a listener tells of a rate
// limit that a registration is waiting out, so that becomes the pool's own hold.
func (p *Pool) SessionEnded(fault error, now time.Time) {
	if p.HandedBack() && errors.Is(fault, github.ErrThrottled) && p.countWorkers().settingUp > 0 {
		p.holdStarts(fault, now)
	}
}

// checkBacklog hands jobs back before they lapse, and forgets those that never return.
func (p *Pool) checkBacklog(c *clock) []Action {
	d := &p.Demand
	b := &d.backlog
	wantsSession := p.wantsSession(c)
	if !d.Known || d.Relabelling {
		return nil
	}
	unaccounted := !p.awaitsLapsedJobs(c) && len(b.lapsed) > 0
	switch {
	case !wantsSession:
		return []Action{{Verb: stopCounting}}
	case p.HandedBack():
		if !b.sessionFaulty && len(p.passedOver(backlogGoneAfter, c)) > 0 {
			return []Action{{Verb: forgetBacklog}}
		}
	case b.unknown && !p.Listed:
		// No job is asked for yet, and a warm worker may turn up.
	case b.unknown && p.countWorkers().available == 0:
		return []Action{{Verb: handBack}}
	case b.unknown, unaccounted && p.hasSpareRoom():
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

// hasProvenWorker reports that a worker has been idle for longer than a broken runner lasts,
// and that the latest audit did not find its runner offline or missing.
func (p *Pool) hasProvenWorker(c *clock) bool {
	return slices.ContainsFunc(p.workersIn(lifecycle.Idle), func(w *Worker) bool {
		offline := p.audit.suspects[w.Name] || !w.registration.replaceAt.IsZero()
		return !offline && c.reached(w.Since.Add(provingTime))
	})
}

// noteIdleEnd takes in that a worker is idle no longer, and will be in that state.
func (p *Pool) noteIdleEnd(w *Worker, next lifecycle.State) {
	sentAway := []lifecycle.Cause{lifecycle.CauseSurplus, lifecycle.CauseGaveWay, lifecycle.CauseReplaced, lifecycle.CauseTerminated}
	if next != lifecycle.Busy && !p.inFormerScaleSet(w) && !slices.Contains(sentAway, w.Cause) {
		p.idleFailed = true
	}
}

// awaitsLapsedJobs reports that it is too soon to tell whether the jobs that lapsed here have come back.
func (p *Pool) awaitsLapsedJobs(c *clock) bool {
	return !c.reached(p.Demand.backlog.changedAt.Add(newsDelay))
}

// takesOnlyWhatCanStart reports that the pool may be assigned no job without an idle worker for it.
func (p *Pool) takesOnlyWhatCanStart(c *clock) bool {
	return p.HandedBack() || (p.awaitsLapsedJobs(c) && !p.hasSpareRoom())
}

// hasSpareRoom reports that more jobs could start now. Room for one more
// proves nothing: admission allows that on a full host, in order to get in line.
func (p *Pool) hasSpareRoom() bool { return p.allowed > len(p.workersIn(lifecycle.Busy))+1 }

// jobKey tells jobs apart. A job may get another ID when it is assigned again.
type jobKey struct {
	run  int64
	name string
}

// trackLapses notes which jobs have lapsed here and have not been heard of since.
func (p *Pool) trackLapses(job github.Job, now time.Time) {
	d := &p.Demand
	key := jobKey{job.RunID, job.Name}
	if job.Result != github.ResultLapsed {
		delete(d.backlog.lapsed, key)
		return
	}
	if d.backlog.lapsed == nil {
		d.backlog.lapsed = map[jobKey]struct{}{}
	}
	d.backlog.lapsed[key] = struct{}{}
	d.backlog.changedAt = now
	// A new session also brings the news of earlier lapses.
	if d.Known && now.Sub(d.backlog.sessionSince) > backlogGoneAfter {
		d.backlog.jobs = max(d.backlog.jobs, 1)
	}

	// GitHub would have given the job to any runner that it knew to be idle.
	for _, w := range p.workersIn(lifecycle.Idle) {
		if now.Sub(w.Since) > backlogGoneAfter {
			w.registration.unlisted = true
		}
	}
}

// handBack makes a backlog of the jobs that wait or have lapsed.
func (p *Pool) handBack(now time.Time) {
	d := &p.Demand
	d.backlog.jobs = max(p.Backlog(now), len(d.backlog.lapsed))
	d.backlog.arrivals = nil
	d.backlog.unknown = false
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

// connectedWorkers counts those that hold one of the scale set's jobs, or can take one at once.
func (p *Pool) connectedWorkers() int {
	n := 0
	for _, w := range p.workersIn(lifecycle.Idle, lifecycle.Busy) {
		if !w.progress.completed && !p.inFormerScaleSet(w) {
			n++
		}
	}
	return n
}
