package plan

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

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

// shortfall is how many more workers a pool wants, in order of urgency.
type shortfall struct {
	jobs    int // for waiting jobs
	trial   int // to prove a new revision; before hot, which would take back the room made for it
	hot     int // to keep warm, and for phantom demand
	stopped int // for the stopped tier
}

// Targets returns how many hot and stopped workers the pool should keep now.
func (p *Pool) Targets() (hot, stopped int) {
	if !p.Open() {
		return 0, 0
	}
	if rev := p.Rollout.Serving(); p.Disk == Roomy && (rev == nil || canPark(rev.Backend)) {
		stopped = p.Capacity.Stopped
	}
	if !p.Demand.Relabelling {
		hot = p.Capacity.Hot
	}
	return hot, stopped
}

func canPark(b backend.Backend) bool {
	_, ok := backend.As[backend.Parker](b)
	return ok
}

// workerCounts counts workers by what they can do for the pool.
type workerCounts struct {
	available, stopped, standby, settingUp int
	freeing                                int // leaving, and yet to free their lease
}

func (p *Pool) countWorkers() (t workerCounts) {
	for _, w := range p.Workers {
		switch {
		case w.available():
			t.available++
		case w.State == lifecycle.Preparing:
			t.standby++
		case w.State == lifecycle.Stopped:
			t.stopped++
		case w.leaving() && w.Charged:
			t.freeing++
		}
		if w.settingUp() {
			t.settingUp++
		}
	}
	return t
}

func (p *Pool) shortfall(c *clock) shortfall {
	demandKnown := p.Demand.Known || p.waiting(c) > 0
	if !p.Listed || p.Rollout.Serving() == nil || p.Mode == Terminating || !demandKnown {
		return shortfall{}
	}
	t := p.countWorkers()
	hot, stopped := p.Targets()
	s := shortfall{
		jobs:    max(0, p.realJobs(c)-t.available),
		stopped: max(0, stopped-t.stopped-t.standby),
	}
	if !p.Demand.Relabelling {
		s.hot = max(0, p.waiting(c)+hot-t.available) - s.jobs
	}

	startingCold := s.jobs+s.hot > t.stopped
	if p.wantsTrial(startingCold, c) {
		s.trial = 1
		s.hot = max(0, s.hot-1)
	}
	return s
}

// startLimit is how many workers may start at once. After a failure that is
// none for a while, and then one at a time until one works.
func (p *Pool) startLimit(c *clock) int {
	rev := p.Rollout.Serving()
	switch {
	case rev == nil || p.Disk == Low:
		return 0
	case p.Hold.Failures == 0 && rev.Retry.Failures == 0:
		return math.MaxInt
	case !c.reached(p.Hold.Until) || !c.reached(rev.Retry.Until) || p.awaitsDeadRunners(c):
		return 0
	case p.Hold.Failures > 0 && p.countWorkers().settingUp > 0:
		return 0
	case rev.Retry.Failures > 0 && p.isTrying(rev):
		return 0
	}
	return 1
}

// An urgency says which worker comes first when not all can start.
type urgency int

const (
	jobsFirst urgency = iota
	trialFirst
)

// within cuts a shortfall down to n workers, keeping the most urgent.
func (s shortfall) within(n int, u urgency) shortfall {
	parts := []*int{&s.jobs, &s.trial, &s.hot, &s.stopped}
	if u == trialFirst {
		parts = []*int{&s.trial, &s.jobs, &s.hot, &s.stopped}
	}
	for _, part := range parts {
		*part = min(*part, n)
		n -= *part
	}
	return s
}

// startWorkers spends the grant. A job takes a stopped worker if there is one, then
// one that was being prepared to be stopped, and then a cold one.
func (p *Pool) startWorkers(c *clock) []Action {
	short := p.shortfall(c)
	limit := min(p.grant.start, p.startLimit(c))
	if actions := p.wakeStopped(short.within(limit, jobsFirst)); len(actions) > 0 {
		return actions
	}
	if actions := p.promoteStandby(short); len(actions) > 0 {
		return actions
	}
	return p.createCold(short.within(limit, p.coldUrgency()))
}

