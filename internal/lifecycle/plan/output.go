package plan

import (
	"regexp"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Sign is what a line of a runner's output says about it.
type Sign struct {
	Kind SignKind
	// Job is the job's name, for Running.
	Job string
	// Result is the job's result in GitHub's words, for Completed.
	Result string
}

// SignKind is the meaning of a Sign.
type SignKind int

// The meanings of a line.
const (
	Nothing SignKind = iota
	Listening
	Running
	Completed
	Refused  // GitHub refuses the runner's version
	Retrying // a call to GitHub has failed, and the runner will make it again
	Updating // the runner has begun to update itself
	Skipped  // the runner could not acquire the job that it was handed
)

// A workflow's author chooses the job's name, so the pattern is anchored.
var refused = regexp.MustCompile(`^An error occurred: .*Runner version v?[\d.]+ is deprecated`)

// ReadSign interprets one line of a runner's output.
func ReadSign(line string) Sign {
	if trace, ok := runnerlog.ParseTrace(line); ok {
		fromListener := trace.Process == runnerlog.Listener && trace.Source == "Runner"
		if fromListener && strings.HasPrefix(trace.Text, "Skipping message Job") {
			return Sign{Kind: Skipped}
		}
		return Sign{}
	}
	if name, ok := runnerlog.JobStarted(line); ok {
		return Sign{Kind: Running, Job: name}
	}
	if result, ok := runnerlog.JobCompleted(line); ok {
		return Sign{Kind: Completed, Result: strings.ToLower(result)}
	}
	text, stamped := runnerlog.CutStamp(line)
	switch {
	case !stamped && refused.MatchString(text):
		return Sign{Kind: Refused}
	case runnerlog.UpdateStarted(line):
		return Sign{Kind: Updating}
	case stamped && strings.HasPrefix(text, "Runner connect error: "):
		return Sign{Kind: Retrying}
	case stamped && text == "Listening for Jobs":
		return Sign{Kind: Listening}
	}
	return Sign{}
}

// RunnerPrinted takes in a sign from a worker's output, printed at a time.
func (p *Pool) RunnerPrinted(w *Worker, sign Sign, at, now time.Time) {
	// The backend's clock may differ from ours, so it is trusted only for what we did not witness.
	if !w.Adopted() || at.IsZero() || at.After(now) {
		at = now
	}
	switch sign.Kind {
	case Listening:
		if w.output.connectedAt.IsZero() {
			w.output.connectedAt = at
		}
		w.output.listeningAt = now
		w.output.retrying = false
		w.output.updating = false
		if w.State == lifecycle.Starting {
			p.move(w, lifecycle.Idle, now)
		}
	case Running:
		if w.Job.Name == "" {
			w.Job.Name = sign.Job
		}
		first := w.progress.startedAt.IsZero()
		p.jobStarted(w, now)
		if first {
			w.progress.startedAt = at
		}
	case Completed:
		w.printedEnd(now)
	case Refused:
		w.output.outdated = true
	case Retrying:
		w.output.retrying = true
	case Updating:
		w.output.updating = true
	case Skipped:
		// GitHub has spent its registration on that job, yet it listens on.
		w.registration.replaceAt = now
	}
}
