package plan

import (
	"slices"
	"time"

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

// NeedsReplan reports whether a grant gives a pool something to do or to tell, after the last one.
func NeedsReplan(g, last admission.Grant) bool {
	return g.Start > 0 || g.Retire > 0 || g.Advertise != last.Advertise || g.Withheld.Reason != last.Withheld.Reason
}

// Claim is the pool's demand and leases, as admission wants them. It also reports
// whether one of the workers is for a trial, as a refusal then calls for action.
func (p *Pool) Claim(now time.Time) (claim admission.Pool, trial bool) {
	c := &clock{now: now}
	s := p.shortfall(c).within(p.startLimit(c), jobsFirst)
	claim = admission.Pool{Jobs: s.jobs, Warm: s.hot + s.trial + s.stopped}

	spare := p.spare(c)
	isSpare := make(map[*Worker]bool, len(spare))
	for _, w := range spare {
		isSpare[w] = true
	}
	for _, w := range p.Workers {
		if !w.Charged {
			continue
		}
		i := slices.IndexFunc(claim.Leases, func(l admission.Leases) bool { return sameCost(l.Cost, w.Cost) })
		if i < 0 {
			i = len(claim.Leases)
			claim.Leases = append(claim.Leases, admission.Leases{Cost: w.Cost})
		}
		leases := &claim.Leases[i]
		switch {
		case p.NoCredential:
			leases.Working++
		case w.leaving():
			leases.Leaving++
		case isSpare[w]:
			leases.Spare++
		default:
			leases.Working++
		}
	}
	return claim, s.trial > 0
}

// grant is admission's latest answer. It lasts for one round of planning.
type grant struct {
	start, retire int
	cost          profile.Quantities
	withheld      bool // some of what the pool asked for was withheld
}

// Grant takes in admission's answer, in which each start is charged cost.
func (p *Pool) Grant(g admission.Grant, cost profile.Quantities) {
	p.allowed = g.Advertise
	p.grant = grant{start: g.Start, retire: g.Retire, cost: cost, withheld: g.Withheld.Reason != ""}
	if !covers(cost, p.Cost()) {
		p.grant.start = 0
	}
}

// EndGrant gives up what planning has not used of the last grant.
func (p *Pool) EndGrant() { p.grant = grant{} }

func (p *Pool) charge(w *Worker, now time.Time) {
	w.Leased = now
	p.grant.start--
	w.Charged = true
	w.Cost = p.grant.cost
	w.failuresAtStart = w.Revision.totalFailures
}
