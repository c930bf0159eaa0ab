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
	Create Verb = iota
	Prepare
	Register
	Park
	Unpark
	Launch
	Abort
	Deregister
	Destroy
	Forget
	Resolve
	Audit
	Inspect

	promote
	wake
	dismiss
	kill
	markStartable
	markProven
	endHold
	stopTakingJobs
	stopServing
	handBack
	stopCounting
	forgetBacklog
	countArrivals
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

// advanceWorkers moves each worker's two sides towards its state.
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
