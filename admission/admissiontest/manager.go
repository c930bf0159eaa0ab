package admissiontest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	endless = 1000
	// patience ends a wait that would otherwise hang.
	patience = time.Minute
)

type host struct {
	t        *testing.T
	admitter admission.Admitter
}

// manager plays a member, under a budget of units.
type manager struct {
	admission.Member
	t        *testing.T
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

func (h host) join(owner string, budget float64) *manager {
	h.t.Helper()
	member, err := h.admitter.Join(h.t.Context(), admission.JoinRequest{Owner: owner})
	require.NoError(h.t, err)
	h.t.Cleanup(func() { require.NoError(h.t, member.Close()) })
	return &manager{Member: member, t: h.t, budget: units(budget)}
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

func (m *manager) sync() {
	m.t.Helper()
	s := m.state()
	decision, err := m.Sync(m.t.Context(), s)
	require.NoError(m.t, err)
	require.Equal(m.t, m.state(), s, "Sync has changed its argument")
	require.Len(m.t, decision.Grants, len(m.pools))
	m.decision = decision
	for i, p := range m.pools {
		p.Grant = decision.Grants[i]
		require.Equal(m.t, p.Start < p.jobs+p.warm, p.Withheld.Reason != "", "%s has a reason exactly if something waits", p.Profile)
		jobs := min(p.Start, p.jobs)
		p.jobs, p.Working = p.jobs-jobs, p.Working+jobs
		p.warm, p.Spare = p.warm-(p.Start-jobs), p.Spare+p.Start-jobs
	}
}

func (m *manager) usage() admission.Usage {
	m.t.Helper()
	require.Len(m.t, m.decision.Budget, 1)
	return m.decision.Budget[0]
}

// syncUntil syncs at each signal on Changed until done.
func (m *manager) syncUntil(done func() bool) {
	m.t.Helper()
	for giveUp := time.After(patience); !done(); m.sync() {
		select {
		case <-m.Changed():
		case <-giveUp:
			require.FailNow(m.t, "Changed did not signal")
		}
	}
}
