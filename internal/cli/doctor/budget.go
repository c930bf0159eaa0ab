package doctor

import (
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

func judgeBudget(s Setup, places []placeFacts) (findings []Finding) {
	switch {
	case s.AutoBudget, s.Budget[profile.CPUs] > 0, s.Budget[profile.Memory] > 0:
	case len(s.Budget) == 0:
		return []Finding{pass(Budget, "there is none, so each profile is held to its max alone")}
	default:
		return []Finding{pass(Budget, "it names no cpus or memory to set against the host's")}
	}
	for _, place := range places {
		switch {
		case place.size != nil:
		case slices.ContainsFunc(place.profiles, profileFacts.answers):
			return []Finding{{Check: Budget, Verdict: Unknown, Detail: place.name + " does not tell its size", Remedy: "compare admission.budget with its CPUs and memory"}}
		default:
			return skip(Backend, Budget)
		}
	}
	if len(places) == 0 {
		return skip(Config, Budget)
	}
	var largest profile.Quantities
	together := profile.Quantities{}
	for _, p := range places {
		largest = plan.Larger(largest, p.size)
		for name, amount := range p.size {
			together[name] += amount
		}
	}
	for _, name := range []string{profile.CPUs, profile.Memory} {
		say := func(of profile.Quantities) string { return profile.Quantities{name: of[name]}.String() }
		switch amount := s.Budget[name]; {
		case amount > together[name]:
			findings = append(findings, Finding{Check: Budget, Verdict: Fault, Detail: fmt.Sprintf("the budget has %s, and the host %s", say(s.Budget), say(together)),
				Remedy: "lower admission.budget." + name + ", or set the budget to auto; to overcommit, lower a profile's admission.cost"})
		case amount > largest[name]: // an engine's VM may live inside the Mac that another backend sees
			findings = append(findings, Finding{Check: Budget, Verdict: Warning, Detail: fmt.Sprintf("the budget has %s, and the largest backend %s", say(s.Budget), say(largest)),
				Remedy: "lower admission.budget." + name + ", unless the backends are separate machines"})
		}
	}
	budget, specs := s.Budget, make([]profile.Spec, len(s.Profiles))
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
