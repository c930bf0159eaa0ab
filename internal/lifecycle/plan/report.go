package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// ListenerReported takes in a listener's report.
func (p *Pool) ListenerReported(r github.Report, now time.Time) {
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
		if r.Unfamiliar {
			p.SuspectBacklog()
		}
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
