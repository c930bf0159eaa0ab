package admission_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/profile"
)

// books restates the rules of docs/explanation/admission.md over what the managers have
// said. It shares no code with the planner, and makes no plan of its own.
type books struct {
	budget   profile.Quantities
	accounts []*account
}

// account is one profile, with its manager's last decision.
type account struct {
	admission.Policy
	of                               *manager
	away                             bool
	jobs, warm                       int
	working, spare, leaving          int
	busy, idle, going                profile.Quantities
	started, startedJobs, retirement int
	reason                           admission.Reason
	guarantee                        admission.Guarantee
}

func (w *world) books() books {
	b := books{budget: profile.Quantities{}}
	for _, m := range w.managers {
		for q, amount := range m.told.Budget {
			if m.members != nil {
				b.budget[q] = min(amount, cmp.Or(b.budget[q], amount))
			}
		}
		for _, policy := range m.told.Policies {
			b.accounts = append(b.accounts, newAccount(m, policy))
		}
	}
	return b
}

func newAccount(m *manager, policy admission.Policy) *account {
	a := &account{Policy: policy, of: m, away: m.members == nil, busy: profile.Quantities{}, idle: profile.Quantities{}, going: profile.Quantities{}}
	if a.away {
		a.Reserved = 0
	}
	for i, p := range m.told.Pools {
		if p.Profile != a.Profile {
			continue
		}
		for _, l := range p.Leases {
			if a.away {
				l.Working, l.Spare, l.Leaving = l.Working+l.Spare+l.Leaving, 0, 0
			}
			a.working, a.spare, a.leaving = a.working+l.Working, a.spare+l.Spare, a.leaving+l.Leaving
			for q, cost := range l.Cost {
				a.busy[q] += cost * float64(l.Working)
				a.idle[q] += cost * float64(l.Spare)
				a.going[q] += cost * float64(l.Leaving)
			}
		}
		if g := m.decision.Grants[i]; !a.away {
			a.jobs, a.warm = a.jobs+p.Jobs, a.warm+p.Warm
			a.started, a.startedJobs, a.retirement = a.started+g.Start, a.startedJobs+min(g.Start, p.Jobs), a.retirement+g.Retire
			a.reason, a.guarantee = cmp.Or(a.reason, g.Withheld.Reason), g.Guarantee
		}
	}
	return a
}

func (a *account) held(q string) float64    { return a.busy[q] + a.idle[q] + a.going[q] }
func (a *account) reserve(q string) float64 { return a.Cost[q] * float64(a.Reserved) }
func (a *account) workers() int             { return a.working + a.spare + a.leaving }
func (a *account) waits() bool              { return a.jobs > 0 && a.working < a.Max }
func (a *account) inReservation() bool      { return a.working < a.Reserved }

func (a *account) firm(q string) float64 {
	if a.Borrowable {
		return 0
	}
	return a.reserve(q)
}

func (b books) sum(amount func(*account) float64) (sum float64) {
	for _, a := range b.accounts {
		sum += amount(a)
	}
	return sum
}

func (b books) anyone(is func(*account) bool) bool { return slices.ContainsFunc(b.accounts, is) }

func (b books) anyQuantity(is func(q string) bool) bool {
	for q := range b.budget {
		if is(q) {
			return true
		}
	}
	return false
}

func (b books) share(a *account) (share float64) {
	for q, total := range b.budget {
		share = max(share, a.held(q)/total)
	}
	return share / float64(max(1, a.Weight))
}

// fits reports whether one more worker fits beside what each account is taken to use.
func (b books) fits(a *account, uses func(o *account, q string) float64) bool {
	return !b.anyQuantity(func(q string) bool {
		return a.Cost[q] > 0 && a.Cost[q]+b.sum(func(o *account) float64 { return uses(o, q) }) > b.budget[q]
	})
}

// fitsBeside is fits, where others use their firm reservations at least.
func (b books) fitsBeside(a *account, uses func(o *account, q string) float64) bool {
	return b.fits(a, func(o *account, q string) float64 {
		if o == a {
			return uses(o, q)
		}
		return max(uses(o, q), o.firm(q))
	})
}

