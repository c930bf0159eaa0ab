package plan

import (
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Failure is a worker that went wrong.
type Failure struct {
	At      time.Time
	Worker  string
	Cause   lifecycle.Cause
	Message string
	// Output is the last that the worker printed.
	Output []string
}

// Failing reports that the pool cannot start workers because of a fault, rather than a limit.
func (p *Pool) Failing() bool {
	rev := p.Rollout.Serving()
	if rev == nil {
		return p.Rollout.Err != nil
	}
	heldByFault := p.Hold.Err != nil && !p.Hold.Full() && !p.Hold.Throttled()
	return rev.StartBackoff.Failures > 0 || heldByFault
}

// NoteLastOutput takes in the end of a worker's output, in case that is the one that failed last.
func (p *Pool) NoteLastOutput(w *Worker, output []string) {
	if last := p.LastFailure; last != nil && last.Worker == w.Name && len(output) > 0 {
		last.Output = output
	}
}

// setUpFailed takes in an error from the backend on a worker's way up.
func (p *Pool) setUpFailed(w *Worker, err error, now time.Time) {
	if !w.settingUp() {
		return
	}
	w.Problem = err.Error()
	cause := lifecycle.CauseStartFailed
	switch {
	case errors.Is(err, backend.ErrNoRoom):
		cause = lifecycle.CauseNoRoom
		p.holdStarts(err, now)
		p.Hold.whilePreparing = w.State == lifecycle.Preparing
	case errors.Is(err, backend.ErrImageGone):
		p.noteImageGone(w)
		p.noteFailedStart(w, Failure{Cause: cause, Message: err.Error()}, now)
	default:
		p.noteFailedStart(w, Failure{Cause: cause, Message: err.Error()}, now)
	}
	p.dismiss(w, cause, now)
}

// noteFailedStart notes a worker that never became useful, and makes the next one wait.
func (p *Pool) noteFailedStart(w *Worker, f Failure, now time.Time) {
	f.At = now
	f.Worker = w.Name
	p.LastFailure = &f
	w.Problem = f.Message

	rev := w.Revision
	// Workers that started together fail together, and count once.
	if w.Adopted() || !w.countsForRevision() {
		return
	}
	limit := maxStartWait
	if rev == p.Rollout.Newest && p.Rollout.Fallback != nil {
		limit = maxSlowWait
	}
	rev.totalFailures++
	rev.StartBackoff.Fail(p.Key, limit, now)
	rev.Problem = f.Message
	rev.whilePreparing = w.State == lifecycle.Preparing
	rev.markedStartable = false
	rev.failsLate = rev.failsLate || w.stayedConnected(now)
}
