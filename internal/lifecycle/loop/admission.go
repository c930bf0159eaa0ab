package loop

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	syncRetryCap = 5 * time.Second
	// syncOverdueAfter is how long jobs wait for a Sync before status says so. It is
	// longer than FileLock's wait for its lock, whose error says more.
	syncOverdueAfter = 5 * time.Second
	leaveTimeout     = 3 * time.Second
)

// admissionClient is the manager's place in admission. One Sync is in flight at a time,
// and the next one sees every worker that the last one granted.
type admissionClient struct {
	member          admission.Member
	stale           bool // the last Sync's state or answer is out of date
	syncing         bool
	listingTimedOut bool // the first Sync waits for slow backends no longer
	generation      int  // counts configs, so that a grant under an old one is not used
	decision        admission.Decision
	err             error
	retry           plan.Backoff
}

// updateClaim notes what a pool now holds and wants.
func (l *Loop) updateClaim(p *pool) {
	claim, trial := p.Claim(l.now)
	claim.Profile, claim.Scope = p.key.profile, p.key.scope
	if !p.Listed && len(claim.Leases) == 0 {
		// Unknown is not absent.
		for _, charge := range l.store.record(p.key).Charge {
			claim.Leases = append(claim.Leases, admission.Leases{Cost: charge.Cost, Working: charge.Workers})
		}
	}
	policy := p.Policy()
	if !reflect.DeepEqual(claim, p.claim) || !reflect.DeepEqual(policy, p.policy) || trial != p.trial {
		p.claim, p.policy, p.trial, p.changed, l.admission.stale = claim, policy, trial, true, true
	}
}

// admissionState gathers every pool's claim, and each profile's cost.
func (l *Loop) admissionState() (state admission.State, costs map[string]profile.Quantities) {
	state = admission.State{Budget: l.budget(), Limits: l.limits(), Pools: make([]admission.Pool, len(l.pools))}
	policies := make([]admission.Policy, 0, len(l.pools))
	for i, p := range l.pools {
		state.Pools[i] = p.claim
		if !p.removed() || p.claim.Jobs > 0 {
			policies = append(policies, p.policy)
		}
	}
	state.Policies, costs = plan.Merge(policies)
	return state, costs
}

// admit asks admission for a decision if one is due. Every worker that can be
// found is charged before anything new is admitted.
func (l *Loop) admit() {
	s := &l.admission
	if !s.stale || s.syncing || !s.listingTimedOut && !l.allBackendsAnswered() || l.fleet.AutoBudget && l.hostSize() == nil {
		return
	}
	s.stale, s.syncing = false, true
	state, costs := l.admissionState()
	pools, generation := slices.Clone(l.pools), s.generation
	for _, p := range pools {
		p.asking, p.changed = p.asking || p.changed, false
	}

	l.effects.Go(func() {
		overdue := time.AfterFunc(syncOverdueAfter, func() { l.post(l.syncOverdue) })
		defer overdue.Stop()
		var decision admission.Decision
		err := callWithin(l.ctx, callTimeout, "admission", func(ctx context.Context) (err error) {
			if decision, err = s.member.Sync(ctx, state); err == nil && len(decision.Grants) != len(pools) {
				return fmt.Errorf("%d grants for %d pools", len(decision.Grants), len(pools))
			}
			return err
		})
		l.post(func() {
			if l.synced(err) && generation == s.generation {
				l.applyGrants(decision, pools, costs)
			}
		})
	})
}

// syncOverdue gives the jobs that wait for a slow admitter their reason.
func (l *Loop) syncOverdue() {
	if s := &l.admission; s.syncing && s.err == nil {
		s.err = fmt.Errorf("admission has not answered for over %v, and no worker starts until it does", syncOverdueAfter)
		l.markAllDirty()
	}
}

// synced reports whether a Sync has worked, and schedules another if not.
func (l *Loop) synced(err error) bool {
	s := &l.admission
	if err != nil || s.err != nil {
		l.markAllDirty()
	}
	if s.err = err; err != nil {
		s.retry.Fail(l.owner, syncRetryCap, l.now)
		l.after(s.retry.Until.Sub(l.now), func() { s.syncing, s.stale = false, true })
		return false
	}
	s.syncing, s.retry = false, plan.Backoff{}
	return true
}

func (l *Loop) applyGrants(decision admission.Decision, pools []*pool, costs map[string]profile.Quantities) {
	for _, warning := range decision.Warnings {
		if !slices.Contains(l.admission.decision.Warnings, warning) {
			l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
		}
	}
	l.admission.decision = decision
	for i, p := range pools {
		g := decision.Grants[i]
		if p.asking || plan.Stirs(g, p.grant) {
			p.Grant(g, costs[p.key.profile])
			l.markDirty(p)
		}
		// A start that the pool no longer wants stays charged until the next Sync.
		p.grant, p.asking, l.admission.stale = g, false, l.admission.stale || g.Start > 0
	}
}

// leaveAdmission tells admission which leases outlive this process.
func (l *Loop) leaveAdmission(ctx context.Context) {
	state, _ := l.admissionState()
	for i := range state.Pools {
		state.Pools[i].Jobs, state.Pools[i].Warm = 0, 0
	}
	l.warn(callWithin(context.WithoutCancel(ctx), leaveTimeout, "leave admission", func(ctx context.Context) error {
		_, err := l.admission.member.Sync(ctx, state)
		return err
	}))
	l.warn(l.admission.member.Close())
}
