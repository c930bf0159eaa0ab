package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// countLag is how long GitHub's count is assumed to include a job that has
	// ended here, unless GitHub says sooner that it does not.
	countLag = 5 * time.Second
	// lostJobLag is how long GitHub goes on counting a job whose runner died.
	lostJobLag = 10 * time.Minute
	// assignmentLife is how long GitHub leaves an untaken job with a scale set.
	assignmentLife = 5 * time.Minute
	// pickUpTime is how long a connected runner needs to be handed a job that is waiting.
	pickUpTime = 5 * time.Second
	// suspectAfter is how long jobs may pass over an idle worker before its runner is looked up.
	suspectAfter = 15 * time.Second
)

// Demand is what GitHub has assigned to a pool.
type Demand struct {
	// Known reports that a message session has given Assigned.
	Known bool
	// Assigned counts waiting and running jobs.
	Assigned int
	// Phantom is how many waiting jobs a connected worker has left untaken.
	Phantom int
	// Relabelling reports that the scale set is about to be replaced.
	Relabelling bool

	scaleSet     int64
	lastActivity time.Time            // when a job last arrived or started
	queueEmptyAt time.Time            // when there was last no real job waiting
	exited       map[string]exitedJob // workers whose jobs GitHub may still count
	believed     int                  // jobs assigned since the phantom ones, and still waiting
	backlog      backlog
}

// An exitedJob is one whose worker has gone.
type exitedJob struct {
	at   time.Time
	lost bool // its runner died before it could report the end
}

// Heard takes in a listener's report.
func (p *Pool) Heard(r github.Report, now time.Time) {
	d := &p.Demand
	if d.Known && p.Waiting(now) == 0 {
		for _, w := range p.workersIn(lifecycle.Idle) {
			w.Tier = lifecycle.TierHot // it was ready before any job in this report
		}
	}
	if !d.Known || p.realJobs(&clock{now: now}) == 0 {
		d.queueEmptyAt = now
	}
	for _, e := range r.Events {
		p.takeJobEvent(e, now)
		p.trackLapses(e.Job, now)
	}
	if r.ScaleSetID != 0 && r.ScaleSetID != d.scaleSet {
		d.backlog.unknown = d.backlog.unknown || r.Unfamiliar
		p.changeScaleSet(r.ScaleSetID)
	}
	if r.Connected && p.Open() {
		p.takeCount(r, now)
	}
}

// takeCount takes in how many jobs a session says are assigned.
func (p *Pool) takeCount(r github.Report, now time.Time) {
	d := &p.Demand
	isArrival := func(e github.JobEvent) bool { return e.Kind == github.JobAssigned }
	arrived := r.Assigned > d.Assigned || slices.ContainsFunc(r.Events, isArrival)
	if arrived || !d.Known || d.backlog.sessionFaulty {
		d.lastActivity = now
	}
	if !d.Known {
		d.backlog.sessionSince = now
	}
	d.Known = true
	d.Assigned = r.Assigned
	d.Relabelling = r.Draining
	d.backlog.sessionFaulty = r.Err != nil
	d.backlog.toServe = 0
	maps.DeleteFunc(d.exited, func(_ string, e exitedJob) bool { return !e.counted(now) })
	// When the count falls, it is the phantoms that are taken to have gone.
	d.Phantom = max(0, min(d.Phantom, p.assignedWaiting(&clock{now: now})-d.believed))
}

// changeScaleSet notes the id of the pool's scale set, which changes if that is renamed or made again.
func (p *Pool) changeScaleSet(scaleSet int64) {
	for _, w := range p.Workers {
		if w.registration.scaleSet != 0 {
			w.registration.elsewhere = w.registration.scaleSet != scaleSet
		}
	}
	p.Demand.scaleSet = scaleSet
	p.Demand.exited = nil
	p.audit.nextAt = time.Time{} // only GitHub's list tells where an adopted worker is
}

// inFormerScaleSet reports that a worker's runner is in a former scale set, so that it
// gets none of the pool's jobs, and its own is not in the count. Ids rise, and
// a runner can be registered in a new set before the listener has reported that.
func (p *Pool) inFormerScaleSet(w *Worker) bool {
	r := &w.registration
	return r.elsewhere || (r.scaleSet != 0 && r.scaleSet < p.Demand.scaleSet)
}