// setsAside is rule 4.
func (b books) setsAside(a *account) bool {
	if a.inReservation() {
		return a.waits() && b.fits(a, func(*account, string) float64 { return 0 })
	}
	return a.waits() && b.fitsBeside(a, func(o *account, q string) float64 {
		switch {
		case o == a:
			return 0
		case o.away:
			return o.held(q)
		}
		return min(o.reserve(q), o.held(q)+o.Cost[q]*float64(o.jobs))
	})
}

// judgeDecision checks the decision that a manager has just been given.
func (b books) judgeDecision(m *manager) error {
	var faults []error
	for i, p := range m.told.Pools {
		g, spare := m.decision.Grants[i], 0
		for _, l := range p.Leases {
			spare += l.Spare
		}
		if g.Start > p.Jobs+p.Warm || g.Retire > spare || g.Advertise < 1 || g.Start < p.Jobs+p.Warm != (g.Withheld.Reason != "") {
			faults = append(faults, fmt.Errorf("%+v does not answer %+v", g, p))
		}
	}
	for _, a := range b.accounts {
		if a.of == m {
			faults = append(faults, b.judgeStarts(a), b.judgeRetirement(a))
		}
	}
	return errors.Join(faults...)
}

func (b books) judgeStarts(a *account) error {
	if a.started == 0 {
		return nil
	}
	if a.workers()+a.started > a.Max {
		return fmt.Errorf("%s goes over its max", a.Profile)
	}
	for q, total := range b.budget {
		after := func(o *account) float64 { return o.held(q) + o.Cost[q]*float64(o.started) }
		unreserved := total - b.sum(func(o *account) float64 { return max(after(o), o.firm(q)) })
		switch {
		case a.Cost[q] == 0:
		case b.sum(after) > total:
			return fmt.Errorf("%s goes over the budget of %s", a.Profile, q)
		case after(a) <= a.firm(q):
		case unreserved < 0:
			return fmt.Errorf("%s takes %s that is firmly reserved", a.Profile, q)
		case b.anyone(func(o *account) bool { return b.overtakes(a, o) && o.Cost[q] > unreserved }):
			return fmt.Errorf("%s takes %s that a job ahead of it needs", a.Profile, q)
		}
	}
	return nil
}

// overtakes reports whether a's last start ranks, by rules 1 to 3, behind a job that o still has waiting.
func (b books) overtakes(a, o *account) bool {
	switch {
	case o == a || o.started > 0 || !b.setsAside(o) || o.Reserved > 0 && !o.Borrowable:
		return false
	case a.started > a.startedJobs:
		return true
	case a.working+a.started <= a.Reserved:
		return false
	}
	return o.inReservation() || b.share(o) < b.share(a)
}

// judgeRetirement is rules 5 and 7.
func (b books) judgeRetirement(a *account) error {
	over := func(least func(*account, string) float64) bool {
		return b.anyQuantity(func(q string) bool {
			return b.sum(func(o *account) float64 { return max(o.busy[q]+o.idle[q], least(o, q)) }) > b.budget[q]
		})
	}
	if a.retirement == 0 || a.working+a.spare > a.Max || over(func(*account, string) float64 { return 0 }) {
		return nil
	}
	if a.jobs == 0 && !b.anyQuantity(func(q string) bool { return a.busy[q]+a.idle[q] > a.firm(q) }) {
		return fmt.Errorf("%s loses a worker in its firm reservation", a.Profile)
	}
	helped := func(o *account) bool {
		return o.waits() && (o.of != a.of || o.reason == admission.MakingRoom) &&
			b.fitsBeside(o, func(o *account, q string) float64 { return o.busy[q] })
	}
	if !over((*account).firm) && !b.anyone(helped) {
		return fmt.Errorf("%s loses a worker, and no job fits for it", a.Profile)
	}
	return nil
}

// judgeRest checks a host on which every manager has done all that it was told.
func (b books) judgeRest() error {
	var faults []error
	for _, a := range b.accounts {
		if a.away {
			continue
		}
		faults = append(faults, b.judgeWait(a), b.judgeUsage(a.of.decision.Budget))
		if want := b.guarantee(a); a.guarantee != want {
			faults = append(faults, fmt.Errorf("%s is promised %s, and has %s", a.Profile, a.guarantee, want))
		}
		if !b.reasonHolds(a) {
			faults = append(faults, fmt.Errorf("%s is wrongly told %s", a.Profile, a.reason))
		}
	}
	return errors.Join(faults...)
}

