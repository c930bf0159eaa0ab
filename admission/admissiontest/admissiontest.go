// Package admissiontest holds an [admission.Admitter] to the contract that a
// manager relies on.
package admissiontest

import (
	"cmp"
	"testing"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// Subject is the admitter under test.
type Subject struct {
	// Open returns the admitter of a new, empty host. It is called once for each test.
	Open func(t *testing.T) admission.Admitter
	// Timeout is how long a call, or a signal on Changed, may take. Zero means one minute.
	Timeout time.Duration
}

// Run runs the conformance suite, as subtests of t.
//
// Each failure quotes the rule that was broken, from the interface's comment.
// After a call has outlasted its time limit, the remaining checks are skipped.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	conformance.Run(t, checks(subject))
}

func checks(subject Subject) (all []conformance.Check) {
	for _, test := range []struct {
		name string
		run  func(host)
		rule string
	}{
		{
			name: "one of two large jobs starts", run: oneOfTwoStarts,
			rule: "No grant takes the host above any quantity of its budget or limits.",
		},
		{
			name: "a large job starts under a flood of small ones", run: func(h host) { largeJobUnderFlood(h, 0) },
			rule: "A job that does not fit is next in line: what frees up is set aside for it, and is not lent.",
		},
		{
			name: "nothing more is lent once the lender waits", run: func(h host) { largeJobUnderFlood(h, 1) },
			rule: "A job that does not fit is next in line: what frees up is set aside for it, and is not lent.",
		},
		{
			name: "a lender leaves firm headroom alone", run: lenderLeavesHeadroom,
			rule: "A firm reservation is never lent, so its jobs start at once.",
		},
		{
			name: "equal weights converge", run: func(h host) { sharesConverge(h, 1, 6) },
			rule: "Profiles that compete converge on shares in proportion to their weights.",
		},
		{
			name: "unequal weights converge", run: func(h host) { sharesConverge(h, 2, 8) },
			rule: "Profiles that compete converge on shares in proportion to their weights.",
		},
		{
			name: "a profile that can never start is refused", run: neverStarts,
			rule: "A profile that can never start is withheld as TooLarge, and blocks no other.",
		},
		{
			name: "a removed profile is charged until it drains", run: removedProfileDrains,
			rule: "A pool with no policy is granted nothing, and is charged until it drains.",
		},
		{
			name: "a firm reservation starts at once", run: firmStartsAtOnce,
			rule: "A firm reservation is never lent, so its jobs start at once.",
		},
		{
			name: "without a budget only max applies", run: noBudget,
			rule: "With no budget, only each policy's Max applies.",
		},
		{
			name: "every quantity and limit binds", run: everyQuantityBinds,
			rule: "No grant takes the host above any quantity of its budget or limits.",
		},
		{
			name: "spare workers give way only if the job then fits", run: eviction,
			rule: "Spare workers are retired for a job only if it then fits, and never for a warm worker.",
		},
		{
			name: "a refused eviction passes to another worker", run: refusedEviction,
			rule: "If a spare worker takes a job in place of retiring, another is asked.",
		},
		{
			name: "a firm reservation shelters its spare workers", run: shelter,
			rule: "A firm reservation protects spare workers, up to its amount, from other profiles' jobs.",
		},
		{
			name: "a shelter is measured in amounts", run: shelterAfterCostChange,
			rule: "A firm reservation protects spare workers, up to its amount, from other profiles' jobs.",
		},
		{
			name: "warmth evicts nobody", run: warmthEvictsNobody,
			rule: "Spare workers are retired for a job only if it then fits, and never for a warm worker.",
		},
		{
			name: "a smaller budget retires and then drains", run: smallerBudget,
			rule: "Above the budget, spare workers are retired, and working ones are left to finish.",
		},
		{
			name: "max counts every scope", run: maxAcrossScopes,
			rule: "Max counts the leases of every scope, leaving ones too.",
		},
		{
			name: "advertising follows the budget", run: advertising,
			rule: "A pool advertises what it could run within its Max and its share, one more to get in line, and never 0.",
		},
		{
			name: "leases are adopted above the budget", run: adoption,
			rule: "A lease that is absent is released, and one that is unknown is adopted, even above the budget.",
		},
		{
			name: "a grant is charged until the next sync", run: grantIsCharged,
			rule: "A granted start is charged until the next Sync.",
		},
		{
			name: "a member cannot jump the line", run: noJumping,
			rule: "Members share one line: one that frees a lease does not get ahead of another that waits.",
		},
		{
			name: "the smaller budget applies", run: budgetsDisagree,
			rule: "If members give different budgets, the smallest applies, with a warning.",
		},
		{
			name: "closing leaves leases charged", run: closing,
			rule: "Close withdraws the member's demand. Its leases still count against the budget, with a warning, until the same owner joins again and syncs.",
		},
		{
			name: "a member that has only joined holds nobody up", run: joinedOnly,
			rule: "A member that has joined and not yet synced holds nobody up.",
		},
		{
			name: "a release wakes a waiting member", run: releaseWakes,
			rule: "Changed receives when another member has changed something, so that Sync may answer differently.",
		},
		{
			name: "a job wakes the owner of a spare worker", run: jobWakes,
			rule: "Changed receives when another member has changed something, so that Sync may answer differently.",
		},
		{
			name: "misuse is refused", run: misuse,
			rule: "It refuses an owner that is not valid, or that has joined and not closed.",
		},
	} {
		all = append(all, conformance.Check{Name: test.name, Run: func(t *conformance.T) {
			t.Rule(test.rule)
			test.run(host{t: t, admitter: subject.Open(t.Test), limit: cmp.Or(subject.Timeout, time.Minute)})
		}})
	}
	return all
}
