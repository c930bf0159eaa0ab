package plan

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Settle applies what [Next] asks for until nothing more is due, which ends the
// grant, and returns the time that Next then gives. It has name name each new
// worker, and perform begin each action.
func (p *Pool) Settle(now time.Time, name func() string, perform func(Action)) time.Time {
	for _, w := range p.Workers {
		p.checkState(w)
	}
	actions, wakeAt := Next(p, now)
	for len(actions) > 0 {
		for _, a := range actions {
			if a.Verb == Create {
				a.Worker.Name = name()
			}
			p.Apply(a, now)
			if a.Worker != nil {
				p.checkState(a.Worker)
			}
			perform(a)
		}
		actions, wakeAt = Next(p, now)
	}
	p.EndGrant()
	return wakeAt
}

// Apply notes that an action has begun. The worker of a Create must have been given its name.
func (p *Pool) Apply(a Action, now time.Time) {
	w := a.Worker
	switch a.Verb {
	case Create:
		p.add(w)
		p.charge(w, now)
		w.Created = now
		p.move(w, lifecycle.Preparing, now)
	case wake:
		p.charge(w, now)
		w.Tier = lifecycle.TierStopped
		w.standby = false
		p.move(w, lifecycle.Starting, now)
	case promote:
		w.standby = false
	case Prepare:
		p.setMachine(w, preparing)
	case Register:
		if w.runner == rateLimited {
			p.setRunner(w, reregistering)
		} else {
			p.setRunner(w, registering)
		}
	case Park:
		p.setMachine(w, parking)
	case Unpark:
		p.setMachine(w, unparking)
	case Launch:
		p.setMachine(w, launching)
		w.process = running
		w.Launched = now
		p.move(w, lifecycle.Starting, now)
	case dismiss:
		p.dismiss(w, a.Cause, now)
	case kill:
		w.Cause = a.Cause
		p.move(w, lifecycle.Removing, now)
	case Abort:
		w.aborted = true
	case Deregister:
		p.setRunner(w, deregistering)
	case Destroy:
		p.setMachine(w, destroying)
	case Forget:
		p.forget(w)
	case Resolve:
		p.Rollout.resolving = true
		p.Rollout.specCurrent = true
	case Audit:
		p.audit.running = true
	case Inspect:
		w.progress.recheckAt = time.Time{}
	case markStartable:
		w.Revision.connects = true
		w.Revision.Retry = Backoff{}
	case markProven:
		p.Rollout.markProven(w.Revision)
	case endHold:
		p.Hold = Hold{}
	case stopTakingJobs:
		p.stopTakingJobs(now)
	case stopServing:
		p.Demand.backlog.toServe = 0
	case handBack:
		p.handBack(now)
	case stopCounting:
		p.stopCounting(now)
	case forgetBacklog:
		p.Demand.backlog.forget()
	case countArrivals:
		p.countArrivals(now)
	default:
		// Otherwise Next would ask for it again, and Settle would never return.
		panic(fmt.Sprintf("plan: Apply has no case for verb %d", a.Verb))
	}
}

func (p *Pool) charge(w *Worker, now time.Time) {
	w.Leased = now
	p.grant.start--
	w.Charged = true
	w.Cost = p.grant.cost
	w.failuresAtStart = w.Revision.totalFailures
}

// dismiss sends a worker away without risk to a job.
//
// GitHub may assign a job at any moment, and only refuses to remove a runner
// that holds one. So deregistering is the one safe test for "idle", and comes
// first for any worker that may have been given its config.
func (p *Pool) dismiss(w *Worker, cause lifecycle.Cause, now time.Time) {
	if w.leaving() {
		return
	}
	if cause == lifecycle.CauseGaveWay {
		p.grant.retire--
	}
	// An adopted worker may have connected long ago, in output that is lost.
	if cause == lifecycle.CauseStartTimeout && !w.Adopted() {
		message := fmt.Sprintf("the runner did not connect to GitHub within start_timeout (%v)", p.Spec.StartTimeout)
		p.noteFailedStart(w, Failure{Cause: cause, Message: message}, now)
	}
	w.Cause = cause
	if w.Running() && w.runner != unregistered {
		p.move(w, lifecycle.Retiring, now)
	} else {
		p.move(w, lifecycle.Removing, now)
	}
}

// Remove sends a worker away at the operator's word. Without force, a busy one stays.
func (p *Pool) Remove(w *Worker, force bool, now time.Time) {
	if force && w.State != lifecycle.Removing {
		p.Apply(Action{Verb: kill, Worker: w, Cause: lifecycle.CauseTerminated}, now)
	}
	p.dismiss(w, lifecycle.CauseTerminated, now)
}
