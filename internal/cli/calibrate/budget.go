package calibrate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// Budget is a finding about the host.
type Budget struct {
	// Current is empty if there is none, or if it is Auto.
	Current profile.Quantities `json:"current"`
	Auto    bool               `json:"auto"`
	// Host is nil if its size is unknown, or if some workers run elsewhere.
	Host profile.Quantities `json:"host"`
	// Busiest is the most that the Jobs running at one moment are charged, at the
	// sizes proposed. It leaves out a quantity that some job is not charged.
	Busiest profile.Quantities `json:"busiest"`
	Jobs    int                `json:"jobs"`
	// Proposed holds the quantities to change.
	Proposed profile.Quantities `json:"proposed"`
	Reason   string             `json:"reason"`
}

// hostBudget is what an automatic budget takes of a host: 90%.
func hostBudget(quantity string, host float64) float64 {
	return plan.AutoBudget(profile.Quantities{quantity: host}, nil)[quantity]
}

// host returns the size of the machine that all workers run on, or nil.
func (c Config) host() profile.Quantities {
	if slices.ContainsFunc(c.Profiles, func(p Profile) bool { return !p.Local }) {
		return nil
	}
	return c.Host
}

// proposedBudget is the budget that may be proposed for a quantity, or zero for none.
func (c Config) proposedBudget(quantity string) float64 {
	if c.Only != "" || c.AutoBudget || c.BudgetLocked != "" {
		return 0
	}
	return ruleFor(quantity, Profile{}).roundDown(hostBudget(quantity, c.host()[quantity]))
}

// budgetRoom is the most of a quantity that the budget has or can be given. It is zero if that is unknown.
func (c Config) budgetRoom(quantity string) (amount float64, limited bool) {
	if c.AutoBudget {
		return hostBudget(quantity, c.host()[quantity]), true
	}
	amount, limited = c.Budget[quantity]
	return max(amount, c.proposedBudget(quantity)), limited
}

// costEqualsLimit reports whether admission.cost only restates a limit. Any other is the operator's choice.
func costEqualsLimit(s profile.Spec, quantity string) bool {
	cost, written := s.Admission.Cost[quantity]
	return written && cost > 0 && cost == limitOf(s, quantity)
}

func resized(s profile.Spec, quantity string, limit float64) profile.Spec {
	if costEqualsLimit(s, quantity) {
		s.Admission.Cost = maps.Clone(s.Admission.Cost)
		s.Admission.Cost[quantity] = limit
	}
	if quantity == profile.CPUs {
		s.Resources.CPUs = limit
	} else {
		s.Resources.Memory = int64(limit)
	}
	return s
}

// fit reduces each increase until every profile can still start, and returns the
// specs as they would be. Finding n is about the profile at index chosen[n].
func (c Config) fit(findings []Finding, chosen []int) []profile.Spec {
	specs := make([]profile.Spec, len(c.Profiles))
	for i, p := range c.Profiles {
		specs[i] = p.Spec
	}
	for _, raises := range []bool{false, true} { // what is lowered makes room first
		for n, i := range chosen {
			for _, q := range quantities {
				out := findings[n].Of(q)
				if !out.changes() || raises != (*out.Proposed > orZero(out.Limit)) {
					continue
				}
				if cost, written := specs[i].Admission.Cost[q]; written && !costEqualsLimit(specs[i], q) {
					out.addReason("admission.cost stays at %v, because it is set separately from resources", profile.Quantities{q: cost})
				} else if room, limited := c.budgetRoom(q); raises && limited {
					out.atMost(largestFit(specs, i, ruleFor(q, c.Profiles[i]), room, *out.Proposed),
						"limited to what is known to fit in the budget, after all reservations")
				}
				if c.Profiles[i].Locked == "" {
					specs[i] = resized(specs[i], q, *out.Proposed)
				}
			}
		}
	}
	return specs
}

// largestFit returns the largest limit, up to the one wanted, that a profile can have. It is no less than the one it has.
func largestFit(specs []profile.Spec, i int, r rule, room, wanted float64) float64 {
	trial := slices.Clone(specs)
	limit := limitOf(specs[i], r.quantity)
	cuts := sort.Search(int(math.Ceil((wanted-limit)/r.step)), func(cuts int) bool {
		trial[i] = resized(specs[i], r.quantity, wanted-float64(cuts)*r.step)
		return plan.Check(profile.Quantities{r.quantity: room}, trial) == nil
	})
	return max(limit, wanted-float64(cuts)*r.step)
}

// budget proposes 90% of the host for a quantity whose budget is missing, too small or larger than the host.
func (c Config) budget(specs []profile.Spec, jobs map[string][]job) *Budget {
	b := &Budget{Current: c.Budget, Auto: c.AutoBudget, Host: c.host(), Busiest: busiest(specs, jobs), Proposed: profile.Quantities{}}
	for _, s := range specs {
		b.Jobs += len(jobs[s.Name])
	}
	switch {
	case c.AutoBudget:
		b.Reason = "it is automatic, and follows the host's size"
	case c.BudgetLocked != "":
		b.Reason = c.BudgetLocked
	case b.Host == nil:
		b.Reason = "history does not have the size of the machine that workers run on"
	case b.Jobs < MinJobs:
		b.Reason = "there are too few jobs"
	default:
		b.Reason = "it fits the host, and every profile can start under it"
		if len(c.Budget) > 0 && c.Budget[profile.CPUs]+c.Budget[profile.Memory] == 0 {
			b.Reason = "it does not count cpus or memory"
		}
		c.proposeBudgetChanges(b, specs)
	}
	return b
}

func (c Config) proposeBudgetChanges(b *Budget, specs []profile.Spec) {
	var reasons []string
	for _, q := range quantities {
		var reason string
		switch current, limited := c.Budget[q]; {
		case len(c.Budget) == 0:
			reason = "nothing limits " + q
		case limited && plan.Check(profile.Quantities{q: current}, specs) != nil:
			reason = "the proposed resources need more " + q
		case current > b.Host[q]:
			reason = "it has more " + q + " than the host"
		default:
			continue
		}
		if err := plan.Check(profile.Quantities{q: c.proposedBudget(q)}, specs); err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			reasons = append(reasons, reason+", but "+q+" is left as it is, because with a budget of 90% of the host, "+first)
		} else if c.proposedBudget(q) > 0 {
			b.Proposed[q] = c.proposedBudget(q)
			reasons = append(reasons, reason+", so the proposal is 90% of the host, rounded down")
		}
	}
	b.Reason = cmp.Or(strings.Join(reasons, "; "), b.Reason)
}

func busiest(specs []profile.Spec, jobs map[string][]job) profile.Quantities {
	most := profile.Quantities{}
	for _, q := range quantities {
		steps := map[int64]float64{}
		charged := true
		for _, s := range specs {
			cost, set := s.WithDefaults().Admission.Cost[q]
			for _, j := range jobs[s.Name] {
				charged = charged && set
				steps[j.started.UnixMicro()] += cost
				steps[j.ended.UnixMicro()] -= cost
			}
		}
		if !charged {
			continue
		}
		var sum float64
		for _, at := range slices.Sorted(maps.Keys(steps)) {
			sum += steps[at]
			most[q] = max(most[q], math.Round(sum*1000)/1000)
		}
	}
	return most
}
