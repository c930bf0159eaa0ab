package admissiontest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

func oneOfTwoStarts(h host) {
	m := h.join("one", 6)
	a, b := m.profile("a", 4), m.profile("b", 4)
	a.jobs, b.jobs = 1, 1
	m.sync()
	require.Equal(h.t, 1, a.Start+b.Start)
	assert.ElementsMatch(h.t, []admission.Withheld{{}, {Reason: admission.NextInLine, Needs: units(2)}}, []admission.Withheld{a.Withheld, b.Withheld})
	assert.InDelta(h.t, 2, m.usage().SetAside, 0)
}

func largeJobUnderFlood(h host, lent int) {
	m := h.join("one", 8)
	small, large := m.profile("small", 1), m.profile("large", 4)
	small.jobs, large.Reserved, large.Borrowable = endless, lent, lent > 0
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
	firm, lender, flood := m.profile("p", 4), m.profile("l", 4), m.profile("flood", 1)
	firm.Reserved, lender.Reserved, lender.Borrowable, flood.jobs = 1, 1, true, endless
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
	a, b := m.profile("a", 1), m.profile("b", 1)
	a.jobs, a.Weight = endless, weight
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
	firm, large, small := m.profile("firm", 4), m.profile("large", 6), m.profile("small", 1)
	firm.Reserved, large.jobs, small.jobs = 1, 1, 4
	require.EqualError(h.t, admission.Check(m.budget, m.state().Policies),
		"profiles.large can never start: it needs 6 units, and the budget has 8 units, less 4 units firmly reserved by others")

	// A budget that is found later, or is another member's, escapes the check.
	m.sync()
	assert.Equal(h.t, admission.TooLarge, large.Withheld.Reason)
	assert.Equal(h.t, 4, small.Start, "it blocks nobody")
}

func removedProfileDrains(h host) {
	m := h.join("one", 4)
	old, next := m.profile("old", 1), m.profile("next", 2)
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
	lint, flood := m.profile("lint", 1), m.profile("flood", 1)
	lint.Reserved, flood.jobs = 2, endless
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
	m.budget, a.Max, a.jobs = nil, 3, 5
	m.sync()
	assert.Equal(h.t, admission.Grant{Start: 3, Advertise: 3, Guarantee: admission.IsolationOnly, Withheld: admission.Withheld{Reason: admission.AtMax}}, a.Grant)
	assert.Empty(h.t, m.decision.Budget)
}

func everyQuantityBinds(h host) {
	m := h.join("one", 0)
	m.budget, m.limits = profile.Quantities{profile.CPUs: 1, profile.Memory: 8 << 30}, profile.Quantities{profile.MacOSVMs: 2}
	for _, test := range []struct {
		cost  profile.Quantities
		start int
	}{
		{profile.Quantities{profile.CPUs: 0.1, "unlimited": 99}, 10},
		{profile.Quantities{profile.CPUs: 0.1, profile.Memory: 2 << 30}, 4},
		{profile.Quantities{profile.CPUs: 0.1, profile.MacOSVMs: 1}, 2},
	} {
		m.policies, m.pools = nil, nil
		a := m.profile("a", 0)
		a.Policy.Cost, a.jobs = test.cost, endless
		m.sync()
		assert.Equal(h.t, test.start, a.Start, test.cost)
	}
}

func maxAcrossScopes(h host) {
	m := h.join("one", 100)
	first := m.profile("a", 1)
	second := m.pool(first.Policy, "second")
	first.Max, first.jobs, second.jobs = 4, endless, endless
	m.sync()
	assert.Equal(h.t, []int{2, 2}, []int{first.Start, second.Start})
	assert.Equal(h.t, admission.AtMax, second.Withheld.Reason)

	first.jobs, first.Working, first.Spare = 0, 0, 2
	m.sync()
	assert.Equal(h.t, []int{2, 0}, []int{first.Retire, second.Start}, "spare workers give up their places")
	first.Spare, first.Leaving = 0, 1
	m.sync()
	assert.Equal(h.t, 1, second.Start, "a leaving worker keeps its place")
}

func advertising(h host) {
	m := h.join("one", 8)
	a, b := m.profile("a", 1), m.profile("b", 4)
	advertised := func() []int { m.sync(); return []int{a.Advertise, b.Advertise} }
	assert.Equal(h.t, []int{8, 2}, advertised(), "an empty host")
	a.Max = 3
	assert.Equal(h.t, []int{3, 2}, advertised(), "within max")
	a.Max, a.Spare = endless, 8
	assert.Equal(h.t, []int{8, 2}, advertised(), "spare workers would give way")
	a.Spare, a.Working = 0, 8
	assert.Equal(h.t, []int{8, 1}, advertised(), "a full host, and never 0")
	a.Working, b.Working = 4, 1
	assert.Equal(h.t, []int{4, 1}, advertised(), "each has its share")
	a.Weight = 3
	assert.Equal(h.t, []int{5, 1}, advertised(), "one more, to get in line")
}

func adoption(h host) {
	m := h.join("one", 4)
	a := m.profile("a", 1)
	a.Working, a.jobs = 6, 1
	m.sync()
	assert.Zero(h.t, a.Start+a.Retire)
	assert.Equal(h.t, admission.OverBudget, a.Withheld.Reason)
	assert.InDelta(h.t, 6, m.usage().Held, 0)
	a.Working = 3
	m.sync()
	assert.Equal(h.t, 1, a.Start)
}
