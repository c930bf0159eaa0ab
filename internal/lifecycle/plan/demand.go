package plan

import (
	"slices"
	"time"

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
	if !c.waitingKnown {
		c.waiting = p.countAssignedWaiting(c)
		c.waitingKnown = true
	}
	return c.waiting
}

func (p *Pool) countAssignedWaiting(c *clock) int {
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

// noteExitedJob notes that GitHub may go on counting the job of a worker that has gone.
func (p *Pool) noteExitedJob(w *Worker, lost bool, now time.Time) {
	serving := p.Demand.Known || p.HandedBack()
	if w.progress.completed || !w.HadJob() || p.inFormerScaleSet(w) || !serving {
		return
	}
	if p.Demand.exited == nil {
		p.Demand.exited = map[string]exitedJob{}
	}
	p.Demand.exited[w.Name] = exitedJob{at: now, lost: lost}
}
