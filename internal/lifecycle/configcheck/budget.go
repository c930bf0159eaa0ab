package configcheck

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// specs returns each profile's spec once, as it was written.
func (c Config) specs() []profile.Spec {
	var specs []profile.Spec
	seen := map[string]bool{}
	for _, pool := range c.Pools {
		if pool.Profile == nil {
			continue
		}
		if spec := pool.Profile.Spec(); !seen[spec.Name] {
			seen[spec.Name] = true
			specs = append(specs, spec)
		}
	}
	return specs
}

// knownBudget is the budget as far as the config tells. What is automatic is as large as can be.
func (c Config) knownBudget() profile.Quantities {
	budget := profile.Quantities{}
	if c.AutoBudget {
		budget[profile.CPUs] = 1 << 50
		budget[profile.Memory] = 1 << 50
	}
	maps.Copy(budget, c.Budget)
	return budget
}

func (c Config) budgetFaults() (faults []error) {
	if err := c.Budget.Validate(); err != nil {
		return []error{fmt.Errorf("admission.budget is not usable: %w", err)}
	}
	sized := func(p Pool) bool { _, ok := backend.As[backend.Sizer](p.Backend); return ok }
	if c.AutoBudget && len(c.Pools) > 0 && !slices.ContainsFunc(c.Pools, sized) {
		faults = append(faults, errors.New("admission.budget cannot be automatic, because no backend knows the host's size: set its cpus and memory"))
	}
	return append(faults, plan.Check(c.knownBudget(), c.specs()))
}

// budgetWarnings names the settings that the budget leaves without effect.
func (c Config) budgetWarnings() (warnings []string) {
	budget := c.knownBudget()
	for _, spec := range c.specs() {
		claim := spec.Admission
		if len(budget) == 0 && (len(claim.Cost) > 0 || claim.Reserved > 0 || claim.Weight > 1) {
			warnings = append(warnings, fmt.Sprintf("profile %s has admission settings, which do nothing without admission.budget", spec.Name))
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(claim.Cost)) {
			if _, limited := budget[name]; !limited {
				warnings = append(warnings, fmt.Sprintf("profile %s costs %s, which the budget does not limit", spec.Name, name))
			}
		}
		if claim.Borrowable && claim.Reserved == 0 {
			warnings = append(warnings, fmt.Sprintf("profile %s is borrowable, but has no reservation to lend: set admission.reserved", spec.Name))
		}
	}
	return warnings
}
