package plan

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// dismiss sends a worker away without risk to a job.
//
// GitHub may assign a job at any moment, and only refuses to remove a runner
// that holds one. So deregistering is the one safe test for "idle", and comes
// first for any worker that may have been given its config.
func (p *Pool) dismiss(w *Worker, cause lifecycle.Cause, now time.Time) {
	if w.leaving() {
		return
	}
	if cause == lifecycle.CauseGaveWay {
		p.grant.retire--
	}
	// An adopted worker may have connected long ago, in output that is lost.
	if cause == lifecycle.CauseStartTimeout && !w.Adopted() {
		message := fmt.Sprintf("the runner did not connect to GitHub within start_timeout (%v)", p.Spec.StartTimeout)
		p.noteFailedStart(w, Failure{Cause: cause, Message: message}, now)
	}
	w.Cause = cause
	if w.Running() && w.runner != unregistered {
		p.move(w, lifecycle.Retiring, now)
	} else {
		p.move(w, lifecycle.Removing, now)
	}
}

func dismissals(workers []*Worker, cause lifecycle.Cause) []Action {
	actions := make([]Action, len(workers))
	for i, w := range workers {
		actions[i] = Action{Verb: dismiss, Worker: w, Cause: cause}
	}
	return actions
}

// Remove sends a worker away at the operator's word. Without force, a busy one stays.
func (p *Pool) Remove(w *Worker, force bool, now time.Time) {
	if force && w.State != lifecycle.Removing {
		p.Apply(Action{Verb: kill, Worker: w, Cause: lifecycle.CauseTerminated}, now)
	}
	p.dismiss(w, lifecycle.CauseTerminated, now)
}

// A Verdict names a worker that must end for what it takes from its host.
type Verdict struct {
	Worker  *Worker
	Cause   lifecycle.Cause
	Message string
}

// End sends a worker away, job and all. One that is already on its way keeps its cause.
func (p *Pool) End(v Verdict, now time.Time) {
	w := v.Worker
	if w.State == lifecycle.Removing {
		return
	}
	w.Problem = v.Message
	p.LastFailure = &Failure{At: now, Worker: w.Name, Cause: v.Cause, Message: v.Message}
	p.Apply(Action{Verb: kill, Worker: w, Cause: v.Cause}, now)
}
