package plan

import (
	"cmp"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// The runner's own exit is the normal end of a job. Short of that there are two
// witnesses, and neither is enough alone: GitHub has been seen to complete a job
// that was still running, and a job can print the runner's last line.

const (
	// ExitGrace is how long a runner has to exit once its job is over, and how long it may then be silent.
	ExitGrace = 5 * time.Minute
	// confirmEndAfter is how long a runner has to exit after its last line, before GitHub is asked whether that was true.
	confirmEndAfter = 10 * time.Second
	// ActiveCPUs is more than a runner uses while it waits.
	ActiveCPUs = 0.05
	// longestJob is how long GitHub lets a job run on a self-hosted runner.
	longestJob = 5 * 24 * time.Hour
)

// Activity is what a worker has been doing lately.
type Activity struct {
	// QuietSince is when it last printed a line, or its output last could not be read.
	QuietSince time.Time
	// Computing reports that it has been seen to use ActiveCPUs or more.
	Computing bool
}

// jobEnded takes in that GitHub no longer holds a worker's job to be running.
func (p *Pool) jobEnded(w *Worker, now time.Time) {
	if w.progress.endedAt.IsZero() {
		w.progress.endedAt = now
		w.progress.recheckAt = now.Add(ExitGrace)
	}
}

// printedEnd takes in that a worker's output says that its job is over.
func (w *Worker) printedEnd(now time.Time) {
	w.progress.endPrinted = true
	if w.progress.endedAt.IsZero() {
		w.progress.recheckAt = now.Add(confirmEndAfter)
	} else {
		w.progress.recheckAt = now.Add(ExitGrace)
	}
}

// PrintedResult takes in the last result in the output of a worker that has gone. GitHub's comes first.
func (p *Pool) PrintedResult(w *Worker, result string) { w.Job.Result = cmp.Or(w.Job.Result, result) }

// recheckJob returns what to do about a busy worker with a recheckAt, whose job may be over, if anything is due.
func (p *Pool) recheckJob(w *Worker, c *clock) (Action, bool) {
	if !c.reached(w.progress.recheckAt) {
		return Action{}, false
	}
	hung := Action{Verb: dismiss, Worker: w, Cause: lifecycle.CauseHung}
	endedOnGitHub := !w.progress.endedAt.IsZero()
	switch {
	case w.process == unreachable:
		return Action{Verb: dismiss, Worker: w, Cause: lifecycle.CauseLost}, true
	case w.progress.endPrinted && !endedOnGitHub && p.NoCredential:
		return hung, c.reached(w.progress.recheckAt.Add(ExitGrace))
	case w.progress.endPrinted && !endedOnGitHub:
		// GitHub refuses this if the job still runs. The worker stays busy meanwhile, so that nothing takes its place.
		return Action{Verb: Deregister, Worker: w}, w.runner == registered && c.reached(w.runnerRetry.Until)
	case endedOnGitHub && !w.progress.endPrinted && !w.progress.inactive:
		return Action{Verb: Inspect, Worker: w}, true
	}
	return hung, true
}

// Inspected takes in the result of an Inspect.
func (p *Pool) Inspected(w *Worker, a Activity, now time.Time) {
	if !w.progress.recheckAt.IsZero() {
		return // there has been news meanwhile
	}
	active := now.Sub(a.QuietSince) < ExitGrace || a.Computing
	w.progress.inactive = !active || now.Sub(w.progress.endedAt) >= longestJob
	w.progress.recheckAt = now
	if !w.progress.inactive {
		w.progress.recheckAt = now.Add(ExitGrace)
	}
}

// RunTime is how long managers have seen a worker run its job. The time between
// two of them is left out, as nothing tells it from a step of the clock.
func (w *Worker) RunTime(now time.Time) time.Duration {
	if w.progress.busySince.IsZero() {
		return w.progress.ranBefore
	}
	return w.progress.ranBefore + now.Sub(w.progress.busySince)
}