func (p *Pool) takeJobEvent(e github.JobEvent, now time.Time) {
	d := &p.Demand
	w := p.Worker(e.Job.Runner)
	switch e.Kind {
	case github.JobAssigned:
		d.believed++
	case github.JobStarted:
		if w != nil && !w.progress.completed {
			w.Job = e.Job
			p.jobStarted(w, now)
		}
	case github.JobCompleted:
		if e.Job.Runner == "" { // it never started
			d.believed = max(0, d.believed-1)
		} else if w != nil {
			w.Job = e.Job
			w.progress.completed = true
			p.jobStarted(w, now)
			p.jobEnded(w, now)
		}
		delete(p.audit.inherited, e.Job.Runner)
		delete(d.exited, e.Job.Runner)
	}
}

// jobTaken takes in that one of the waiting jobs has started on a worker.
func (p *Pool) jobTaken(w *Worker, now time.Time) {
	d := &p.Demand
	d.lastActivity = now
	d.backlog.toServe = max(0, d.backlog.toServe-1)
	d.believed = max(0, d.believed-1)
	if w.origin == adopted {
		return // its job may have started before the waiting ones were counted
	}
	p.idleFailed = false
	d.backlog.jobStarted(now)
}

func (e exitedJob) counted(now time.Time) bool {
	age := now.Sub(e.at)
	return age < countLag || (e.lost && age < lostJobLag)
}

// Waiting is how many jobs have no worker running them, among those that are assigned or were handed back.
func (p *Pool) Waiting(now time.Time) int { return p.waiting(&clock{now: now}) }

func (p *Pool) waiting(c *clock) int {
	if p.HandedBack() {
		return max(p.assignedWaiting(c), p.Demand.backlog.jobs)
	}
	return p.assignedWaiting(c)
}

// realJobs is how many jobs wait, less the phantom ones.
func (p *Pool) realJobs(c *clock) int {
	believed := max(0, p.assignedWaiting(c)-p.Demand.Phantom)
	if p.HandedBack() {
		return max(believed, p.Demand.backlog.jobs)
	}
	return believed
}

// assignedWaiting is how many assigned jobs have no worker running them.
func (p *Pool) assignedWaiting(c *clock) int {
	d := &p.Demand
	if !d.Known {
		return d.backlog.toServe
	}
	// A runner can exit before GitHub's count drops, or hang after it has.
	n := d.Assigned - p.inheritedJobs()
	for _, w := range p.Workers {
		if p.runsCountedJob(w, c) {
			n--
		}
	}
	for _, e := range d.exited {
		if !c.reached(e.at.Add(countLag)) {
			n--
		}
	}
	return max(0, n)
}

// runsCountedJob reports whether a worker's job is among those that GitHub says are assigned.
func (p *Pool) runsCountedJob(w *Worker, c *clock) bool {
	if w.State != lifecycle.Busy || w.progress.completed || p.inFormerScaleSet(w) {
		return false
	}
	endedAt := w.progress.endedAt
	return endedAt.IsZero() || !c.reached(endedAt.Add(countLag))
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

// passedOver returns the idle workers that have been offered no job for that
// long, while real ones were waiting.
func (p *Pool) passedOver(d time.Duration, c *clock) []*Worker {
	if p.realJobs(c) == 0 {
		return nil
	}
	return slices.DeleteFunc(p.workersIn(lifecycle.Idle), func(w *Worker) bool {
		return !c.reached(w.Since.Add(d)) || !c.reached(p.Demand.lastActivity.Add(d))
	})
}

// idleWhileJobsWait reports whether a worker has stayed idle for suspectAfter while jobs
// were waiting, even if other workers took some of them.
func (p *Pool) idleWhileJobsWait(w *Worker, c *clock) bool {
	return w.State == lifecycle.Idle && p.realJobs(c) > 0 && c.reached(p.offeredSince(w).Add(suspectAfter))
}

// offeredSince is when an idle worker could first have been handed a waiting job.
func (p *Pool) offeredSince(w *Worker) time.Time {
	if w.Since.After(p.Demand.queueEmptyAt) {
		return w.Since
	}
	return p.Demand.queueEmptyAt
}

// Advertised adjusts the capacity that admission allows for what only the pool knows.
func (p *Pool) Advertised(allowed int, now time.Time) int {
	switch {
	case p.takesOnlyWhatCanStart(&clock{now: now}):
		allowed = max(1, p.connectedWorkers())
	case p.Failing() || p.Hold.Failures > 0 || p.Disk == Low:
		// Leave new jobs to a host that can start them.
		allowed = min(allowed, p.connectedWorkers()+1)
	}
	// Jobs that will never run here would otherwise take real ones' places.
	for _, w := range p.Workers {
		if w.process == unreachable && w.State == lifecycle.Busy {
			allowed++
		}
	}
	for _, e := range p.Demand.exited {
		if e.lost && e.counted(now) {
			allowed++
		}
	}
	return allowed + p.Demand.Phantom + p.inheritedJobs()
}
