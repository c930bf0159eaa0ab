package plan

import (
	"maps"
	"math"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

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
