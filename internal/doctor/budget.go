package doctor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

// autoShare is the part of the host that an automatic budget takes.
const autoShare = 0.9

// larger returns the more of each amount, or nil if both are nil.
func larger(a, b profile.Quantities) profile.Quantities {
	if b == nil {
		return a
	}
	both := maps.Clone(b)
	for name, amount := range a {
		both[name] = max(both[name], amount)
	}
	return both
}

func judgeBudget(s Setup, places []placeFacts) (findings []Finding) {
	switch {
	case s.AutoBudget, s.Budget[profile.CPUs] > 0, s.Budget[profile.Memory] > 0:
	case len(s.Budget) == 0:
		return []Finding{pass(Budget, "there is none, so each profile is held to its max alone")}
	default:
		return []Finding{pass(Budget, "it names no cpus or memory to set against the host's")}
	}
	if len(places) == 0 || slices.ContainsFunc(places, func(p placeFacts) bool { return p.size == nil }) {
		return skip(Backend, Budget)
	}
	var largest profile.Quantities
	together := profile.Quantities{}
	for _, p := range places {
		largest = larger(largest, p.size)
		for name, amount := range p.size {
			together[name] += amount
		}
	}
	budget := profile.Quantities{}
	for _, name := range []string{profile.CPUs, profile.Memory} {
		say := func(of profile.Quantities) string { return profile.Quantities{name: of[name]}.String() }
		switch amount := s.Budget[name]; {
		case amount > together[name]:
			findings = append(findings, Finding{Check: Budget, Verdict: Fault, Detail: fmt.Sprintf("the budget has %s, and the host %s", say(s.Budget), say(together)),
				Remedy: "lower admission.budget." + name + ", or set the budget to auto; to overcommit, lower a profile's admission.cost"})
		case amount > largest[name]: // an engine's VM may live inside the Mac that another backend sees
			findings = append(findings, Finding{Check: Budget, Verdict: Warning, Detail: fmt.Sprintf("the budget has %s, and the largest backend %s", say(s.Budget), say(largest)),
				Remedy: "lower admission.budget." + name + ", unless the backends are separate machines"})
		case s.AutoBudget:
			budget[name] = largest[name] * autoShare
		}
	}
	maps.Copy(budget, s.Budget)
	if err := admission.Check(budget, policies(s.Profiles)); err != nil {
		findings = append(findings, FromError(Budget, Fault, err, "lower the profile's resources, or its admission settings")...)
	}
	if findings == nil {
		return []Finding{pass(Budget, "it fits the host's %s", largest)}
	}
	return findings
}

func policies(profiles []Profile) (all []admission.Policy) {
	for _, p := range profiles {
		spec := p.Spec().WithDefaults()
		all = append(all, admission.Policy{Profile: spec.Name, Cost: spec.Admission.Cost, Reserved: spec.Admission.Reserved, Borrowable: spec.Admission.Borrowable})
	}
	return all
}
