package plan

import (
	"cmp"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// enforceDeadlines ends the workers that are terminated, timed out, hung or of no more use.
func (p *Pool) enforceDeadlines(c *clock) []Action {
	var actions []Action
	for _, w := range p.Workers {
		switch {
		case w.State == lifecycle.Removing:
		case p.Mode == Terminating:
			actions = append(actions, Action{Verb: kill, Worker: w, Cause: lifecycle.CauseTerminated})
		case p.timedOut(w, c):
			actions = append(actions, Action{Verb: kill, Worker: w, Cause: lifecycle.CauseJobTimeout})
		case w.State == lifecycle.Busy:
			if w.progress.recheckAt.IsZero() {
				continue
			}
			if action, due := p.recheckJob(w, c); due {
				actions = append(actions, action)
			}
		default:
			if cause := p.overdue(w, c); cause != "" {
				actions = append(actions, Action{Verb: dismiss, Worker: w, Cause: cause})
			}
		}
	}
	return actions
}

// overdue returns why a worker is of no more use, if that is so.
func (p *Pool) overdue(w *Worker, c *clock) lifecycle.Cause {
	switch {
	case p.allowsTooMuch(w):
		return lifecycle.CauseReplaced
	case p.startTimedOut(w, c):
		return lifecycle.CauseStartTimeout
	case p.isGhost(w, c):
		return lifecycle.CauseGhost
	}
	return ""
}

// startTimedOut reports whether a launched worker has had its time to connect.
func (p *Pool) startTimedOut(w *Worker, c *clock) bool {
	if w.State != lifecycle.Starting || w.machine != launched {
		return false
	}
	began := cmp.Or(w.Launched, w.Since)
	return c.reached(began.Add(p.Spec.StartTimeout + w.Revision.Spec.Prerun.Timeout))
}

// timedOut reports whether a worker's job has reached job_timeout.
func (p *Pool) timedOut(w *Worker, c *clock) bool {
	limit := p.Spec.JobTimeout
	return limit > 0 && w.State == lifecycle.Busy && c.reached(w.progress.busySince.Add(limit-w.progress.ranBefore))
}
