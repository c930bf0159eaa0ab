package loop

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

type poolKey struct{ profile, scope string }

// pool is a plan.Pool with all that connects it to the world.
type pool struct {
	plan.Pool
	key poolKey

	// profile and backend are nil once the pool has left the config.
	profile profile.Profile
	backend backend.Backend
	// backends holds those that have the pool on their list.
	backends []*backendState
	// profileChanges is nil unless profile is a Notifier.
	profileChanges <-chan struct{}
	// scope and listener are nil if there is no credential left for them.
	scope    github.Scope
	listener github.Listener
	set      github.ScaleSet
	// specChanged reports that set may no longer match the spec.
	specChanged bool

	session     *session
	listenRetry plan.Backoff
	report      github.Report // the latest, without its events
	fullness    plan.Fullness

	claim         admission.Pool
	policy        admission.Policy
	trial         bool // claim includes a worker to try a new spec
	claimChanged  bool // claim or policy has changed since the last Sync began
	awaitingGrant bool // the next grant answers such a change
	grant         admission.Grant
	limits        profile.Quantities // of its newest revision
	active        bool               // admission is asked about it by name, and not through a sample
	order         int                // its place in l.pools at the last Sync of all pools

	workerIO  map[*plan.Worker]*workerIO
	resolving *resolveCall // nil unless one is in flight
	images    []string     // what it needed when images were last pruned
	exits     map[lifecycle.Cause]int
	emitted   emitted
	timer     *time.Timer
	dirty     bool // it is to be stepped
}

func (p *pool) removed() bool { return p.profile == nil }

func (l *Loop) newPool(key poolKey) *pool {
	record := l.store.record(key)
	p := &pool{
		key:      key,
		set:      github.ScaleSet{Name: record.ScaleSet, RunnerGroup: record.RunnerGroup},
		report:   github.Report{Saved: record.Listener},
		workerIO: map[*plan.Worker]*workerIO{},
		exits:    map[lifecycle.Cause]int{},
	}
	p.Key = key.profile + " " + key.scope
	p.RestoreBacklog(record.Backlog, record.HandedBack)
	l.byKey[key] = p
	return p
}

// ensurePool returns the pool of a key, and has it stepped. One that is not in the config is made, in order to drain.
func (l *Loop) ensurePool(key poolKey) *pool {
	p := l.byKey[key]
	if p == nil {
		p = l.newPool(key)
		p.Spec = profile.Spec{Name: key.profile, RunnerGroup: p.set.RunnerGroup}.WithDefaults()
		p.setScope(l.findScope(key.scope, nil))
		l.pools = append(l.pools, p)
	}
	l.markDirty(p)
	return p
}

// drainingPools returns the pools that are no longer in the config.
func (l *Loop) drainingPools() []*pool { return l.pools[len(l.fleet.Pools):] }

// removedPools returns a profile's pools that are no longer in the config.
func (l *Loop) removedPools(profile string) (pools []*plan.Pool) {
	for _, p := range l.drainingPools() {
		if p.key.profile == profile {
			pools = append(pools, &p.Pool)
		}
	}
	return pools
}

// noteOccupied keeps l.occupied up to date with a pool that has been stepped.
func (l *Loop) noteOccupied(p *pool) {
	if len(p.Workers) > 0 {
		l.occupied[p] = true
	} else {
		delete(l.occupied, p)
	}
}

// hasWorkers reports whether any pool has a worker. One that is yet to be stepped may just have adopted its first.
func (l *Loop) hasWorkers() bool {
	return len(l.occupied) > 0 || slices.ContainsFunc(l.dirty, func(p *pool) bool { return len(p.Workers) > 0 })
}

// dropEmptyPools forgets the removed pools that have drained.
func (l *Loop) dropEmptyPools() {
	var dropped []*pool
	for _, p := range l.drainingPools() {
		if p.droppable() {
			dropped = append(dropped, p)
		}
	}
	if len(dropped) == 0 {
		return
	}
	l.pools = slices.DeleteFunc(l.pools, (*pool).droppable)
	for _, p := range dropped {
		delete(l.byKey, p.key)
		delete(l.occupied, p)
		p.stopTimer()
		if p.resolving != nil {
			p.resolving.cancel()
		}
		l.admission.stale = true
		l.admission.claims.terms = nil
		l.prunesDue[p.key.profile] = true
	}
}

// droppable reports that a pool has left the config, and has nothing more to do.
func (p *pool) droppable() bool {
	if !p.removed() || !p.Listed || p.session != nil {
		return false
	}
	// Without a credential, the runner of a worker that has gone cannot be deregistered.
	unfinished := func(w *plan.Worker) bool { return !w.Gone() || !p.NoCredential }
	return !slices.ContainsFunc(p.Workers, unfinished) && p.Drained()
}
