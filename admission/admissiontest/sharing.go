package admissiontest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

func oneOfTwoStarts(h host) {
	m := h.join("one", 6)
	a := m.profile("a", 4)
	b := m.profile("b", 4)
	a.jobs = 1
	b.jobs = 1
	m.sync()
	require.Equal(h.t, 1, a.Start+b.Start)
	assert.ElementsMatch(h.t, []admission.Withheld{{}, {Reason: admission.NextInLine, Needs: units(2)}}, []admission.Withheld{a.Withheld, b.Withheld})
	assert.InDelta(h.t, 2, m.usage().SetAside, 0)
}

func largeJobUnderFlood(h host, lent int) {
	m := h.join("one", 8)
	small := m.profile("small", 1)
	large := m.profile("large", 4)
	small.jobs = endless
	large.Reserved = lent
	large.Borrowable = lent > 0
	m.sync()
	require.Equal(h.t, 8, small.Start)
	assert.InDelta(h.t, 4*lent, m.usage().Lent, 0)

	large.jobs = 1
	for released := range 4 {
		m.sync()
		require.Zero(h.t, small.Start+large.Start)
		assert.Equal(h.t, admission.Withheld{Reason: admission.NextInLine, Needs: units(float64(4 - released))}, large.Withheld)
		assert.Equal(h.t, "large", small.Withheld.Behind)
		small.Working--
	}
	m.sync()
	assert.Equal(h.t, []int{0, 1}, []int{small.Start, large.Start})
}

func lenderLeavesHeadroom(h host) {
	m := h.join("one", 8)
	firm := m.profile("p", 4)
	lender := m.profile("l", 4)
	flood := m.profile("flood", 1)
	firm.Reserved = 1
	lender.Reserved = 1
	lender.Borrowable = true
	flood.jobs = endless
	m.sync()
	require.Equal(h.t, 4, flood.Start)
	assert.Equal(h.t, []admission.Guarantee{admission.StartAtOnce, admission.NextFreed, admission.SpareOnly},
		[]admission.Guarantee{firm.Guarantee, lender.Guarantee, flood.Guarantee})

	lender.jobs = 1
	m.sync()
	assert.Zero(h.t, lender.Start)
	assert.InDelta(h.t, 4, m.usage().Reserved, 0)
	firm.jobs = 1
	m.sync()
	assert.Equal(h.t, 1, firm.Start)
	flood.Working = 0
	m.sync()
	assert.Equal(h.t, []int{1, 0}, []int{lender.Start, flood.Start})
}

func sharesConverge(h host, weight, share int) {
	m := h.join("one", 12)
	a := m.profile("a", 1)
	b := m.profile("b", 1)
	a.jobs = endless
	a.Weight = weight
	m.sync()
	require.Equal(h.t, 12, a.Working)
	b.jobs = endless
	for range 6 {
		a.Working--
		m.sync()
	}
	assert.Equal(h.t, []int{share, 12 - share}, []int{a.Working, b.Working})
	assert.Equal(h.t, admission.FairShare, b.Guarantee)
}

func neverStarts(h host) {
	m := h.join("one", 8)
	firm := m.profile("firm", 4)
	large := m.profile("large", 6)
	small := m.profile("small", 1)
	firm.Reserved = 1
	large.jobs = 1
	small.jobs = 4
	require.EqualError(h.t, admission.Check(m.budget, m.state().Policies),
		"profiles.large can never start: it needs 6 units, and the budget has 8 units, of which other profiles keep 4 units reserved")

	// A budget that is found later, or is another member's, escapes the check.
	m.sync()
	assert.Equal(h.t, admission.TooLarge, large.Withheld.Reason)
	assert.Equal(h.t, 4, small.Start, "it blocks nobody")
}

func removedProfileDrains(h host) {
	m := h.join("one", 4)
	old := m.profile("old", 1)
	next := m.profile("next", 2)
	old.jobs = endless
	m.sync()
	m.policies = m.policies[1:]
	m.sync()
	assert.Equal(h.t, admission.Usage{Quantity: profile.Units, Total: 4, Held: 4, Holders: []admission.Holder{{Profile: "old", Amount: 4}}}, m.usage())

	old.Working = 0
	m.sync()
	assert.Zero(h.t, old.Start+next.Start)
	assert.InDelta(h.t, 4, m.usage().Free, 0)
}

