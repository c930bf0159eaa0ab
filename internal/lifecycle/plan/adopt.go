package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Found is a worker in a backend's listing, with what its marks say.
type Found struct {
	backend.Worker
	Backend backend.Backend
	Hash    string
	Cost    profile.Quantities
	Allow   []string
	JobHook string
	// Noted reports that an earlier process began to register it, and Ran how long its job was seen to run.
	Noted bool
	Ran   time.Duration
	// Awaited reports that it was among that process's [Pool.Awaited].
	Awaited bool
}

// Awaited names the workers that the jobs of [Pool.Backlog] are waiting for. Without
// them, the next process could not tell those jobs from ones that were already running.
func (p *Pool) Awaited() []string {
	var names []string
	for _, w := range p.Workers {
		if w.available() && w.origin != adopted {
			names = append(names, w.Name)
		}
	}
	return names
}

// Adopt takes over a worker that the pool does not know. It reports whether
// the worker's runner may be running, and so must be followed.
func (p *Pool) Adopt(f Found, now time.Time) (w *Worker, follow bool) {
	if known := p.Worker(f.Name); known != nil {
		p.forget(known) // a registration that was due to be removed
	}
	w = &Worker{
		Name:     f.Name,
		Revision: &Revision{Hash: f.Hash, Spec: p.Spec},
		Backend:  f.Backend,
		Cost:     f.Cost,
		Created:  f.Created,
		origin:   adopted,
		progress: jobProgress{ranBefore: f.Ran},
	}
	if f.Awaited {
		w.origin = adoptedAwaited
	}
	w.Revision.Spec.Allow = f.Allow
	w.Revision.JobHook = f.JobHook
	if w.Created.IsZero() {
		w.Created = now
	}
	if f.Phase == backend.Parked && f.Noted {
		f.Phase = backend.Prepared // it was being woken
	}
	if f.Phase == backend.Parked {
		w.machine = parked
	}
	p.add(w)
	p.rebind(w)

	switch f.Phase {
	case backend.Parked:
		p.move(w, lifecycle.Stopped, now)
	case backend.Exited:
		if f.Awaited && p.Demand.backlog.wasAssigned {
			p.jobTaken(w, now) // most likely it has run one of the jobs that were waiting for it
		}
		w.state = state{machine: unusable, runner: registered}
		w.Cause = lifecycle.CauseAbandoned
		p.move(w, lifecycle.Removing, now)
	case backend.Launched:
		// Its output will tell whether it is idle or busy.
		w.state = state{machine: launched, runner: registered, process: running, Charged: true}
		p.move(w, lifecycle.Starting, now)
	default:
		// Its config is lost, or else on its way in.
		w.state = state{machine: launched, runner: registered, process: running, Charged: true}
		w.Cause = lifecycle.CauseAbandoned
		p.move(w, lifecycle.Retiring, now)
	}
	return w, w.Running()
}

// CanMoveTo reports whether a worker is a stopped one that was adopted through another backend, and has no revision.
func (w *Worker) CanMoveTo(b backend.Backend) bool {
	return w.State == lifecycle.Stopped && w.Revision.Backend == nil && w.Backend != b
}

// MoveTo hands a worker to the pool's own backend, which has listed it.
func (p *Pool) MoveTo(w *Worker, own backend.Backend) {
	w.Backend = own
	p.rebind(w)
}

// rebind points an adopted worker at the newest revision if it is of that one.
//
// Backends that share a host list each other's workers, but each launches with its own options and secrets.
// So a stopped worker on another backend gets no revision, and is never woken.
func (p *Pool) rebind(w *Worker) {
	newest := p.Rollout.Newest
	if newest == nil || newest.Hash != w.Revision.Hash {
		return
	}
	if w.machine == parked && w.Backend != newest.Backend {
		return
	}
	w.Revision = newest
}

// Uses reports whether the pool has workers on a backend, or may yet start some there.
func (p *Pool) Uses(b backend.Backend) bool {
	on := func(rev *Revision) bool { return rev != nil && rev.Backend == b }
	livesThere := func(w *Worker) bool { return w.Backend == b }
	return on(p.Rollout.Newest) || on(p.Rollout.Fallback) || slices.ContainsFunc(p.Workers, livesThere)
}

// StoppedOn returns the stopped workers that live on a backend.
func (p *Pool) StoppedOn(b backend.Backend) []*Worker {
	var workers []*Worker
	for _, w := range p.workersIn(lifecycle.Stopped) {
		if w.Backend == b {
			workers = append(workers, w)
		}
	}
	return workers
}

// Vanished takes in that a listing, begun at a time, shows a stopped worker as
// no longer parked. Nothing else watches those.
func (p *Pool) Vanished(w *Worker, listed, now time.Time) {
	if w.State == lifecycle.Stopped && w.Since.Before(listed) {
		p.dismiss(w, lifecycle.CauseLost, now)
	}
}

// AdoptRunner takes over a registration that has no worker, in order to remove it.
func (p *Pool) AdoptRunner(name string, now time.Time) {
	if p.Worker(name) != nil {
		return
	}
	p.add(&Worker{
		Name:     name,
		Revision: &Revision{},
		state:    state{State: lifecycle.Removing, machine: destroyed, runner: registered},
		Since:    now,
		origin:   leftover,
	})
}

// AdoptRunnerWithLease is AdoptRunner for one that an earlier process may have
// left registered. It holds a lease until GitHub has been asked to remove it, so that
// the worker which takes its place does not make one runner too many.
func (p *Pool) AdoptRunnerWithLease(name string, now time.Time) {
	if p.Worker(name) != nil {
		return
	}
	p.AdoptRunner(name, now)
	w := p.Worker(name)
	w.Cost = p.Cost()
	w.Charged = !p.NoCredential
}
