package plan

import (
	"slices"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// A state is where a worker is in its life. It has parts because the calls to the
// backend and those to GitHub run at the same time, and either may fail.
// [legalStates] lists how the parts may combine, and what may follow what.
//
// State, machine and runner change only through [Pool.move], [Pool.setMachine] and [Pool.setRunner].
type state struct {
	// State is what the pool wants of the worker, and what status shows.
	State   lifecycle.State
	machine machine
	runner  runner
	process process
	// Charged reports that the worker holds a lease.
	Charged bool
	// The stopped tier is made of parked workers: "parked" is what the backend has done
	// to the machine, and "stopped" is the State and the tier that users see.
	// forStoppedTier reports that the worker is being prepared for that tier, or is in it.
	forStoppedTier bool
	aborted        bool // its set-up calls have been told to end
}

// machine is how far a worker has come on its backend.
type machine string

const (
	absent     machine = ""
	preparing  machine = "preparing"
	prepared   machine = "prepared"
	parking    machine = "parking"
	parked     machine = "parked"
	unparking  machine = "unparking"
	launching  machine = "launching"
	launched   machine = "launched"
	unusable   machine = "unusable" // it has exited, or a call that failed has left it in an unknown state
	destroying machine = "destroying"
	destroyed  machine = "destroyed"
)

func (m machine) setUpInFlight() bool {
	return m == preparing || m == parking || m == unparking || m == launching
}

// runner is how far a worker has come on GitHub.
type runner string

const (
	unregistered  runner = ""
	registering   runner = "registering"
	rateLimited   runner = "rate-limited" // its registration was put off, and will be tried again
	reregistering runner = "registering again"
	registered    runner = "registered" // or perhaps so, after a call that failed
	deregistering runner = "deregistering"
)

func (r runner) registerInFlight() bool { return r == registering || r == reregistering }

// throttled reports that a rate limit met the last Register to return.
func (r runner) throttled() bool { return r == rateLimited || r == reregistering }

// canDeregister reports that GitHub may have the runner, and that no call about it is in flight.
func (r runner) canDeregister() bool { return r == registered || r == rateLimited }

// process is what is known of the runner's program inside a worker.
type process string

const (
	notRunning  process = ""
	running     process = "running"     // or perhaps so: it has been handed its config, and not seen to exit
	unreachable process = "unreachable" // the same, but its machine cannot be reached
)

// move changes what the pool wants of a worker, and records that for [Pool.Changes].
func (p *Pool) move(w *Worker, to lifecycle.State, now time.Time) {
	if w.State == to {
		return
	}
	if !slices.Contains(legalStates[w.State].next, to) {
		p.noteIllegal(w, "it cannot become "+string(to))
	}
	if w.State == lifecycle.Idle {
		p.noteIdleEnd(w, to)
	}
	busyChanges := w.State == lifecycle.Busy || to == lifecycle.Busy
	w.State = to
	w.Since = now
	if busyChanges {
		p.listNotBusy()
	}
	p.changes = append(p.changes, Change{Worker: *w})
}

func (p *Pool) setMachine(w *Worker, to machine) {
	if !slices.Contains(nextMachines[w.machine], to) {
		p.noteIllegal(w, "its machine cannot become "+strconv.Quote(string(to)))
	}
	w.machine = to
}

func (p *Pool) setRunner(w *Worker, to runner) {
	if !slices.Contains(nextRunners[w.runner], to) {
		p.noteIllegal(w, "its runner cannot become "+strconv.Quote(string(to)))
	}
	w.runner = to
}