// coldUrgency puts a trial first while the last good revision fails too.
// Starts then go one at a time, and jobs would take every one.
func (p *Pool) coldUrgency() urgency {
	if rev := p.Rollout.Serving(); rev != nil && rev.Retry.Failures > 0 {
		return trialFirst
	}
	return jobsFirst
}

func (p *Pool) wakeStopped(s shortfall) []Action {
	var actions []Action
	for _, w := range p.Workers {
		if len(actions) < s.jobs+s.hot && w.State == lifecycle.Stopped && p.canWake(w) {
			actions = append(actions, Action{Verb: wake, Worker: w})
		}
	}
	return actions
}

func (p *Pool) createCold(s shortfall) []Action {
	var actions []Action
	create := func(n int, rev *Revision, initial state) {
		for range n {
			w := &Worker{Revision: rev, Backend: rev.Backend, Tier: lifecycle.TierCold, state: initial}
			actions = append(actions, Action{Verb: Create, Worker: w})
		}
	}
	create(s.jobs+s.hot, p.Rollout.Serving(), state{})
	create(s.trial, p.Rollout.Current, state{})
	create(s.stopped, p.Rollout.Serving(), state{standby: true})
	return actions
}

// promoteStandby puts the workers that were meant to be parked to more urgent use.
// If a stopped one is ready and only lacks a lease, they give up theirs instead.
func (p *Pool) promoteStandby(s shortfall) []Action {
	t := p.countWorkers()
	toPromote := s.jobs + s.hot - t.stopped
	toDismiss := 0
	if p.grant.withheld {
		toDismiss = min(s.jobs, t.stopped) - t.freeing
	}
	var actions []Action
	for _, w := range p.Workers {
		switch {
		case w.State != lifecycle.Preparing || !w.standby:
		case toPromote > 0:
			toPromote--
			actions = append(actions, Action{Verb: promote, Worker: w})
		case toDismiss > 0:
			toDismiss--
			actions = append(actions, Action{Verb: dismiss, Worker: w, Cause: lifecycle.CauseGaveWay})
		}
	}
	return actions
}

func (p *Pool) canWake(w *Worker) bool {
	return (w.Revision == p.Rollout.Serving() || w.Revision == p.Rollout.Good) && w.costIsEnough()
}

// costIsEnough reports whether the cost in a worker's marks, at which a later process would adopt it, covers its revision's.
func (w *Worker) costIsEnough() bool { return covers(w.Cost, w.Revision.Cost) }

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
		i := slices.IndexFunc(claim.Leases, func(l admission.Leases) bool { return maps.Equal(l.Cost, w.Cost) })
		if i < 0 {
			i = len(claim.Leases)
			claim.Leases = append(claim.Leases, admission.Leases{Cost: w.Cost})
		}
		leases := &claim.Leases[i]
		switch {
		case p.Unreachable:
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

// spare returns the workers that hold a lease and that no job needs, in the
// order in which they give way: the least ready first, then the longest idle.
func (p *Pool) spare(c *clock) []*Worker {
	var standby, settingUp, idle []*Worker
	for _, w := range p.Workers {
		switch {
		case w.State == lifecycle.Idle:
			idle = append(idle, w)
		case w.available():
			settingUp = append(settingUp, w)
		case w.State == lifecycle.Preparing:
			standby = append(standby, w)
		}
	}
	slices.Reverse(settingUp)
	slices.SortStableFunc(idle, func(a, b *Worker) int { return a.Since.Compare(b.Since) })
	available := slices.Concat(settingUp, idle)
	return slices.Concat(standby, available[:max(0, len(available)-p.realJobs(c))])
}
