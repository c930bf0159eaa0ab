package githubtest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
)

// runnerPath is the runners' own channel, which is the simulator's invention.
// A runner posts its identity, and reads steps from the reply for as long as it lives.
const runnerPath = "/_githubtest/runner"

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
)

// InterceptRunners has f choose a fault for each runner as it starts, in place
// of any earlier f. Nil removes it. f runs concurrently, and may use the server.
func (s *Server) InterceptRunners(f func(Runner) RunnerFault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runnerFault = f
}

// A step is something that happens to a runner.
type step struct {
	Kind   stepKind
	Job    string `json:",omitempty"`
	Result Phase  `json:",omitempty"`
}

type stepKind string

const (
	stepUnknown     stepKind = "unknown" // no such registration
	stepSpent       stepKind = "spent"   // the JIT config was used before
	stepUnreachable stepKind = "unreachable"
	stepCrashed     stepKind = "crashed"
	stepListening   stepKind = "listening"
	stepOutdated    stepKind = "outdated"
	stepRemoved     stepKind = "removed"
	stepRunning     stepKind = "running"
	stepKilled      stepKind = "killed"
	stepCompleted   stepKind = "completed"
	stepDone        stepKind = "done"

	maxSteps = 8 // more than any runner's life has, so that sending never blocks
)

// A link is the server's end of one runner's connection, and the body of the
// reply. Its reader does the waiting, so it needs no goroutine.
type link struct {
	ctx    context.Context
	steps  chan step
	unread bytes.Buffer
	hangUp func()
}

func (l *link) send(st step) { l.steps <- st }

func (l *link) Read(p []byte) (int, error) {
	if l.unread.Len() == 0 {
		select {
		case st := <-l.steps:
			l.unread.Write(encode(st))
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
	var id identity
	if json.Unmarshal(r.body, &id) != nil {
		return badRequest("The body must be a runner's identity.")
	}
	fault := s.faultForRunner(id.AgentID)
	s.mu.Lock()
	defer s.mu.Unlock()
	rn := s.runners[id.AgentID]
	switch {
	case rn == nil || rn.set == nil || rn.key != id.Key:
		return jsonReply(http.StatusOK, step{Kind: stepUnknown})
	case rn.link != nil:
		return jsonReply(http.StatusOK, step{Kind: stepSpent})
	}
	rn.fault = fault
	rn.link = &link{ctx: r.Context(), steps: make(chan step, maxSteps), hangUp: func() { s.disconnect(rn) }}
	switch {
	case fault == Crash:
		rn.link.send(step{Kind: stepCrashed})
	case fault == NeverConnect:
		rn.link.send(step{Kind: stepUnreachable})
	case fault == Outdated && !rn.set.selfUpdate:
		rn.link.send(step{Kind: stepListening})
		rn.link.send(step{Kind: stepOutdated})
	default:
		rn.link.send(step{Kind: stepListening})
		rn.online, rn.idle = true, rn.set.idle.PushBack(rn)
		s.pair(rn.set)
	}
	return reply{status: http.StatusOK, stream: rn.link}
}

func (s *Server) faultForRunner(id int64) RunnerFault {
	s.mu.Lock()
	rn, decide := s.runners[id], s.runnerFault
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
	rn.leaveIdle()
	if rn.job != nil {
		s.end(rn.job, Lost)
	}
}
