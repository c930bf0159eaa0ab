package admissiontest

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
)

func eviction(h host) {
	m := h.join("one", 8)
	hot := m.profile("hot", 1)
	large := m.profile("large", 4)
	hot.Working = 5
	hot.Spare = 3
	large.jobs = 1
	m.sync()
	assert.Zero(h.t, hot.Retire, "the job would still not fit")

	hot.Working = 3
	m.sync()
	require.Equal(h.t, 2, hot.Retire)
	assert.Equal(h.t, admission.MakingRoom, large.Withheld.Reason)

	hot.Spare = 1
	hot.Leaving = 2
	hot.warm = 2
	m.sync()
	assert.Zero(h.t, hot.Retire+hot.Start+large.Start, "those that are leaving count")
	hot.Leaving = 0
	m.sync()
	assert.Equal(h.t, []int{0, 1}, []int{hot.Start, large.Start})
}

func refusedEviction(h host) {
	m := h.join("one", 2)
	hot := m.profile("hot", 1)
	other := m.profile("other", 1)
	hot.Spare = 2
	other.jobs = 1
	for _, retire := range []int{1, 1, 0} {
		m.sync()
		assert.Equal(h.t, []int{retire, 0}, []int{hot.Retire, other.Start})
		hot.Spare -= retire
		hot.Working += retire
	}
}

func shelter(h host) {
	m := h.join("one", 4)
	hot := m.profile("hot", 1)
	other := m.profile("other", 1)
	hot.Reserved = 2
	hot.Spare = 4
	other.jobs = endless
	m.sync()
	assert.Equal(h.t, 2, hot.Retire)

	hot.Spare = 2
	other.Working = 2
	lender := m.profile("lender", 2)
	lender.Reserved = 1
	lender.Borrowable = true
	lender.jobs = 1
	m.pool(hot.Policy, "second").jobs = 1
	m.sync()
	assert.Equal(h.t, 1, hot.Retire, "but not from its own jobs, whoever else waits")
}

func shelterAfterCostChange(h host) {
	m := h.join("one", 8)
	hot := m.profile("hot", 3)
	other := m.profile("other", 2)
	hot.Reserved = 2
	hot.older = []admission.Leases{{Cost: units(1), Working: 2}}
	hot.Spare = 1
	other.Working = 1
	other.jobs = 1
	m.sync()
	assert.Zero(h.t, hot.Retire, "what it freed would go back to the reservation")
}

func warmthEvictsNobody(h host) {
	m := h.join("one", 2)
	a := m.profile("a", 1)
	b := m.profile("b", 1)
	a.Spare = 2
	b.warm = 2
	m.sync()
	assert.Zero(h.t, a.Retire+b.Start)
	assert.Equal(h.t, admission.NoSpare, b.Withheld.Reason)
}

func smallerBudget(h host) {
	m := h.join("one", 5)
	a := m.profile("a", 1)
	a.Working = 3
	a.Spare = 3
	m.sync()
	assert.Equal(h.t, 1, a.Retire)
	m.budget = units(1)
	m.sync()
	assert.Equal(h.t, 3, a.Retire)
	a.Reserved = 6
	m.sync()
	assert.Equal(h.t, 3, a.Retire, "a reservation shelters nothing above the budget")
}
