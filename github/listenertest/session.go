package listenertest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// A session is one call of Listen, with what it has reported.
type session struct {
	t         *trial
	cancel    context.CancelFunc
	listening *conformance.Pending[struct{}]
	capacity  chan int
	arrived   chan struct{} // signals a report, or the return of Listen

	returned   atomic.Bool
	receiving  atomic.Int32 // calls of receive in progress
	overlapped atomic.Bool
	late       atomic.Bool

	mu      sync.Mutex
	reports []github.Report
}

// receive is the request's Report.
func (s *session) receive(r github.Report) {
	if s.receiving.Add(1) > 1 {
		s.overlapped.Store(true)
	}
	defer s.receiving.Add(-1)
	if s.returned.Load() {
		s.late.Store(true)
	}
	time.Sleep(time.Millisecond) // gives a second call the time to overlap
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reports = append(s.reports, r)
	s.signal()
}

func (s *session) noteReturn() {
	s.returned.Store(true)
	s.signal()
}

func (s *session) signal() {
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

func (s *session) all() []github.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.reports)
}

func (s *session) last() github.Report {
	reports := s.all()
	if len(reports) == 0 {
		return github.Report{}
	}
	return reports[len(reports)-1]
}

// requireListening ends the check if Listen has returned before it was told to.
func (s *session) requireListening() {
	s.t.Helper()
	if s.returned.Load() {
		s.t.Rule("reports until ctx ends. It outlives every outage.")
		s.t.Fatalf("Listen returned early, with the error %v", s.listening.Err(s.t.T, s.t.limit, "Listen"))
	}
}

func (s *session) setCapacity(capacity int) {
	s.t.Helper()
	giveUp := time.After(s.t.limit)
	for {
		s.requireListening()
		select {
		case s.capacity <- capacity:
			return
		case <-s.arrived:
		case <-giveUp:
			s.t.Rule("Capacity delivers the total number of jobs that the set may hold, running ones included, each time it changes.")
			s.t.Hang(s.t.limit, "Listen to receive from Capacity")
		}
	}
}

// await waits until the last report is as wanted.
func (s *session) await(what string, wanted func(github.Report) bool) {
	s.t.Helper()
	giveUp := time.After(s.t.limit)
	for !wanted(s.last()) {
		s.requireListening()
		select {
		case <-s.arrived:
		case <-giveUp:
			s.t.Logf("the last report: %+v", s.last())
			s.t.Hang(s.t.limit, what)
		}
	}
}

// awaitAssigned waits for a count of jobs, and fails at once if it is passed from below.
func (s *session) awaitAssigned(want int) {
	s.t.Helper()
	s.await("a report with more jobs Assigned", func(r github.Report) bool { return r.Assigned >= want })
	require.Equal(s.t, want, s.last().Assigned, "Report.Assigned")
}

// awaitEvent returns the job of the first event of a kind.
func (s *session) awaitEvent(kind github.JobEventKind) (job github.Job) {
	s.t.Helper()
	s.await("a job's event "+string(kind), func(github.Report) bool {
		for _, report := range s.all() {
			for _, event := range report.Events {
				if event.Kind == kind {
					job = event.Job
					return true
				}
			}
		}
		return false
	})
	return job
}

// stop ends Listen. It is called again at the end of the check, to see late reports.
func (s *session) stop() {
	t := s.t
	t.Helper()
	s.cancel()
	if t.Hung() {
		s.listening.Abandon(t.limit / 4)
		return
	}
	t.Under("It then closes the session, leaves the scale set, and returns nil.", func() {
		require.NoError(t, s.listening.Err(t.T, t.limit, "Listen"))
	})
	t.Under("Report is called whenever something has changed, one call at a time.", func() {
		assert.False(t, s.overlapped.Load(), "two calls of Report overlapped")
	})
	t.Under("It is not called after Listen has returned.", func() {
		assert.False(t, s.late.Load(), "Report was called late")
	})
}
