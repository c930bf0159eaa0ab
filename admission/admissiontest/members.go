package admissiontest

import (
	"context"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// pair returns two members under one budget, each with a profile of cost 1.
func (h host) pair(budget float64) (one, two *manager, a, b *pool) {
	one = h.join("one", budget)
	two = h.join("two", budget)
	a = one.profile("a", 1)
	b = two.profile("b", 1)
	one.sync()
	two.sync()
	return one, two, a, b
}

func grantIsCharged(h host) {
	one, two, a, b := h.pair(4)
	a.jobs = 3
	b.jobs = 4
	one.sync()
	two.sync()
	assert.Equal(h.t, []int{3, 1}, []int{a.Start, b.Start})
	a.Working = 0
	one.sync()
	two.sync()
	assert.Equal(h.t, 3, b.Start)
}

func noJumping(h host) {
	one, two, a, b := h.pair(2)
	a.jobs = endless
	b.jobs = 1
	one.sync()
	two.sync()
	a.Working--
	one.sync()
	two.sync()
	assert.Equal(h.t, []int{0, 1}, []int{a.Start, b.Start})
}

func budgetsDisagree(h host) {
	one, two, a, _ := h.pair(8)
	two.budget = units(3)
	a.jobs = endless
	two.sync()
	one.sync()
	assert.Equal(h.t, 3, a.Start)
	assert.Len(h.t, one.decision.Warnings, 1)
	two.close()
	one.sync()
	assert.Equal(h.t, 5, a.Start)
	assert.Empty(h.t, one.decision.Warnings)
}

func closing(h host) {
	one, two, a, b := h.pair(8)
	a.Working = 1
	a.Spare = 2
	a.Reserved = 5
	b.jobs = endless
	one.sync()
	one.close()
	two.sync()
	assert.Equal(h.t, 5, b.Start, "its reservation has gone, and its leases have not")
	assert.Contains(h.t, two.usage().Holders, admission.Holder{Profile: "a", Amount: 3, Owner: "one", Absent: true})
	assert.Len(h.t, two.decision.Warnings, 1)

	large := two.profile("large", 6)
	back := h.join("one", 8)
	two.sync()
	assert.Zero(h.t, b.Start, "joining again releases nothing")
	assert.Equal(h.t, admission.SpareOnly, large.Guarantee, "those leases may never end")
	back.sync()
	two.sync()
	assert.Equal(h.t, 3, b.Start)
	assert.Equal(h.t, admission.FairShare, large.Guarantee)
}

func joinedOnly(h host) {
	h.join("one", 4)
	two := h.join("two", 4)
	b := two.profile("b", 1)
	b.jobs = 4
	two.sync()
	assert.Equal(h.t, 4, b.Start)
}

func releaseWakes(h host) {
	one, two, a, b := h.pair(1)
	a.jobs = 1
	b.jobs = 1
	one.sync()
	two.sync()
	require.Zero(h.t, b.Working)
	a.Working = 0
	one.sync()
	two.syncUntil(func() bool { return b.Working == 1 })
}

func jobWakes(h host) {
	one, two, a, b := h.pair(1)
	a.warm = 1
	b.jobs = 1
	one.sync()
	two.sync()
	require.Equal(h.t, admission.MakingRoom, b.Withheld.Reason)
	one.syncUntil(func() bool { return a.Retire == 1 })
}

func misuse(h host) {
	ctx := h.t.Context()
	m := h.join("one", 1)
	for _, owner := range []string{"one", "", "a/b", strings.Repeat("x", 65)} {
		_, err := h.tryJoin(owner)
		require.Error(h.t, err, "owner %q", owner)
	}

	h.t.Rule("It returns the context's error if that has ended.")
	ended, cancel := context.WithCancel(ctx)
	cancel()
	_, err := m.trySync(ended, m.state())
	require.ErrorIs(h.t, err, context.Canceled)

	h.t.Rule("Sync returns an error for a negative count, and after Close.")
	_, err = m.trySync(ctx, admission.State{Pools: []admission.Pool{{Profile: "a", Leases: []admission.Leases{{Working: -1}}}}})
	require.Error(h.t, err, "a negative count")
	m.close()
	_, err = m.trySync(ctx, m.state())
	require.Error(h.t, err, "after Close")

	h.t.Rule("Calling it again is no error.")
	require.NoError(h.t, conformance.Do(h.t, h.limit, "Close", m.member.Close))
}
