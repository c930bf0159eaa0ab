package admissiontest

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/profile"
)

// endless is more jobs than any check starts.
const endless = 1000

// A host is one check's view of the subject.
type host struct {
	t        *conformance.T
	admitter admission.Admitter
	limit    time.Duration // for each call
}

// manager plays a member, under a budget of units.
type manager struct {
	host
	member   admission.Member
	budget   profile.Quantities
	limits   profile.Quantities
	policies []*admission.Policy
	pools    []*pool
	decision admission.Decision
}

// pool starts the workers that it is granted, and leaves retiring them to the test.
type pool struct {
	*admission.Policy
	admission.Leases
	admission.Grant
	scope      string
	jobs, warm int
	older      []admission.Leases
}

func units(n float64) profile.Quantities { return profile.Quantities{profile.Units: n} }

func (h host) tryJoin(owner string) (admission.Member, error) {
	return conformance.Call(h.t, h.limit, "Join", func() (admission.Member, error) {
		return h.admitter.Join(h.t.Context(), admission.JoinRequest{Owner: owner})
	})
}

func (h host) join(owner string, budget float64) *manager {
	h.t.Helper()
	m := &manager{host: h, budget: units(budget)}
	h.t.Under("Join enters a manager, for all of its pools.", func() {
		var err error
		m.member, err = h.tryJoin(owner)
		require.NoError(h.t, err)
	})
	h.t.Cleanup(m.close)
	return m
}

func (m *manager) close() {
	m.t.Helper()
	if m.t.Hung() {
		conformance.StartErr(m.member.Close).Abandon(m.limit / 4) // it may be stuck behind the call that hung
		return
	}
	m.t.Under("Close withdraws the member's demand.", func() {
		require.NoError(m.t, conformance.Do(m.t, m.limit, "Close", m.member.Close))
	})
}

func (m *manager) trySync(ctx context.Context, s admission.State) (admission.Decision, error) {
	return conformance.Call(m.t, m.limit, "Sync", func() (admission.Decision, error) { return m.member.Sync(ctx, s) })
}

func (m *manager) profile(name string, cost float64) *pool {
	policy := &admission.Policy{Profile: name, Cost: units(cost), Max: endless}
	m.policies = append(m.policies, policy)
	return m.pool(policy, "first")
}

func (m *manager) pool(policy *admission.Policy, scope string) *pool {
	p := &pool{Policy: policy, scope: scope}
	m.pools = append(m.pools, p)
	return p
}

func (m *manager) state() admission.State {
	s := admission.State{Budget: m.budget, Limits: m.limits}
	for _, policy := range m.policies {
		s.Policies = append(s.Policies, *policy)
	}
	for _, p := range m.pools {
		p.Leases.Cost = p.Policy.Cost
		s.Pools = append(s.Pools, admission.Pool{
			Profile: p.Profile, Scope: p.scope, Jobs: p.jobs, Warm: p.warm, Leases: append(slices.Clone(p.older), p.Leases),
		})
	}
	return s
}

// sync checks the rules of every Sync, and starts what is granted.
func (m *manager) sync() {
	m.t.Helper()
	s := m.state()
	m.t.Under("Sync takes the member's whole state and decides what it may do.", func() {
		var err error
		m.decision, err = m.trySync(m.t.Context(), s)
		require.NoError(m.t, err)
	})
	m.t.Under("Sync does not change s", func() { require.Equal(m.t, m.state(), s) })
	m.t.Under("It returns one grant for each pool, in order.", func() { require.Len(m.t, m.decision.Grants, len(m.pools)) })
	for i, p := range m.pools {
		p.Grant = m.decision.Grants[i]
		m.t.Under("A grant has a reason exactly if some of the pool's demand waits.", func() {
			waits := p.Start < p.jobs+p.warm
			require.Equal(m.t, waits, p.Withheld.Reason != "", "whether profile %s has a reason", p.Profile)
		})
		p.startGranted()
	}
}

func (p *pool) startGranted() {
	forJobs := min(p.Start, p.jobs)
	p.jobs -= forJobs
	p.Working += forJobs
	p.warm -= p.Start - forJobs
	p.Spare += p.Start - forJobs
}

func (m *manager) usage() admission.Usage {
	m.t.Helper()
	m.t.Under("Budget accounts for each quantity", func() { require.Len(m.t, m.decision.Budget, 1) })
	return m.decision.Budget[0]
}

// syncUntil syncs at each signal on Changed until done.
func (m *manager) syncUntil(done func() bool) {
	m.t.Helper()
	giveUp := time.After(m.limit)
	for !done() {
		changed, _ := conformance.Call(m.t, m.limit, "Changed", func() (<-chan struct{}, error) { return m.member.Changed(), nil })
		select {
		case <-changed:
			m.sync()
		case <-giveUp:
			m.t.Hang(m.limit, "Changed to signal, and Sync to answer differently")
		}
	}
}
