package plan

import (
	"cmp"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Prepared takes in the result of a Prepare or an Unpark.
func (p *Pool) Prepared(w *Worker, err error, now time.Time) {
	if err != nil {
		p.setMachine(w, unusable)
		p.setUpFailed(w, err, now)
		return
	}
	p.setMachine(w, prepared)
}

// Parked takes in the result of a Park.
func (p *Pool) Parked(w *Worker, err error, now time.Time) {
	if err != nil {
		p.Prepared(w, err, now)
		return
	}
	p.setMachine(w, parked)
	if w.State != lifecycle.Preparing || !w.forStoppedTier {
		return
	}
	w.Charged = false
	p.move(w, lifecycle.Stopped, now)
	// It has shown only that preparing works.
	if p.Hold.whilePreparing {
		p.backendHadRoom()
	}
	if w.Revision.whilePreparing {
		w.Revision.StartBackoff = Backoff{}
	}
}

// Registered takes in the result of a Register.
func (p *Pool) Registered(w *Worker, scaleSet int64, err error, now time.Time) {
	w.registration.scaleSet = scaleSet
	if errors.Is(err, github.ErrThrottled) {
		p.setRunner(w, rateLimited)
	} else {
		p.setRunner(w, registered)
	}
	switch {
	case err == nil:
		p.registrationWorked()
	case !w.leaving() && w.runner.throttled():
		p.holdStarts(err, now)
	case !w.leaving():
		p.holdStarts(err, now)
		p.LastFailure = &Failure{At: now, Worker: w.Name, Cause: lifecycle.CauseStartFailed, Message: err.Error()}
		w.Problem = err.Error()
		p.dismiss(w, lifecycle.CauseStartFailed, now)
	}
}

// Launched takes in the result of a Launch.
func (p *Pool) Launched(w *Worker, err error, now time.Time) {
	if w.machine == launching {
		p.setMachine(w, launched)
	}
	if err != nil {
		p.setUpFailed(w, err, now)
		return
	}
	p.backendHadRoom()
}

// Deregistered takes in the result of a Deregister.
func (p *Pool) Deregistered(w *Worker, err error, now time.Time) {
	if err == nil {
		p.setRunner(w, unregistered)
	} else {
		p.setRunner(w, registered)
	}
	w.CallError = ""
	if w.origin == leftover {
		w.Charged = false
	}
	switch {
	case err == nil:
		if w.runnerRetry.Failures > 0 {
			p.retryDeadRunners()
		}
		if !p.Demand.Known {
			delete(p.Demand.exited, w.Name) // with no session, this is the only news that GitHub has ended its job
		}
		switch w.State {
		case lifecycle.Retiring:
			p.move(w, lifecycle.Removing, now)
		case lifecycle.Busy:
			// It turned busy meanwhile, so it has finished its job, and is left to exit.
			p.jobEnded(w, now)
		}
	case w.State == lifecycle.Removing:
		// GitHub can hold a dead runner's job for hours.
		w.CallError = err.Error()
		limit := p.deadRunnerWaitLimit()
		if errors.Is(err, github.ErrBusy) {
			limit = maxSlowWait
		}
		w.runnerRetry.Fail(w.Name, limit, now)
	case errors.Is(err, github.ErrBusy):
		p.returnToJob(w, now)
	default:
		w.CallError = err.Error()
		w.runnerRetry.Fail(w.Name, maxCallWait, now)
	}
}

// returnToJob returns a worker to its job. Unless the job is seen to be running,
// GitHub is asked again later: the job may be cancelled before it starts.
func (p *Pool) returnToJob(w *Worker, now time.Time) {
	w.Cause = ""
	w.runnerRetry = Backoff{}
	w.progress.inactive = false
	w.progress.busySince = cmp.Or(w.progress.busySince, now)
	switch {
	case w.process == unreachable:
		w.progress.recheckAt = now.Add(unreachableRecheck)
	case w.progress.startedAt.IsZero() || w.progress.endPrinted || !w.progress.endedAt.IsZero():
		w.progress.recheckAt = now.Add(ExitGrace)
	default:
		w.progress.recheckAt = time.Time{}
	}
	p.move(w, lifecycle.Busy, now)
}

// Destroyed takes in the result of a Destroy. Until it succeeds, the worker
// may be running, and keeps its lease.
func (p *Pool) Destroyed(w *Worker, err error, now time.Time) {
	if err != nil {
		p.setMachine(w, unusable)
		w.CallError = err.Error()
		w.machineRetry.Fail(w.Name, maxCallWait, now)
		return
	}
	if w.Running() {
		p.noteExitedJob(w, true, now)
	}
	p.setMachine(w, destroyed)
	w.process = notRunning
	w.Charged = false
	p.changes = append(p.changes, Change{Worker: *w, Ended: true})
}
