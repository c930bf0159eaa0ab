package jobreport

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// StepState returns a step's result, or else how far it came on its worker.
func StepState(s history.Step, steps history.StepList, w history.Worker) string {
	workerRuns := w.Exited.IsZero() && w.Ended.IsZero()
	switch {
	case s.Result != "":
		return s.Result
	case w.State == history.WorkerUnknown || steps.Incomplete || !s.Ended.IsZero():
		return "unknown"
	case workerRuns:
		return "running"
	}
	return "unfinished"
}

// StepNote returns what a step's result leaves out, or "".
func StepNote(s history.Step) string {
	switch {
	case s.TimedOut && s.ContinuedOnError:
		return "timed out, continue-on-error"
	case s.TimedOut:
		return "timed out"
	case s.ContinuedOnError:
		return "continue-on-error"
	}
	return ""
}

// Blame says how a job's failed step ended, as in `step 3 "Test" failed`. The name is as the job gave it.
func Blame(s history.Step) string {
	outcome := "did not finish"
	switch {
	case s.TimedOut:
		outcome = "timed out"
	case s.Result == "failed":
		outcome = "failed"
	case s.Result == "canceled":
		outcome = "was canceled"
	}
	return fmt.Sprintf(`step %d "%s" %s`, s.Number, s.Name, outcome)
}

// EndedNormally reports whether a worker ran its job, with any result, and exited. Its cause and exit code then explain nothing.
func EndedNormally(w history.Worker) bool {
	return w.Cause == lifecycle.CauseFinished && (w.ExitCode == nil || *w.ExitCode == 0)
}

// StepEnd returns when a step ended, or else when its worker did. It is zero while both go on.
func StepEnd(s history.Step, w history.Worker) time.Time {
	end := cmp.Or(s.Ended, w.Exited, w.Ended)
	if end.IsZero() {
		return end
	}
	return timing.Latest(end, s.Started) // the worker's clock may be ahead
}
