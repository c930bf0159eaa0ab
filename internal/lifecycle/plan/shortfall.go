package plan

import "github.com/pitcrew/pitcrew/backend"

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

func (p *Pool) shortfall(c *clock) shortfall {
	demandKnown := p.Demand.Known || p.waiting(c) > 0
	if !p.Listed || p.Rollout.Serving() == nil || p.Mode == Terminating || !demandKnown {
		return shortfall{}
	}
	t := p.countWorkers()
	hot, stopped := p.Targets()
	if p.Demand.backlog.unknown && p.HandedBack() {
		hot = max(0, hot-1) // the job may not exist, and a hot worker can find that out
	}
	s := shortfall{
		jobs:    max(0, p.realJobs(c)-t.available),
		stopped: max(0, stopped-t.stopped-t.toPark),
	}
	if !p.Demand.Relabelling {
		s.hot = max(0, p.waiting(c)+hot-t.available) - s.jobs
	}

	startingCold := s.jobs+s.hot > t.stopped
	if s.jobs == 0 && p.onTrial() {
		// A hot worker would try the revision, but may be withheld for good. Ask for it as a trial, for which an old one gives way.
		startingCold = false
	}
	if p.wantsTrial(startingCold, c) {
		s.trial = 1
		s.hot = max(0, s.hot-1)
	}
	return s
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
