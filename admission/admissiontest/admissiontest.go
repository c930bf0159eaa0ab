// Package admissiontest holds an [admission.Admitter] to the contract that a
// manager relies on.
package admissiontest

import (
	"testing"

	"github.com/pitcrew/pitcrew/admission"
)

// Subject is the admitter under test.
type Subject struct {
	// Open returns the admitter of a new, empty host. It is called once for each test.
	Open func(t *testing.T) admission.Admitter
}

// Run runs the conformance suite, as subtests of t.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	for _, test := range []struct {
		name string
		run  func(host)
	}{
		{"one of two large jobs starts", oneOfTwoStarts},
		{"a large job starts under a flood of small ones", func(h host) { largeJobUnderFlood(h, 0) }},
		{"nothing more is lent once the lender waits", func(h host) { largeJobUnderFlood(h, 1) }},
		{"a lender leaves firm headroom alone", lenderLeavesHeadroom},
		{"equal weights converge", func(h host) { sharesConverge(h, 1, 6) }},
		{"unequal weights converge", func(h host) { sharesConverge(h, 2, 8) }},
		{"a profile that can never start is refused", neverStarts},
		{"a removed profile is charged until it drains", removedProfileDrains},
		{"a firm reservation starts at once", firmStartsAtOnce},
		{"without a budget only max applies", noBudget},
		{"every quantity and limit binds", everyQuantityBinds},
		{"spare workers give way only if the job then fits", eviction},
		{"a refused eviction passes to another worker", refusedEviction},
		{"a firm reservation shelters its spare workers", shelter},
		{"a shelter is measured in amounts", shelterAfterCostChange},
		{"warmth evicts nobody", warmthEvictsNobody},
		{"a smaller budget retires and then drains", smallerBudget},
		{"max counts every scope", maxAcrossScopes},
		{"advertising follows the budget", advertising},
		{"leases are adopted above the budget", adoption},
		{"a grant is charged until the next sync", grantIsCharged},
		{"a member cannot jump the line", noJumping},
		{"the smaller budget applies", budgetsDisagree},
		{"closing leaves leases charged", closing},
		{"a member that has only joined holds nobody up", joinedOnly},
		{"a release wakes a waiting member", releaseWakes},
		{"a job wakes the owner of a spare worker", jobWakes},
		{"misuse is refused", misuse},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(host{t, subject.Open(t)}) })
	}
}
