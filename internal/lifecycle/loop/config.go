package loop

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// begin sets up the pools of the config, and those that an earlier process left unfinished.
func (l *Loop) begin() {
	if warning := l.store.dir.Warning; warning != "" {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
	}
	l.saveRunTimes()
	l.configure(l.fleet)
	for _, record := range l.store.dir.State.Pools {
		if len(record.Due) == 0 && len(record.Charge) == 0 {
			continue
		}
		p := l.ensurePool(poolKey{record.Profile, record.Scope})
		for _, name := range record.Due {
			p.Leftover(name, l.now)
		}
	}
	l.after(firstListWait, func() { l.admission.listingTimedOut = true })
}

// configure makes fleet the config in force. Pools that it lacks drain.
func (l *Loop) configure(fleet Fleet) {
	l.fleet = fleet
	l.store.forgetPauses(fleet.Pools)
	l.admission.generation++
	l.admission.stale = true
	for _, warning := range fleet.Warnings {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
	}

	before := l.pools
	for _, p := range before {
		p.profile, p.backend, p.Capacity.Until = nil, nil, time.Time{}
		p.EndGrant()
	}
	l.pools = make([]*pool, 0, len(fleet.Pools))
	for _, want := range fleet.Pools {
		key := poolKey{want.Spec.Name, want.Scope.URL()}
		p := l.byKey[key]
		if p == nil {
			p = l.newPool(key)
		}
		p.profile, p.backend, p.Capacity = want.Profile, want.Backend, want.Profile.Capacity(l.now)
		p.setScope(want.Scope)
		p.specChanged = true
		p.setSpec(want.Spec)
		l.pools = append(l.pools, p)
		l.trackBackend(want.Backend)
	}
	for _, p := range before {
		if p.removed() {
			p.setScope(l.findScope(p.key.scope, p.scope))
			l.pools = append(l.pools, p)
		}
	}
	for _, b := range fleet.FormerBackends {
		l.trackBackend(b)
	}
	for _, s := range l.backends {
		l.readHostSize(s)
	}
	l.markAllDirty()
}

func (l *Loop) newPool(key poolKey) *pool {
	record := l.store.record(key)
	p := &pool{
		key: key, workerIO: map[*plan.Worker]*workerIO{}, exits: map[lifecycle.Cause]int{},
		set:    github.ScaleSet{Name: record.ScaleSet, RunnerGroup: record.RunnerGroup},
		report: github.Report{Saved: record.Listener},
	}
	p.Key = key.profile + " " + key.scope
	p.RestoreBacklog(record.Backlog, record.HandedBack)
	l.byKey[key] = p
	return p
}

// pool returns the pool of a key. One that is not in the config is made, in order to drain.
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

// setScope gives a pool a credential, or none.
func (p *pool) setScope(scope github.Scope) {
	if p.Unreachable = scope == nil; p.scope != scope {
		p.scope, p.listener = scope, nil
	}
}

// findScope finds a credential for a URL, if there still is one. The config's comes
// before the one held, which may have been revoked since.
func (l *Loop) findScope(url string, held github.Scope) github.Scope {
	for _, want := range l.fleet.Pools {
		if want.Scope.URL() == url {
			return want.Scope
		}
	}
	if held != nil || l.fleet.FormerScope == nil {
		return held
	}
	return l.fleet.FormerScope(url)
}

// dropEmptyPools forgets the removed pools that have drained.
func (l *Loop) dropEmptyPools() {
	if len(l.pools) == len(l.fleet.Pools) {
		return
	}
	var dropped []string
	l.pools = slices.DeleteFunc(l.pools, func(p *pool) bool {
		lingering := slices.ContainsFunc(p.Workers, func(w *plan.Worker) bool { return !w.Gone() || !p.Unreachable })
		if !p.removed() || !p.Listed || lingering || !p.Drained() || p.session != nil {
			return false
		}
		delete(l.byKey, p.key)
		if l.wakeAt(p); p.resolving != nil {
			p.resolving.cancel()
		}
		l.admission.stale, dropped = true, append(dropped, p.key.profile)
		return true
	})
	for _, profile := range dropped {
		l.pruneProfile(profile)
	}
}
