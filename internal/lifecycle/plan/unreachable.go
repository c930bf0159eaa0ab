package plan

import (
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// unreachableRecheck is how often GitHub is asked whether a runner on a lost machine still holds its job.
const unreachableRecheck = time.Minute

// WaitErrorChanged takes in why a launched worker cannot be waited for, or nil once it can again.
func (p *Pool) WaitErrorChanged(w *Worker, err error, now time.Time) {
	w.waitFails = err != nil
	w.CallError = ""
	if err != nil {
		w.CallError = "wait for worker: " + err.Error()
	}
	switch {
	case w.process == unreachable && err == nil:
		w.process = running
		w.Charged = true
		w.Problem = ""
	case w.process == running && errors.Is(err, backend.ErrUnreachable):
		w.process = unreachable
		w.Charged = false
		w.Problem = err.Error()
		p.LastFailure = &Failure{At: now, Worker: w.Name, Cause: lifecycle.CauseLost, Message: w.Problem}
		if w.State == lifecycle.Busy {
			w.progress.recheckAt = now
		} else {
			p.dismiss(w, lifecycle.CauseLost, now)
		}
	}
}
