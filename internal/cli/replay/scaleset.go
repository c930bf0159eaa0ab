package replay

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
)

const (
	scaleSetID = 1
	// queueTimeout is how long GitHub keeps a job that no runner has taken.
	queueTimeout = 24 * time.Hour
	// assignmentTimeout is how long it leaves such a job with a scale set, before it places the job again.
	assignmentTimeout = 5 * time.Minute
	// reportDelay makes GitHub's messages arrive just after the host has seen the same thing itself.
	reportDelay = time.Millisecond
)

// scaleSet is GitHub's side of a pool. It assigns the oldest queued jobs up to
// the advertised capacity, and gives the oldest assigned one to the longest idle runner.
type scaleSet struct {
	pool     *pool
	capacity int
	// The queue is lapsed and then queued. Each is oldest first, and may still hold dequeued jobs.
	// They are apart so that a job which goes back does not move a day's backlog.
	lapsed, queued []*job
	waiting        []assignment // oldest job first
	running        int
	idle           []*worker

	events        []github.JobEvent
	reportPending bool
}

type assignment struct {
	*job
	at time.Time
}

func (s *scaleSet) queue(j *job) {
	if j.ending == unstarted {
		s.pool.host.at(j.withdrawn.time(), func() {
			wasAssigned := s.unassign(j)
			if wasAssigned || !j.dequeued {
				s.endWait(j)
				s.assignQueued()
			}
		})
	}
	s.queued = append(s.queued, j)
	s.assignQueued()
}

func (s *scaleSet) advertise(capacity int) {
	s.capacity = capacity
	s.assignQueued()
}

func (s *scaleSet) assignQueued() {
	now := s.pool.host.now
	for len(s.waiting)+s.running < s.capacity {
		switch j := s.takeOldest(); {
		case j == nil:
			return
		case j.dequeued:
		case now.Sub(j.arrived.time()) >= queueTimeout:
			s.endWait(j)
		default:
			s.assign(j)
		}
	}
}

// takeOldest removes the head of the queue. It returns nil if there is none.
func (s *scaleSet) takeOldest() (j *job) {
	switch {
	case len(s.lapsed) > 0:
		j, s.lapsed = s.lapsed[0], s.lapsed[1:]
	case len(s.queued) > 0:
		j, s.queued = s.queued[0], s.queued[1:]
	}
	return j
}

func (s *scaleSet) assign(j *job) {
	h := s.pool.host
	i, _ := s.find(j)
	s.waiting = slices.Insert(s.waiting, i, assignment{j, h.now})
	s.addEvent(github.JobAssigned, "")
	s.startAssigned()
	if j.dequeued {
		return
	}
	h.after(assignmentTimeout, func() {
		if s.unassign(j) {
			i, _ := slices.BinarySearchFunc(s.lapsed, j, func(a, b *job) int { return a.order - b.order })
			s.lapsed = slices.Insert(s.lapsed, i, j)
			s.assignQueued()
		}
	})
}

func (s *scaleSet) find(j *job) (int, bool) {
	return slices.BinarySearchFunc(s.waiting, j, func(a assignment, j *job) int { return a.order - j.order })
}

// unassign ends a job's assignment, and reports whether it had one that no runner had taken.
func (s *scaleSet) unassign(j *job) bool {
	i, waits := s.find(j)
	if waits {
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.addEvent(github.JobCompleted, "")
	}
	return waits
}

// endWait records that a job is no longer waiting.
func (s *scaleSet) endWait(j *job) {
	j.dequeued = true
	s.pool.host.pendingJobs--
}

func (s *scaleSet) startAssigned() {
	p := s.pool
	for len(s.waiting) > 0 && len(s.idle) > 0 {
		a := s.waiting[0]
		s.waiting = s.waiting[1:]
		m := s.idle[0]
		s.idle = s.idle[1:]
		s.running++
		m.job = a.job
		a.dequeued = true
		p.after(a.at.Add(p.pickUp(a.job)).Sub(p.host.now), func() {
			s.endWait(a.job)
			p.run(m)
		})
	}
}

// finish ends a runner's job.
func (s *scaleSet) finish(m *worker) {
	m.job = nil
	m.gone = true
	s.running--
	s.addEvent(github.JobCompleted, m.Name)
	s.assignQueued()
}

func (s *scaleSet) deregister(m *worker) error {
	if m.job != nil {
		return github.ErrBusy
	}
	m.gone = true
	s.idle = slices.DeleteFunc(s.idle, func(other *worker) bool { return other == m })
	return nil
}

func (s *scaleSet) addEvent(kind github.JobEventKind, runner string) {
	s.events = append(s.events, github.JobEvent{Kind: kind, Job: github.Job{Runner: runner}})
	s.scheduleReport()
}

// scheduleReport sends the pool a report, unless one is on its way.
func (s *scaleSet) scheduleReport() {
	if s.reportPending {
		return
	}
	s.reportPending = true
	s.pool.after(reportDelay, func() {
		s.pool.ListenerReported(github.Report{ScaleSetID: scaleSetID, Connected: true, Assigned: len(s.waiting) + s.running, Events: s.events}, s.pool.host.now)
		s.events = s.events[:0]
		s.reportPending = false
	})
}
