package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// An explanation is the output of pitcrew explain, and its JSON form.
type explanation struct {
	Time     time.Time         `json:"time"`
	Budget   []admission.Usage `json:"budget"`
	Pools    []poolExplanation `json:"pools"`
	Warnings []string          `json:"warnings,omitempty"`
}

type poolExplanation struct {
	Profile string `json:"profile"`
	Scope   string `json:"scope"`
	Waiting *int   `json:"waiting"`
	// Full reports that GitHub assigns the pool no more jobs, and so may hold some that Waiting does not count.
	Full      bool      `json:"full"`
	FullSince time.Time `json:"full_since,omitzero"`
	// HandedBack reports that the waiting jobs have been left in GitHub's queue.
	HandedBack bool `json:"handed_back,omitempty"`
	lifecycle.Health
	// The obstacle is that of the pool's jobs.
	obstacle
	// Warmth is nil unless warm workers alone are withheld.
	Warmth *warmObstacle `json:"warmth,omitempty"`

	Cost            profile.Quantities  `json:"cost"`
	Guarantee       admission.Guarantee `json:"guarantee,omitempty"`
	Reserved        int                 `json:"reserved,omitempty"`
	GuaranteeDetail string              `json:"guarantee_detail"`

	// summary says how many jobs wait, and onGitHub what a full pool leaves in GitHub's queue.
	summary, onGitHub string
}

type warmObstacle struct {
	Reason admission.Reason `json:"reason"`
	Detail string           `json:"detail"`
	obstacle
}

// An obstacle is what the next worker lacks, who has it, and what will free it.
type obstacle struct {
	Needs   profile.Quantities `json:"needs,omitempty"`
	Behind  string             `json:"behind,omitempty"`
	Holders []quantityHolder   `json:"holders,omitempty"`
	Until   string             `json:"until,omitempty"`
}

type quantityHolder struct {
	Quantity string `json:"quantity"`
	admission.Holder
}

// explain explains the pools of one profile, or of all if name is empty.
func explain(status lifecycle.Status, name string) explanation {
	e := explanation{Time: status.Time, Budget: status.Budget, Pools: []poolExplanation{}, Warnings: status.Warnings}
	for _, p := range status.Pools {
		if name == "" || strings.EqualFold(p.Profile, name) {
			pool := explainPool(p, status.Budget)
			pool.onGitHub = waiting.OnGitHub(p, status.Time)
			e.Pools = append(e.Pools, pool)
		}
	}
	return e
}

func explainPool(p lifecycle.PoolStatus, budget []admission.Usage) poolExplanation {
	promise, terms := waiting.Guarantee(p)
	e := poolExplanation{
		Profile: p.Profile, Scope: p.Scope, Waiting: p.Waiting, Health: p.Health, Cost: budgetedCost(p.Cost, budget),
		Guarantee: p.Guarantee, Reserved: p.Reserved, GuaranteeDetail: strings.TrimSuffix(promise+": "+terms, ": "),
		Full: p.Full(), FullSince: p.FullSince, HandedBack: p.HandedBack, summary: jobsWaiting(p),
	}
	e.Until = waiting.Until(p.Reason, p)
	switch reason := p.Withheld.Reason; {
	case reason == "":
	case reason == p.Reason:
		e.obstacle = obstacleOf(p, budget)
	case p.Condition == lifecycle.Ready: // it would be withheld if a job lacked a grant
		e.Warmth = &warmObstacle{reason, p.Withheld.Describe(nil), obstacleOf(p, budget)}
	}
	return e
}

// budgetedCost returns the part of a cost that the budget limits, or nil if that is unknown.
func budgetedCost(cost profile.Quantities, budget []admission.Usage) profile.Quantities {
	if budget == nil {
		return nil
	}
	part := profile.Quantities{}
	for _, u := range budget {
		if n := cost[u.Quantity]; n > 0 {
			part[u.Quantity] = n
		}
	}
	return part
}

func obstacleOf(p lifecycle.PoolStatus, budget []admission.Usage) obstacle {
	w := p.Withheld
	o := obstacle{Needs: w.Needs, Behind: w.Behind, Until: waiting.Until(w.Reason, p)}
	if w.Reason == admission.TooLarge {
		return o // no release would help
	}
	var absent []string
	for _, u := range budget {
		if w.Needs[u.Quantity] == 0 {
			continue
		}
		largestFirst := func(a, b admission.Holder) int { return cmp.Compare(b.Amount, a.Amount) }
		for _, h := range slices.SortedStableFunc(slices.Values(u.Holders), largestFirst) {
			o.Holders = append(o.Holders, quantityHolder{u.Quantity, h})
			if h.Absent && h.Owner != "" && !slices.Contains(absent, h.Owner) {
				absent = append(absent, h.Owner)
				o.Until += fmt.Sprintf("; owner %s keeps its share until it runs again, or until you run `pitcrew admission forget %[1]s`", h.Owner)
			}
		}
	}
	return o
}

// text formats an explanation for a terminal: a paragraph for each pool, then the budget.
func (e explanation) text(colour bool) string {
	var out strings.Builder
	field := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&out, "  %-11s%s\n", name, inert.Flat(text))
		}
	}
	describe := func(o obstacle, indent string) {
		if len(o.Needs) > 0 {
			field(indent+"needs", o.Needs.String()+" more")
		}
		for _, h := range o.Holders {
			field(indent+"held by", h.String())
		}
		field(indent+"until", o.Until)
	}
	for _, p := range e.Pools {
		fmt.Fprintf(&out, "%s at %s: %s\n", inert.Flat(p.Profile), inert.Flat(strings.TrimPrefix(p.Scope, "https://")), p.summary)
		fmt.Fprintf(&out, "  %-11s%s\n", "state", formatHealth(p.Health, p.Full, e.Time, colour))
		field("reason", string(p.Reason))
		describe(p.obstacle, "")
		if w := p.Warmth; w != nil {
			field("warm pool", fmt.Sprintf("no hot or stopped worker can be added: %s (%s)", w.Detail, w.Reason))
			describe(w.obstacle, "  ")
		}
		field("queue", p.onGitHub)
		field("cost", p.Cost.String())
		field("guarantee", p.GuaranteeDetail)
		out.WriteString("\n")
	}
	out.WriteString(budgetReport(e.Budget))
	for _, warning := range e.Warnings {
		fmt.Fprintln(&out, "warning:", inert.Flat(warning))
	}
	return out.String()
}

func (h quantityHolder) String() string {
	who := h.Profile
	switch {
	case h.Absent:
		who += " of owner " + h.Owner + ", which is stopped or stuck"
	case h.Owner != "":
		who += " of owner " + h.Owner + ", another process"
	}
	return fmt.Sprintf("%s: %s", who, profile.Quantities{h.Quantity: h.Amount})
}

func jobsWaiting(p lifecycle.PoolStatus) string {
	if p.Waiting == nil {
		return "the number of waiting jobs is unknown"
	}
	text := fmt.Sprintf("%d jobs are waiting", *p.Waiting)
	switch *p.Waiting {
	case 0:
		return "no assigned jobs are waiting"
	case 1:
		text = "1 job is waiting"
	}
	if waiting.IsLowerBound(p) {
		return "at least " + text
	}
	return text
}
