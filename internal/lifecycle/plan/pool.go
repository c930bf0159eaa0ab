package plan

import (
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Mode is what the operator wants of a pool.
type Mode int

// The modes of a pool.
const (
	Serving     Mode = iota
	Paused           // takes no new job until it is resumed
	Draining         // takes no new job, and ends when its workers have
	Terminating      // destroys its workers, busy or not
)

// Pool is the state of one profile at one scope.
type Pool struct {
	// Key is unique to the pool, and spreads its retries apart from other pools'.
	Key      string
	Spec     profile.Spec
	Capacity profile.Capacity
	Mode     Mode
	// Listed reports that the backend has told which workers exist. Until
	// then nothing starts.
	Listed bool
	// NoCredential reports that no credential is left for the pool's scope, so
	// that its runners cannot be deregistered.
	NoCredential bool

	// Disk is how much room the backend's disk has.
	Disk Disk

	Demand  Demand
	Rollout Rollout
	// Hold delays starts for a cause that is not the spec's fault.
	Hold Hold
	// LastFailure is the latest worker that failed, if any has.
	LastFailure *Failure
	// jobHook is the digest of Spec's job_started hook.
	jobHook string

	// Workers are in order of age.
	Workers []*Worker
	// notBusy is Workers without the busy ones, which are most of a large pool, and which few rules concern.
	notBusy []*Worker

	byName  map[string]*Worker
	grant   grant
	allowed int // how many jobs admission last allowed the pool to be assigned
	// idleFailed reports that a runner has failed while it listened for jobs, and none has taken one since.
	idleFailed bool
	audit      audit
	changes    []Change
	illegal    error // see IllegalState
}

// Change is a worker as it was just after a change of state.
type Change struct {
	Worker Worker
	// Ended reports that the worker has left the host, rather than changed state.
	Ended bool
}

// Worker returns the worker of that name, or nil.
func (p *Pool) Worker(name string) *Worker { return p.byName[name] }

// Changes returns what has happened to workers since it was last called.
func (p *Pool) Changes() []Change {
	changes := p.changes
	p.changes = nil
	return changes
}

// Open reports whether the pool takes new jobs.
func (p *Pool) Open() bool { return p.Mode == Serving && p.Capacity.Max > 0 }

func (p *Pool) add(w *Worker) {
	if p.byName == nil {
		p.byName = map[string]*Worker{}
	}
	p.byName[w.Name] = w
	p.Workers = append(p.Workers, w)
	p.notBusy = append(p.notBusy, w)
}

func (p *Pool) forget(w *Worker) {
	delete(p.byName, w.Name)
	p.Workers = slices.DeleteFunc(p.Workers, func(other *Worker) bool { return other == w })
	p.listNotBusy()
}

func (p *Pool) listNotBusy() {
	p.notBusy = slices.DeleteFunc(slices.Clone(p.Workers), func(w *Worker) bool { return w.State == lifecycle.Busy })
}

func (p *Pool) workersIn(states ...lifecycle.State) []*Worker {
	candidates := p.notBusy
	if slices.Contains(states, lifecycle.Busy) {
		candidates = p.Workers
	}
	var workers []*Worker
	for _, w := range candidates {
		if slices.Contains(states, w.State) {
			workers = append(workers, w)
		}
	}
	return workers
}

// workerCounts counts workers by what they can do for the pool.
type workerCounts struct {
	available, stopped, toPark, settingUp int
	freeing                               int // leaving, and yet to free their lease
}

func (p *Pool) countWorkers() (t workerCounts) {
	for _, w := range p.notBusy {
		switch {
		case w.available():
			t.available++
		case w.State == lifecycle.Preparing:
			t.toPark++
		case w.State == lifecycle.Stopped:
			t.stopped++
		case w.leaving() && w.Charged:
			t.freeing++
		}
		if w.settingUp() {
			t.settingUp++
		}
	}
	return t
}
