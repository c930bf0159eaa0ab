package replay

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
)

const (
	scaleSetID = 1
	// queueLife is how long GitHub keeps a job that no runner has taken.
	queueLife = 24 * time.Hour
	// assignmentLife is how long it leaves such a job with a scale set, before it places the job again.
	assignmentLife = 5 * time.Minute
	// newsLag puts GitHub's messages just behind what the host sees for itself.
	newsLag = time.Millisecond
)

// scaleSet is GitHub's side of a pool. It assigns the oldest queued jobs up to
// the advertised capacity, and gives the oldest assigned one to the longest idle runner.
type scaleSet struct {
	pool     *pool
	capacity int
	queued   []*job       // oldest first; it may hold some that are over
	waiting  []assignment // oldest job first
	running  int
	idle     []*machine

	news    []github.JobEvent
	telling bool // a report is on its way
}

type assignment struct {
	*job
	at time.Time
}

func (s *scaleSet) queue(j *job) {
	if j.ending == unstarted {
		s.pool.host.at(j.withdrawn, func() {
			if s.takeBack(j) || !j.over {
				s.settle(j)
				s.fill()
			}
		})
	}
	s.queued = append(s.queued, j)
	s.fill()
}

func (s *scaleSet) advertise(capacity int) {
	s.capacity = capacity
	s.fill()
}

func (s *scaleSet) fill() {
	now := s.pool.host.now
	for len(s.queued) > 0 && len(s.waiting)+s.running < s.capacity {
		j := s.queued[0]
		switch s.queued = s.queued[1:]; {
		case j.over:
		case now.Sub(j.arrived) >= queueLife:
			s.settle(j)
		default:
			s.assign(j)
		}
	}
}

func (s *scaleSet) assign(j *job) {
	h := s.pool.host
	i, _ := s.find(j)
	s.waiting = slices.Insert(s.waiting, i, assignment{j, h.now})
	s.post(github.JobAssigned, "")
	if s.pair(); j.over {
		return
	}
	h.after(assignmentLife, func() {
		if s.takeBack(j) {
			i, _ := slices.BinarySearchFunc(s.queued, j, func(a, b *job) int { return a.order - b.order })
			s.queued = slices.Insert(s.queued, i, j)
			s.fill()
		}
	})
}

func (s *scaleSet) find(j *job) (int, bool) {
	return slices.BinarySearchFunc(s.waiting, j, func(a assignment, j *job) int { return a.order - j.order })
}

// takeBack ends a job's assignment, and reports whether it had one that no runner had taken.
func (s *scaleSet) takeBack(j *job) bool {
	i, waits := s.find(j)
	if waits {
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.post(github.JobCompleted, "")
	}
	return waits
}

// settle notes that a job waits no longer.
func (s *scaleSet) settle(j *job) {
	j.over = true
	s.pool.host.unsettled--
}

func (s *scaleSet) pair() {
	p := s.pool
	for len(s.waiting) > 0 && len(s.idle) > 0 {
		a, m := s.waiting[0], s.idle[0]
		s.waiting, s.idle, s.running = s.waiting[1:], s.idle[1:], s.running+1
		m.job, a.over = a.job, true
		p.after(a.at.Add(p.pickUp(a.job)).Sub(p.host.now), func() {
			s.settle(a.job)
			p.run(m)
		})
	}
}

// finish ends a runner's job.
func (s *scaleSet) finish(m *machine) {
	m.job, m.dead = nil, true
	s.running--
	s.post(github.JobCompleted, m.Name)
	s.fill()
}

func (s *scaleSet) deregister(m *machine) error {
	if m.job != nil {
		return github.ErrBusy
	}
	m.dead = true
	s.idle = slices.DeleteFunc(s.idle, func(other *machine) bool { return other == m })
	return nil
}

func (s *scaleSet) post(kind github.JobEventKind, runner string) {
	s.news = append(s.news, github.JobEvent{Kind: kind, Job: github.Job{Runner: runner}})
	s.tell()
}

// tell sends the pool a report, unless one is on its way.
func (s *scaleSet) tell() {
	if s.telling {
		return
	}
	s.telling = true
	s.pool.after(newsLag, func() {
		s.pool.Heard(github.Report{ScaleSetID: scaleSetID, Connected: true, Assigned: len(s.waiting) + s.running, Events: s.news}, s.pool.host.now)
		s.news, s.telling = s.news[:0], false
	})
}
