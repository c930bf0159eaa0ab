package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// ledger is what every member of a host last said, with what it was then granted.
type ledger struct {
	Version int `json:"version"`
	// Members are in order of owner.
	Members []*entry `json:"members"`

	scratch scratch
}

type entry struct {
	Owner string `json:"owner"`
	State
	// Turns says when each of Pools was last granted a worker, on a clock that counts grants.
	Turns []uint64 `json:"turns,omitempty"`

	presence presence
	// past keeps turns for the pools that SyncActive leaves out. Turns has the later ones of those in Pools.
	past pastTurns
}

type presence int

const (
	present presence = iota
	stuck            // its process lives and does not answer; its reservations stand
	gone             // only its leases count
)

// entry returns an owner's entry, adding it if need be.
func (l *ledger) entry(owner string) *entry {
	i, found := slices.BinarySearchFunc(l.Members, owner, func(e *entry, owner string) int { return strings.Compare(e.Owner, owner) })
	if !found {
		l.Members = slices.Insert(l.Members, i, &entry{Owner: owner})
	}
	return l.Members[i]
}

func (l *ledger) has(owner string) bool {
	return slices.ContainsFunc(l.Members, func(e *entry) bool { return e.Owner == owner })
}

// leave withdraws an owner's demand, and reports whether it has left leases behind.
func (l *ledger) leave(owner string) bool {
	e := l.entry(owner)
	e.replace(State{Pools: slices.DeleteFunc(withoutDemand(e.State).Pools, func(p Pool) bool { return p.workers() == 0 })})
	e.presence = gone
	if len(e.Pools) == 0 {
		l.forget(owner)
	}
	return len(e.Pools) > 0
}

func (l *ledger) forget(owner string) {
	l.Members = slices.DeleteFunc(l.Members, func(e *entry) bool { return e.Owner == owner })
}

func withoutDemand(s State) State {
	s.Pools = slices.Clone(s.Pools)
	for i := range s.Pools {
		s.Pools[i].Jobs = 0
		s.Pools[i].Warm = 0
	}
	return s
}

func (p Pool) workers() (n int) {
	for _, l := range p.Leases {
		n += l.Working + l.Spare + l.Leaving
	}
	return n
}

// replace sets a member's state. Each pool keeps its turn, and those that s lacks are forgotten.
func (e *entry) replace(s State) {
	e.replaceActive(s)
	e.past = pastTurns{}
}

// replaceActive is like replace, but the pools that s lacks keep their turns too.
func (e *entry) replaceActive(s State) {
	same := func(a, b Pool) bool { return a.id() == b.id() }
	if !slices.EqualFunc(e.Pools, s.Pools, same) {
		for i, p := range e.Pools {
			e.past.note(p.id(), e.Turns[i])
		}
		e.Turns = make([]uint64, len(s.Pools))
		for i, p := range s.Pools {
			e.Turns[i] = e.past.ofPool[p.id()]
		}
	}
	e.State = s
}

// sync takes a member's whole state, and decides for it.
func (l *ledger) sync(owner string, s State) Decision {
	me := l.entry(owner)
	me.replace(s)
	return l.decide(me)
}

// decide is the planner: it decides for one member, and charges it what it is
// granted. The others' starts are planned too, so that it cannot jump the line,
// but are granted only when they ask.
func (l *ledger) decide(me *entry) Decision {
	me.presence = present

	var clock uint64
	for _, e := range l.Members {
		clock = max(clock, e.past.latest)
		for _, turn := range e.Turns {
			clock = max(clock, turn)
		}
	}
	budget, warnings := l.budget(me)
	h, pools := newHost(budget, l.Members, clock, &l.scratch)
	h.plan()

	mine := pools[slices.Index(l.Members, me)]
	decision := Decision{Grants: make([]Grant, len(mine)), Budget: h.usage(me.Owner), Warnings: append(warnings, l.absences()...)}
	for i := range mine {
		d := &mine[i]
		d.grant.Guarantee = h.guarantee(d.of)
		if d.grant.Start < d.asked {
			d.grant.Withheld = d.of.withheld
		}
		decision.Grants[i] = d.grant
	}
	me.charge(mine)
	return decision
}

// charge turns what a member has been granted from demand into leases.
func (e *entry) charge(pools []demand) {
	if !slices.ContainsFunc(pools, func(d demand) bool { return d.grant.Start > 0 }) {
		return
	}
	e.Pools = slices.Clone(e.Pools)
	e.Turns = slices.Clone(e.Turns)
	for i, d := range pools {
		if d.grant.Start > 0 {
			p := &e.Pools[i]
			warm := d.grant.Start - d.startedJobs
			p.Jobs -= d.startedJobs
			p.Warm -= warm
			e.Turns[i] = d.turn
			p.Leases = append(slices.Clip(p.Leases), Leases{Cost: d.of.Cost, Working: d.startedJobs, Spare: warm})
		}
	}
}

// budget is the smallest amount of each quantity that any running member
// names, so that a budget can be changed one process at a time.
func (l *ledger) budget(me *entry) (budget profile.Quantities, warnings []string) {
	budget = profile.Quantities{}
	for _, e := range l.Members {
		if e.presence == gone {
			continue
		}
		for _, quantities := range [...]profile.Quantities{e.Budget, e.Limits} {
			for name, amount := range quantities {
				if have, named := budget[name]; !named || amount < have {
					budget[name] = amount
				}
			}
		}
		if len(e.Policies) > 0 && !maps.Equal(e.Budget, me.Budget) {
			warnings = append(warnings, fmt.Sprintf("owner %s has a different budget (%s) from this manager's (%s), so the smaller of each quantity applies",
				e.Owner, describeBudget(e.Budget), describeBudget(me.Budget)))
		}
	}
	return budget, warnings
}

func describeBudget(budget profile.Quantities) string {
	if len(budget) == 0 {
		return "none"
	}
	return budget.String()
}

// absences names the leases that stay charged with nobody to release them.
func (l *ledger) absences() (warnings []string) {
	for _, e := range l.Members {
		if e.presence == present {
			continue
		}
		var held []string
		for _, p := range e.Pools {
			if n := p.workers(); n > 0 {
				held = append(held, fmt.Sprintf("%d of %s", n, p.Profile))
			}
		}
		switch list := strings.Join(held, ", "); {
		case list == "":
		case e.presence == stuck:
			warnings = append(warnings, fmt.Sprintf("owner %s is not answering, and its workers (%s) still count against the budget: resume or restart it", e.Owner, list))
		default:
			warnings = append(warnings, fmt.Sprintf(
				"owner %s is not running, and its workers (%s) still count against the budget: start it again, or once they are gone run `pitcrew admission forget %[1]s`", e.Owner, list))
		}
	}
	return warnings
}
