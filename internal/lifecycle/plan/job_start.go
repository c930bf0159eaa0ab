package plan

import (
	"cmp"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func (p *Pool) jobStarted(w *Worker, now time.Time) {
	if !w.progress.startedAt.IsZero() {
		return
	}
	w.progress.startedAt = now
	if !w.progress.endPrinted {
		w.progress.recheckAt = time.Time{}
	}
	if !w.Running() {
		return // late news of a worker that has gone
	}
	w.progress.busySince = cmp.Or(w.progress.busySince, now)
	if !w.Adopted() && w.State == lifecycle.Idle && p.Waiting(now) == 0 {
		w.Tier = lifecycle.TierHot // the job has come ahead of GitHub's news of it
	}
	p.jobTaken(w, now)
	if w.countsForRevision() {
		p.Rollout.markProven(w.Revision)
	}
	if w.State != lifecycle.Removing {
		w.Cause = ""
		p.move(w, lifecycle.Busy, now)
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