func firmStartsAtOnce(h host) {
	m := h.join("one", 8)
	lint := m.profile("lint", 1)
	flood := m.profile("flood", 1)
	lint.Reserved = 2
	flood.jobs = endless
	m.sync()
	assert.Equal(h.t, 6, flood.Start)
	assert.Equal(h.t, admission.Reserved, flood.Withheld.Reason)
	lint.jobs = 3
	m.sync()
	assert.Equal(h.t, 2, lint.Start)
}

func noBudget(h host) {
	m := h.join("one", 0)
	a := m.profile("a", 100)
	m.budget = nil
	a.Max = 3
	a.jobs = 5
	m.sync()
	assert.Equal(h.t, admission.Grant{Start: 3, Advertise: 3, Guarantee: admission.IsolationOnly, Withheld: admission.Withheld{Reason: admission.AtMax}}, a.Grant)
	assert.Empty(h.t, m.decision.Budget)
}

func everyQuantityBinds(h host) {
	m := h.join("one", 0)
	m.budget = profile.Quantities{profile.CPUs: 1, profile.Memory: 8 << 30}
	m.limits = profile.Quantities{profile.MacOSVMs: 2}
	for _, test := range []struct {
		cost  profile.Quantities
		start int
	}{
		{profile.Quantities{profile.CPUs: 0.1, "unlimited": 99}, 10},
		{profile.Quantities{profile.CPUs: 0.1, profile.Memory: 2 << 30}, 4},
		{profile.Quantities{profile.CPUs: 0.1, profile.MacOSVMs: 1}, 2},
	} {
		m.policies = nil
		m.pools = nil
		a := m.profile("a", 0)
		a.Policy.Cost = test.cost
		a.jobs = endless
		m.sync()
		assert.Equal(h.t, test.start, a.Start, test.cost)
	}
}

func maxAcrossScopes(h host) {
	m := h.join("one", 100)
	first := m.profile("a", 1)
	second := m.pool(first.Policy, "second")
	first.Max = 4
	first.jobs = endless
	second.jobs = endless
	m.sync()
	assert.Equal(h.t, []int{2, 2}, []int{first.Start, second.Start})
	assert.Equal(h.t, admission.AtMax, second.Withheld.Reason)

	first.jobs = 0
	first.Working = 0
	first.Spare = 2
	m.sync()
	assert.Equal(h.t, []int{2, 0}, []int{first.Retire, second.Start}, "spare workers give up their places")
	first.Spare = 0
	first.Leaving = 1
	m.sync()
	assert.Equal(h.t, 1, second.Start, "a leaving worker keeps its place")
}

func advertising(h host) {
	m := h.join("one", 8)
	a := m.profile("a", 1)
	b := m.profile("b", 4)
	advertised := func() []int { m.sync(); return []int{a.Advertise, b.Advertise} }
	assert.Equal(h.t, []int{8, 2}, advertised(), "an empty host")
	a.Max = 3
	assert.Equal(h.t, []int{3, 2}, advertised(), "within max")
	a.Max = endless
	a.Spare = 8
	assert.Equal(h.t, []int{8, 2}, advertised(), "spare workers would give way")
	a.Spare = 0
	a.Working = 8
	assert.Equal(h.t, []int{8, 1}, advertised(), "a full host, and never 0")
	a.Working = 4
	b.Working = 1
	assert.Equal(h.t, []int{4, 1}, advertised(), "each has its share")
	a.Weight = 3
	assert.Equal(h.t, []int{5, 1}, advertised(), "one more, to get in line")
}

func adoption(h host) {
	m := h.join("one", 4)
	a := m.profile("a", 1)
	a.Working = 6
	a.jobs = 1
	m.sync()
	assert.Zero(h.t, a.Start+a.Retire)
	assert.Equal(h.t, admission.OverBudget, a.Withheld.Reason)
	assert.InDelta(h.t, 6, m.usage().Held, 0)
	a.Working = 3
	m.sync()
	assert.Equal(h.t, 1, a.Start)
}
