package plan

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Verb is a kind of action.
type Verb int

// The verbs. The exported ones need something of the caller: a name for Create,
// and otherwise I/O whose result comes back as a fact.
const (
	Create     Verb = iota // add a worker to the pool
	Prepare                // make it on its backend
	Register               // make its runner on GitHub
	Park                   // put it in the stopped tier
	Unpark                 // take it out again
	Launch                 // hand it its config
	Abort                  // cancel the calls that are setting it up
	Deregister             // remove its runner, which GitHub refuses if that has a job
	Destroy                // remove it from its backend
	Forget                 // drop it from the pool
	Resolve                // pin the spec's image
	Audit                  // list the scale set's runners
	Inspect                // see whether a busy worker is doing anything

	promote        // give a job the worker that was being prepared to be stopped
	wake           // start a stopped worker
	dismiss        // send a worker away, unless it has a job
	kill           // send it away, job and all
	makeRoom       // dismiss it, so that the newest revision can be tried
	markStartable  // its revision may replace the warm workers of others
	markProven     // its revision no longer needs one to fall back on
	endHold        // stop delaying starts
	stopTakingJobs // the pool is no longer open
	stopServing    // give up the jobs that were waiting then
	handBack       // make a backlog of the waiting jobs
	stopCounting   // the session is closing
	forgetBacklog  // its jobs have run elsewhere, or were cancelled
	countArrivals  // note when each waiting job came
)

// An Action is one thing for a pool to do.
type Action struct {
	Verb   Verb
	Worker *Worker
	// Cause is why a worker is made to leave.
	Cause lifecycle.Cause
	// Refresh makes Resolve ask the registry.
	Refresh bool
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
		w.forStoppedTier = false
		p.move(w, lifecycle.Starting, now)
	case promote:
		w.forStoppedTier = false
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
	case makeRoom:
		p.Rollout.Newest.roomMade = true
		p.dismiss(w, lifecycle.CauseReplaced, now)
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
		w.Revision.markedStartable = true
		w.Revision.StartBackoff = Backoff{}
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
