package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Fleet is the config that a loop serves. The root package's Config documents the fields.
type Fleet struct {
	Pools       []PoolConfig
	StateDir    string
	Instance    string
	Budget      profile.Quantities
	AutoBudget  bool
	MinFreeDisk int64
	// Detach and Terminate are the shutdown mode. Neither means drain.
	Detach, Terminate bool
	FormerBackends    []backend.Backend
	FormerScope       func(url string) github.Scope
	Warnings          []string
}

// PoolConfig is one profile at one scope, as a fleet asks for it.
type PoolConfig struct {
	Profile profile.Profile
	// Spec is the profile's, with its defaults.
	Spec    profile.Spec
	Backend backend.Backend
	Scope   github.Scope
}

func (f Fleet) hasProfile(name string) bool {
	return slices.ContainsFunc(f.Pools, func(p PoolConfig) bool { return p.Spec.Name == name })
}

// scopesByURL returns the first scope for each URL.
func (f Fleet) scopesByURL() map[string]github.Scope {
	scopes := map[string]github.Scope{}
	for _, p := range slices.Backward(f.Pools) {
		scopes[p.Scope.URL()] = p.Scope
	}
	return scopes
}

// Apply implements Manager.Apply.
func (l *Loop) Apply(ctx context.Context, fleet Fleet) error {
	_, err := ask(ctx, l, func() (struct{}, error) { return struct{}{}, l.reconfigure(fleet) })
	return err
}

func (l *Loop) reconfigure(fleet Fleet) error {
	if l.stopping {
		return errors.New("the manager is shutting down")
	}
	if fleet.StateDir != l.fleet.StateDir {
		return errors.New("state_dir cannot change while the manager runs: stop it, move the folder, and start it again")
	}
	l.configure(fleet)
	return nil
}

// configure makes fleet the config in force. Pools that it lacks drain.
func (l *Loop) configure(fleet Fleet) {
	l.fleet = fleet
	l.scopes = fleet.scopesByURL()
	l.store.forgetPauses(fleet)
	l.admission.generation++
	l.admission.stale = true
	l.admission.claims.terms = nil
	for _, warning := range fleet.Warnings {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
	}

	// Every pool counts as removed until the new config names it.
	before := l.pools
	for _, p := range before {
		p.profile = nil
		p.profileChanges = nil
		p.backend = nil
		p.Capacity.Until = time.Time{}
		p.EndGrant()
	}
	l.pools = make([]*pool, 0, len(fleet.Pools))
	l.byProfile = map[string][]*pool{}
	for _, want := range fleet.Pools {
		l.configurePool(want)
	}
	for _, p := range before {
		if p.removed() {
			p.setScope(l.findScope(p.key.scope, p.scope))
			l.pools = append(l.pools, p)
		}
	}

	l.updateProfileWatches()
	for _, b := range fleet.FormerBackends {
		l.trackBackend(b)
	}
	for _, s := range l.backends {
		l.readHostSize(s)
	}
	l.markAllDirty()
}

func (l *Loop) configurePool(want PoolConfig) {
	key := poolKey{want.Spec.Name, want.Scope.URL()}
	p := l.byKey[key]
	if p == nil {
		p = l.newPool(key)
	}
	p.profile = want.Profile
	p.profileChanges = changesOf(want.Profile)
	p.backend = want.Backend
	p.Capacity = want.Profile.Capacity(l.now)
	p.setScope(want.Scope)
	p.beginRollout(want.Spec)
	l.pools = append(l.pools, p)
	l.byProfile[key.profile] = append(l.byProfile[key.profile], p)
	l.trackBackend(want.Backend)
	l.stateOf(want.Backend).addPool(p)
}

// setScope gives a pool a credential, or none.
func (p *pool) setScope(scope github.Scope) {
	p.NoCredential = scope == nil
	if p.scope != scope {
		p.scope = scope
		p.listener = nil
	}
}

// findScope finds a credential for a URL, if there still is one. The config's comes
// before the one held, which may have been revoked since.
func (l *Loop) findScope(url string, held github.Scope) github.Scope {
	if scope := l.scopes[url]; scope != nil {
		return scope
	}
	if held != nil || l.fleet.FormerScope == nil {
		return held
	}
	return l.fleet.FormerScope(url)
}
