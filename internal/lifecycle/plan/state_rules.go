package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// A stateRule says what a worker may look like in one [lifecycle.State], and which may follow.
type stateRule struct {
	next      []lifecycle.State
	machines  []machine
	runners   []runner
	processes []process
}

var legalStates = map[lifecycle.State]stateRule{
	"": { // it is about to be created or adopted
		next: []lifecycle.State{lifecycle.Preparing, lifecycle.Stopped, lifecycle.Starting, lifecycle.Retiring, lifecycle.Removing},
	},
	lifecycle.Preparing: {
		next:      []lifecycle.State{lifecycle.Stopped, lifecycle.Starting, lifecycle.Removing},
		machines:  []machine{absent, preparing, prepared, parking, parked, unparking}, // a job may claim it while it is being parked
		runners:   []runner{unregistered, registering, rateLimited, reregistering, registered},
		processes: []process{notRunning},
	},
	lifecycle.Stopped: {
		next:      []lifecycle.State{lifecycle.Starting, lifecycle.Removing},
		machines:  []machine{parked},
		runners:   []runner{unregistered},
		processes: []process{notRunning},
	},
	lifecycle.Starting: {
		next:      []lifecycle.State{lifecycle.Idle, lifecycle.Busy, lifecycle.Retiring, lifecycle.Removing},
		machines:  []machine{parked, unparking, prepared, launching, launched},
		runners:   []runner{unregistered, registering, rateLimited, reregistering, registered},
		processes: []process{notRunning, running},
	},
	lifecycle.Idle: {
		next:      []lifecycle.State{lifecycle.Busy, lifecycle.Retiring, lifecycle.Removing},
		machines:  []machine{launched},
		runners:   []runner{registered},
		processes: []process{running},
	},
	lifecycle.Busy: {
		next:      []lifecycle.State{lifecycle.Retiring, lifecycle.Removing},
		machines:  []machine{launching, launched}, // GitHub may start a job before Launch returns
		runners:   []runner{registered, deregistering, unregistered},
		processes: []process{running, unreachable},
	},
	lifecycle.Retiring: {
		next:      []lifecycle.State{lifecycle.Busy, lifecycle.Removing},
		machines:  []machine{launching, launched},
		runners:   []runner{registered, deregistering},
		processes: []process{running, unreachable},
	},
	lifecycle.Removing: { // a worker can be sent away at any point, and never comes back
		machines:  []machine{absent, preparing, prepared, parking, parked, unparking, launching, launched, unusable, destroying, destroyed},
		runners:   []runner{unregistered, registering, rateLimited, reregistering, registered, deregistering},
		processes: []process{notRunning, running, unreachable},
	},
}

var nextMachines = map[machine][]machine{
	absent:     {preparing, destroying},
	preparing:  {prepared, unusable},
	prepared:   {parking, launching, destroying},
	parking:    {parked, unusable},
	parked:     {unparking, destroying},
	unparking:  {prepared, unusable},
	launching:  {launched},
	launched:   {unusable, destroying},
	unusable:   {destroying},
	destroying: {destroyed, unusable},
}

var nextRunners = map[runner][]runner{
	unregistered:  {registering},
	registering:   {registered, rateLimited},
	rateLimited:   {reregistering, deregistering},
	reregistering: {registered, rateLimited},
	registered:    {deregistering},
	deregistering: {unregistered, registered},
}

// brokenRule returns the rule that a state breaks, or "" if it is legal.
func (s state) brokenRule() string {
	rule := legalStates[s.State]
	needsLease := s.process == running || s.State == lifecycle.Preparing || s.State == lifecycle.Starting
	needsNoLease := s.process == unreachable || s.State == lifecycle.Stopped
	switch {
	case !slices.Contains(rule.machines, s.machine):
		return "its machine does not fit its state"
	case !slices.Contains(rule.runners, s.runner):
		return "its runner does not fit its state"
	case !slices.Contains(rule.processes, s.process):
		return "its process does not fit its state"
	case needsLease && !s.Charged:
		return "it must hold a lease"
	case needsNoLease && s.Charged:
		return "it must hold no lease"
	case s.forStoppedTier && s.runner != unregistered:
		return "a worker for the stopped tier must not be registered"
	case s.aborted && s.State != lifecycle.Removing:
		return "only a worker that is being removed may have its set-up aborted"
	}
	return ""
}

// ErrIllegalState means that a worker has broken the rules of its states.
var ErrIllegalState = errors.New("a worker is in an illegal state, which is a bug in PitCrew")

// IllegalState returns the rules that workers have broken since it was last called, or nil.
// Each worker is reported once. The pool carries on, as stopping would put its other jobs at risk.
func (p *Pool) IllegalState() error {
	err := p.illegal
	p.illegal = nil
	return err
}

func (p *Pool) checkState(w *Worker) {
	if w.state == w.checked && w.State != "" {
		return
	}
	w.checked = w.state
	if rule := w.brokenRule(); rule != "" {
		p.noteIllegal(w, rule)
	}
}

func (p *Pool) noteIllegal(w *Worker, rule string) {
	if w.reportedIllegal {
		return
	}
	w.reportedIllegal = true
	p.illegal = errors.Join(p.illegal, fmt.Errorf("%w: %s is %+v, and %s", ErrIllegalState, w.Name, w.state, rule))
}
