package githubtest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

// A RunnerFault is a way for a stand-in runner to go wrong. The zero value is none.
type RunnerFault string

// The runner faults.
const (
	// Outdated is refused as too old and exits 7, unless its set allows self-update.
	Outdated RunnerFault = "outdated"
	// Crash prints an error before it connects and, as run.sh does, exits 0.
	Crash RunnerFault = "crash"
	// NeverConnect reports a connection error, and stays offline until it is stopped.
	NeverConnect RunnerFault = "never-connect"
	// CrashInJob is killed as its job starts, and exits 137. The job is lost.
	CrashInJob RunnerFault = "crash-in-job"
	// HangAfterJob completes its job, and then stays until it is stopped.
	HangAfterJob RunnerFault = "hang-after-job"
	// SkipJob is handed a job that is cancelled before it can acquire it. Its
	// registration is gone, but it says so only in its trace, and listens on.
	SkipJob RunnerFault = "skip-job"
	// JobGone exits 0 a second after it starts to listen, as when a job is gone
	// before it is acknowledged. It runs no job, and its registration is gone.
	JobGone RunnerFault = "job-gone"
	// UpdateFails starts to update itself and exits 0, if its set allows
	// self-update. Otherwise it is as Outdated.
	UpdateFails RunnerFault = "update-fails"
	// OutdatedSlowly is as Outdated, but listens for 30 seconds before it exits.
	OutdatedSlowly RunnerFault = "outdated-slowly"
)

const (
	jobGoneDelay  = time.Second
	outdatedDelay = 30 * time.Second
)

// InterceptRunners has f choose a fault for each runner as it starts, in place
// of any earlier f. Nil removes it. f runs concurrently, and may use the server.
func (s *Server) InterceptRunners(f func(Runner) RunnerFault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runnerFault = f
}

const maxEvents = 8 // more than any runner's life has, so that sending never blocks

// A link is the server's end of one runner's connection, and the body of the
// reply. Its reader does the waiting, so it needs no goroutine.
type link struct {
	ctx    context.Context
	origin string // where the runner found the server
	events chan fakerunner.Event
	unread bytes.Buffer
	hangUp func()
}

func (l *link) send(event fakerunner.Event) { l.events <- event }

func (l *link) tell(kind fakerunner.EventKind) { l.send(fakerunner.Event{Kind: kind}) }

func (l *link) Read(p []byte) (int, error) {
	if l.unread.Len() == 0 {
		select {
		case event := <-l.events:
			l.unread.Write(encode(event))
		case <-l.ctx.Done():
			return 0, l.ctx.Err()
		}
	}
	return l.unread.Read(p)
}

func (l *link) Close() error {
	l.hangUp()
	return nil
}

func (s *Server) connectRunner(r *request) reply {
	var id fakerunner.Identity
	if json.Unmarshal(r.body, &id) != nil {
		return badRequest("The body must be a runner's identity.")
	}
	fault := s.faultForRunner(id.AgentID)
	s.mu.Lock()
	defer s.mu.Unlock()
	rn := s.runners[id.AgentID]
	switch {
	case rn == nil || rn.set == nil || rn.key != id.Key:
		return jsonReply(http.StatusOK, fakerunner.Event{Kind: fakerunner.Unknown})
	case rn.link != nil:
		return jsonReply(http.StatusOK, fakerunner.Event{Kind: fakerunner.Spent})
	}
	rn.fault = fault
	rn.link = &link{ctx: r.Context(), origin: r.origin, events: make(chan fakerunner.Event, maxEvents), hangUp: func() { s.disconnect(rn) }}
	s.greet(rn)
	return reply{status: http.StatusOK, stream: rn.link}
}

// greet starts a runner's life, as its fault has it.
func (s *Server) greet(rn *runner) {
	switch rn.fault {
	case Crash:
		rn.link.tell(fakerunner.Crashed)
		return
	case NeverConnect:
		rn.link.tell(fakerunner.Unreachable)
		return
	}
	rn.link.tell(fakerunner.Listening)
	switch {
	case rn.fault == UpdateFails && rn.set.selfUpdate:
		rn.link.tell(fakerunner.Updating)
	case rn.fault == UpdateFails, rn.fault == Outdated && !rn.set.selfUpdate:
		rn.link.tell(fakerunner.Outdated)
	case rn.fault == OutdatedSlowly && !rn.set.selfUpdate:
		rn.link.tell(fakerunner.Unreachable) // the real runner says that it will retry
		rn.next.set(s, outdatedDelay, func() { rn.link.tell(fakerunner.Outdated) })
	case rn.fault == JobGone:
		rn.online = true
		rn.next.set(s, jobGoneDelay, func() {
			s.unregister(rn)
			rn.link.tell(fakerunner.JobGone)
		})
	default:
		rn.online = true
		rn.idle = rn.set.idle.PushBack(rn)
		s.pair(rn.set)
	}
}

func (s *Server) faultForRunner(id int64) RunnerFault {
	s.mu.Lock()
	rn := s.runners[id]
	decide := s.runnerFault
	if rn == nil || decide == nil {
		s.mu.Unlock()
		return ""
	}
	snapshot := rn.snapshot()
	s.mu.Unlock()
	return decide(snapshot)
}

// disconnect leaves an idle runner registered, and loses a busy one's job.
func (s *Server) disconnect(rn *runner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rn.online = false
	rn.next.stop()
	delete(s.heldJobs, rn.key)
	rn.leaveIdle()
	if rn.job != nil {
		s.end(rn.job, Lost)
	}
}