// judgeWait finds what is withheld and could start without delaying anyone ahead of it.
func (b books) judgeWait(a *account) error {
	if a.warm > 0 && a.workers() < a.Max && !b.anyone((*account).waits) && b.fitsBeside(a, (*account).held) {
		return fmt.Errorf("%s could be kept warm", a.Profile)
	}
	if !a.waits() || b.anyone(func(o *account) bool { return o.leaving > 0 }) {
		return nil
	}
	ahead := func(o *account) int {
		switch {
		case o == a || !b.setsAside(o):
		case o.inReservation():
			return min(o.jobs, o.Reserved-o.working)
		case !a.inReservation() && b.share(o) <= b.share(a):
			return 1
		}
		return 0
	}
	if b.fitsBeside(a, func(o *account, q string) float64 {
		if o != a && o.firm(q) > 0 {
			return max(o.busy[q], o.firm(q)) + o.Cost[q]*float64(ahead(o))
		}
		return o.busy[q] + o.Cost[q]*float64(ahead(o))
	}) {
		return fmt.Errorf("%s could start, or have room made for it", a.Profile)
	}
	return nil
}

func (b books) reasonHolds(a *account) bool {
	switch a.reason {
	case admission.AtMax:
		return a.workers()+a.jobs >= a.Max
	case admission.MakingRoom:
		return a.working+a.spare < a.Max && b.anyone(func(o *account) bool { return o.leaving > 0 }) &&
			b.fits(a, func(o *account, q string) float64 { return o.busy[q] + o.idle[q] })
	case admission.NextInLine:
		return b.setsAside(a) && !b.fits(a, (*account).held)
	case admission.Queued:
		return b.setsAside(a) && b.anyone(func(o *account) bool { return o != a && o.waits() })
	case admission.Reserved:
		return b.fits(a, (*account).held) && !b.fitsBeside(a, (*account).held)
	case admission.NoSpare:
		return !b.setsAside(a)
	case admission.OverBudget:
		return b.anyQuantity(func(q string) bool { return b.sum(func(o *account) float64 { return o.held(q) }) > b.budget[q] })
	case admission.TooLarge:
		return !b.fitsBeside(a, func(*account, string) float64 { return 0 })
	}
	return a.reason == ""
}

func (b books) guarantee(a *account) admission.Guarantee {
	others := func(o *account, q string) float64 {
		switch {
		case o == a:
			return 0
		case o.away:
			return o.held(q)
		}
		return o.reserve(q)
	}
	honoured := a.Reserved > 0 && b.fits(a, func(o *account, q string) float64 {
		if o == a {
			return a.reserve(q) - a.Cost[q]
		}
		return others(o, q)
	})
	switch {
	case !b.anyQuantity(func(q string) bool { return a.Cost[q] > 0 }):
		return admission.IsolationOnly
	case honoured && a.Borrowable:
		return admission.NextFreed
	case honoured:
		return admission.StartAtOnce
	case b.fits(a, others):
		return admission.FairShare
	}
	return admission.SpareOnly
}

func (b books) judgeUsage(usage []admission.Usage) error {
	for _, u := range usage {
		q, holders := u.Quantity, 0.0
		for _, holder := range u.Holders {
			holders += holder.Amount
		}
		if u.Total != b.budget[q] || u.Held != holders || u.Held != b.sum(func(o *account) float64 { return o.held(q) }) ||
			u.Reserved != b.sum(func(o *account) float64 { return max(0, o.firm(q)-o.held(q)) }) ||
			u.SetAside+u.Free != math.Max(0, u.Total-u.Held-u.Reserved) || min(u.SetAside, u.Free, u.Lent) < 0 || u.Lent > u.Held ||
			u.SetAside > 0 && !b.anyone((*account).waits) {
			return fmt.Errorf("usage does not add up: %+v", u)
		}
	}
	return nil
}
