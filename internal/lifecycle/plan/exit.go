package plan

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// outdatedCode is the runner's exit status when GitHub refuses its version.
const outdatedCode = 7

// earlyExitMemory is how long after one runner's early exit a worker may be started, and its own count as a repeat.
const earlyExitMemory = time.Minute

// Exited takes in a launched worker's end, and the last lines that it printed.
// A nil exit means that the worker has vanished.
func (p *Pool) Exited(w *Worker, exit *backend.Exit, output []string, now time.Time) {
	if !w.Running() {
		return
	}
	cause, message := exitCause(w, exit, now)
	hadJob := w.HadJob()
	failure := Failure{At: now, Worker: w.Name, Cause: cause, Message: message, Output: output}
	hadWorked := w.State == lifecycle.Idle && cause != lifecycle.CauseOutdated && now.Sub(w.Since) >= startableAfter
	switch {
	case w.leaving():
		p.NoteLastOutput(w, output)
	case cause == lifecycle.CauseExpired && !w.stayedConnected(now):
		// Workers that started together exit together, and count once.
		if !w.Leased.Before(w.Revision.earlyExit) {
			w.Revision.earlyExit = now
		}
	case message == "":
	case hadJob || hadWorked:
		// It did start, so the next worker need not wait.
		p.LastFailure = &failure
		w.Problem = message
	default:
		p.noteFailedStart(w, failure, now)
	}
	if cause == lifecycle.CauseOutdated && w.Revision == p.Rollout.Newest {
		p.Rollout.checkTag(now)
	}
	if w.Cause == "" {
		w.Cause = cause
	}
	if hadJob {
		lost := w.progress.endedAt.IsZero() && message != ""
		p.noteExitedJob(w, lost, now)
	}
	if w.machine == launched {
		p.setMachine(w, unusable)
	}
	w.process = notRunning
	w.Charged = false
	w.Exit = exit
	w.Ended = now
	w.runnerRetry = Backoff{}
	p.move(w, lifecycle.Removing, now)
}

// exitCause explains an exit, with a message if something went wrong. The
// runner's script exits 0 after nearly every failure, so 0 proves nothing.
func exitCause(w *Worker, exit *backend.Exit, now time.Time) (lifecycle.Cause, string) {
	hadJob := w.HadJob()
	switch {
	case exit == nil:
		return lifecycle.CauseLost, "the worker was removed by something other than PitCrew"
	case exit.OutOfMemory:
		return lifecycle.CauseOutOfMemory, outOfMemoryMessage(w.Revision)
	case !hadJob && (w.output.outdated || exit.Code == outdatedCode):
		return lifecycle.CauseOutdated, outdatedMessage(w.Revision)
	case exit.Code > 128:
		return lifecycle.CauseSignal, fmt.Sprintf("the worker was ended by signal %d", exit.Code-128)
	case !hadJob && w.output.updating:
		return lifecycle.CauseOutdated, "the image's runner is outdated, and exited while it updated itself: use a newer image"
	case exit.Code != 0:
		return lifecycle.CauseCrashed, fmt.Sprintf("the runner exited with status %d", exit.Code)
	case hadJob:
		return lifecycle.CauseFinished, ""
	case w.stayedConnected(now):
		return lifecycle.CauseExpired, ""
	case !w.output.connectedAt.IsZero() && !repeatsEarlyExit(w):
		// A runner exits as soon as it connects if the job that it is handed has been cancelled.
		return lifecycle.CauseExpired, ""
	}
	return lifecycle.CauseCrashed, "the runner exited before it took a job"
}

// repeatsEarlyExit reports whether a worker was started in place of one that
// had failed, or had exited just after it connected.
func repeatsEarlyExit(w *Worker) bool {
	rev := w.Revision
	if rev.StartBackoff.Failures > 0 {
		return true
	}
	since := w.Leased.Sub(rev.earlyExit)
	return !rev.earlyExit.IsZero() && since >= 0 && since < earlyExitMemory
}

func outdatedMessage(rev *Revision) string {
	const refused = "GitHub refuses the image's runner as outdated"
	if why := rev.Resolved.NoSelfUpdate; why != "" {
		return refused + ", and it cannot update itself: " + why
	}
	return refused + ": use a newer image"
}
