package plan

import (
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

// An Action is one step for a pool to take.
type Action struct {
	Verb   Verb
	Worker *Worker
	// Cause is why a worker is made to leave.
	Cause lifecycle.Cause
	// Refresh makes Resolve ask the registry.
	Refresh bool
}

// clock is the time of one plan. It remembers the earliest moment that the plan
// asked about and has not reached, which is when the answer can next change.
type clock struct {
	now, next time.Time
}

func (c *clock) reached(t time.Time) bool {
	if !c.now.Before(t) {
		return true
	}
	if c.next.IsZero() || t.Before(c.next) {
		c.next = t
	}
	return false
}

// Next returns what the pool should do now. The caller applies the actions and
// asks again, until there are none. Then nothing is due before the next fact,
// or the returned time if that is not zero.
func Next(p *Pool, now time.Time) ([]Action, time.Time) {
	c := &clock{now: now}
	// Each rule sees the state that those above it have settled.
	for _, rule := range [...]func(*Pool, *clock) []Action{
		(*Pool).expireStaleDemand,
		(*Pool).checkBacklog,
		(*Pool).checkRollout,
		(*Pool).enforceDeadlines,
		(*Pool).startWorkers,
		(*Pool).evictSpare,
		(*Pool).replaceWarm,
		(*Pool).retireSurplus,
		(*Pool).advanceWorkers,
		(*Pool).resolveSpec,
		(*Pool).auditRunners,
	} {
		if actions := rule(p, c); len(actions) > 0 {
			return actions, time.Time{}
		}
	}
	return nil, c.next
}

// advanceWorkers makes the calls, to the backend and to GitHub, that bring each worker to its State.
func (p *Pool) advanceWorkers(c *clock) []Action {
	var actions []Action
	for _, w := range p.Workers {
		if verb, ok := machineStep(w, c); ok {
			actions = append(actions, Action{Verb: verb, Worker: w})
		}
		if verb, ok := p.runnerStep(w, c); ok && !p.Unreachable {
			actions = append(actions, Action{Verb: verb, Worker: w})
		}
	}
	return actions
}

func machineStep(w *Worker, c *clock) (Verb, bool) {
	switch {
	case w.settingUp() && w.machine == absent:
		return Prepare, true
	case w.settingUp() && w.machine == prepared && w.standby:
		return Park, true
	case w.settingUp() && w.machine == parked:
		return Unpark, true
	case w.settingUp() && w.machine == prepared:
		return Launch, w.runner == registered
	case w.State != lifecycle.Removing:
		return 0, false
	case w.machine.setUpInFlight() || (w.runner.registerInFlight() && !w.aborted):
		return Abort, !w.aborted
	case w.machine == destroyed:
		return Forget, w.runner == unregistered
	default:
		return Destroy, w.machine != destroying && c.reached(w.machineRetry.Until)
	}
}

func (p *Pool) runnerStep(w *Worker, c *clock) (Verb, bool) {
	switch {
	case w.settingUp() && w.runner.throttled():
		return Register, w.runner == rateLimited && c.reached(p.Hold.Until)
	case w.settingUp():
		return Register, !w.standby && w.runner == unregistered
	case w.State == lifecycle.Retiring, w.State == lifecycle.Removing && !w.Running():
		return Deregister, w.runner.canDeregister() && c.reached(w.runnerRetry.Until)
	}
	return 0, false
}
