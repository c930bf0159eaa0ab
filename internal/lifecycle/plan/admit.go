package plan

import (
	"maps"
	"math"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

// Policy is the claim of the pool's profile on the host. A pool that takes no jobs reserves nothing.
func (p *Pool) Policy() admission.Policy {
	policy := admission.Policy{Profile: p.Spec.Name, Cost: p.Cost(), Max: p.Capacity.Max, Weight: p.Spec.Admission.Weight}
	if p.Open() {
		policy.Reserved = p.Spec.Admission.Reserved
		policy.Borrowable = p.Spec.Admission.Borrowable
	}
	return policy
}

// Merge makes one policy for each profile out of its pools', at the largest of
// their costs, and returns those costs by profile. It overwrites policies.
func Merge(policies []admission.Policy) ([]admission.Policy, map[string]profile.Quantities) {
	merged := policies[:0]
	costs := make(map[string]profile.Quantities, len(policies))
	for _, policy := range policies {
		cost, seen := costs[policy.Profile]
		if !seen {
			merged = append(merged, policy)
			cost = policy.Cost
		}
		costs[policy.Profile] = Larger(cost, policy.Cost)
	}
	for i, policy := range merged {
		merged[i].Cost = costs[policy.Profile]
	}
	return merged, costs
}

// Stirs reports whether a grant gives a pool something to do or to tell, after the last one.
func Stirs(g, last admission.Grant) bool {
	return g.Start > 0 || g.Retire > 0 || g.Advertise != last.Advertise || g.Withheld.Reason != last.Withheld.Reason
}

// AutoBudget is the budget for a host of that size, but for the amounts that the operator has named.
func AutoBudget(host, named profile.Quantities) profile.Quantities {
	// A tenth is left for the engine, the manager and the system.
	const mib = 1 << 20
	budget := profile.Quantities{
		profile.CPUs:   math.Round(host[profile.CPUs]*900) / 1000,
		profile.Memory: math.Floor(host[profile.Memory]*0.9/mib) * mib,
	}
	maps.Copy(budget, named)
	return budget
}

// Check says which profiles could never start under a budget.
func Check(budget profile.Quantities, specs []profile.Spec) error {
	policies := make([]admission.Policy, len(specs))
	for i, s := range specs {
		claim := s.WithDefaults().Admission
		policies[i] = admission.Policy{Profile: s.Name, Cost: claim.Cost, Reserved: claim.Reserved, Borrowable: claim.Borrowable}
	}
	return admission.Check(budget, policies)
}
