package loop

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// A pool is idle if it is in the config, and has neither demand nor leases. Admission grants
// all idle pools of a profile the same, so an activeSyncer is asked about only one of them.

// An activeSyncer is a member that takes a state without idle pools, as those of [admission.InMemory] do.
type activeSyncer interface {
	SyncActive(ctx context.Context, s admission.State) (admission.Decision, error)
}

// claims is what the next Sync is made from.
type claims struct {
	// terms is nil if they or the list of pools have changed. The next Sync then has every pool.
	terms *terms
	// changed holds the pools whose claimChanged is set.
	changed []*pool
	// active holds the pools whose active is set, in the order of l.pools.
	active []*pool
}

// terms are the part of a state that jobs do not change. They are shared by many Syncs, and never modified.
type terms struct {
	limits   profile.Quantities
	policies []admission.Policy
	costs    map[string]profile.Quantities // by profile
}

// A syncRequest is one call of Sync.
type syncRequest struct {
	sync  func(context.Context, admission.State) (admission.Decision, error)
	state admission.State
	costs map[string]profile.Quantities
	// The state's pools are active, and then samples. A sample stands for all of its profile's pools that are not active.
	active, samples []*pool
}

// updateClaim notes what a pool now holds and wants.
func (l *Loop) updateClaim(p *pool) {
	claim, trial := p.Claim(l.now)
	claim.Profile = p.key.profile
	claim.Scope = p.key.scope
	if !p.Listed && len(claim.Leases) == 0 {
		// Its workers are not known yet, so it is charged for those that were last saved.
		for _, charge := range l.store.record(p.key).Charge {
			claim.Leases = append(claim.Leases, admission.Leases{Cost: charge.Cost, Working: charge.Workers})
		}
	}
	l.updateLimits(p)
	policy := p.Policy()
	samePolicy := reflect.DeepEqual(policy, p.policy)
	if samePolicy && reflect.DeepEqual(claim, p.claim) && trial == p.trial {
		return
	}
	c := &l.admission.claims
	// Whether a removed pool has a policy depends on its claim.
	if !samePolicy || p.removed() {
		c.terms = nil
	}
	if !p.claimChanged {
		c.changed = append(c.changed, p)
	}
	p.claim = claim
	p.policy = policy
	p.trial = trial
	p.claimChanged = true
	l.admission.stale = true
}

// updateLimits notes what a pool's backend says the host has.
func (l *Loop) updateLimits(p *pool) {
	var limits profile.Quantities
	if newest := p.Rollout.Newest; newest != nil {
		limits = newest.Resolved.Limits
	}
	if !maps.Equal(limits, p.limits) {
		p.limits = limits
		l.admission.claims.terms = nil
	}
}

// beginSync notes that the claims are being sent, and returns the request that holds them.
func (l *Loop) beginSync() syncRequest {
	c := &l.admission.claims
	var req syncRequest
	if member, ok := l.admission.member.(activeSyncer); ok && c.terms != nil {
		c.activateChanged()
		req.sync = member.SyncActive
		req.samples = l.idleSamples(c.terms.policies)
	} else {
		c.activateAll(l.pools)
		req.sync = l.admission.member.Sync
	}
	for _, p := range c.changed {
		p.claimChanged = false
		p.awaitingGrant = true
	}
	c.changed = nil

	if c.terms == nil {
		c.terms = l.gatherTerms()
	}
	req.active = slices.Clone(c.active)
	req.costs = c.terms.costs
	req.state = l.admissionState(c.terms, slices.Concat(req.active, req.samples))
	return req
}

func (c *claims) activateAll(pools []*pool) {
	c.active = append(c.active[:0], pools...)
	for i, p := range pools {
		p.active = true
		p.order = i
	}
}

func (c *claims) activateChanged() {
	for _, p := range c.changed {
		if !p.active {
			p.active = true
			c.active = append(c.active, p)
		}
	}
	// Admission settles ties by this order.
	slices.SortFunc(c.active, func(a, b *pool) int { return cmp.Compare(a.order, b.order) })
}

// dropIdle ends the activity of the idle pools, once they have their grants.
func (c *claims) dropIdle() {
	for _, p := range c.active {
		p.active = p.removed() || p.claim.Jobs > 0 || p.claim.Warm > 0 || len(p.claim.Leases) > 0
	}
	c.active = slices.DeleteFunc(c.active, func(p *pool) bool { return !p.active })
}

// idleSamples returns, for each profile that has one, a pool that is not active.
func (l *Loop) idleSamples(policies []admission.Policy) []*pool {
	samples := make([]*pool, 0, len(policies))
	for _, policy := range policies {
		pools := l.byProfile[policy.Profile]
		if i := slices.IndexFunc(pools, func(p *pool) bool { return !p.active }); i >= 0 {
			samples = append(samples, pools[i])
		}
	}
	return samples
}

func (l *Loop) gatherTerms() *terms {
	t := &terms{limits: l.limits()}
	policies := make([]admission.Policy, 0, len(l.pools))
	for _, p := range l.pools {
		if !p.removed() || p.claim.Jobs > 0 {
			policies = append(policies, p.policy)
		}
	}
	t.policies, t.costs = plan.Merge(policies)
	return t
}

func (l *Loop) admissionState(t *terms, pools []*pool) admission.State {
	state := admission.State{Budget: l.budget(), Limits: t.limits, Policies: t.policies, Pools: make([]admission.Pool, len(pools))}
	for i, p := range pools {
		state.Pools[i] = p.claim
	}
	return state
}
