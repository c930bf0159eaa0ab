package doctor

import (
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

func judgeBudget(s Setup, locations []locationFacts) (findings []Finding) {
	switch {
	case s.AutoBudget, s.Budget[profile.CPUs] > 0, s.Budget[profile.Memory] > 0:
	case len(s.Budget) == 0:
		return []Finding{pass(Budget, "there is no budget, so each profile is limited only by its max")}
	default:
		return []Finding{pass(Budget, "it has no cpus or memory to compare with the host's")}
	}
	for _, location := range locations {
		switch {
		case location.size != nil:
		case slices.ContainsFunc(location.profiles, profileFacts.answers):
			return []Finding{{Check: Budget, Verdict: Unknown, Detail: location.name + " does not report its size", Remedy: "compare admission.budget with its CPUs and memory"}}
		default:
			return skip(Backend, Budget)
		}
	}
	if len(locations) == 0 {
		return skip(Config, Budget)
	}
	var largest profile.Quantities
	together := profile.Quantities{}
	for _, p := range locations {
		largest = plan.Larger(largest, p.size)
		for name, amount := range p.size {
			together[name] += amount
		}
	}
	for _, name := range []string{profile.CPUs, profile.Memory} {
		format := func(of profile.Quantities) string { return profile.Quantities{name: of[name]}.String() }
		switch amount := s.Budget[name]; {
		case amount > together[name]:
			findings = append(findings, Finding{Check: Budget, Verdict: Fault, Detail: fmt.Sprintf("the budget has %s, but the host has only %s", format(s.Budget), format(together)),
				Remedy: "lower admission.budget." + name + ", or set the budget to auto; to overcommit, lower a profile's admission.cost"})
		case amount > largest[name]: // an engine's VM may live inside the Mac that another backend sees
			findings = append(findings, Finding{Check: Budget, Verdict: Warning, Detail: fmt.Sprintf("the budget has %s, but the largest backend has only %s", format(s.Budget), format(largest)),
				Remedy: "lower admission.budget." + name + ", unless the backends are separate machines"})
		}
	}
	budget := s.Budget
	specs := make([]profile.Spec, len(s.Profiles))
	if s.AutoBudget {
		budget = plan.AutoBudget(largest, budget)
	}
	for i, p := range s.Profiles {
		specs[i] = p.Spec()
	}
	if err := plan.Check(budget, specs); err != nil {
		findings = append(findings, FromError(Budget, Fault, err, "lower the profile's resources, or its admission settings")...)
	}
	if findings == nil {
		return []Finding{pass(Budget, "it fits the host's %s", largest)}
	}
	return findings
}
