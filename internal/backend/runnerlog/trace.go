// Package runnerlog reads the trace that a runner prints among its other output
// when ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT is set, as it is in the official image.
package runnerlog

import (
	"regexp"
	"time"
)

// The processes that write a trace.
const (
	Listener = "RUNNER" // takes the job
	Worker   = "WORKER" // runs it
)

// A Trace is one line of the trace. Each line of a longer message has its own header.
type Trace struct {
	// Process is Listener or Worker.
	Process string
	// Stamp is the runner's own time, in whole seconds.
	Stamp string
	// Level is VERB, INFO, WARN, ERR or CRIT.
	Level string
	// Source is the class that wrote the line.
	Source string
	Text   string
}

var header = regexp.MustCompile(`^\[(RUNNER|WORKER) (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)Z ([A-Z]+) +([^\]]+)\] ?`)

// ParseTrace reports whether a line belongs to the trace, and returns its parts.
func ParseTrace(line string) (Trace, bool) {
	trace, ok := cutHeader(line)
	// The listener writes its header and its text separately, so a line that it
	// relays for the worker can land between them.
	if relayed, _ := cutHeader(trace.Text); trace.Process == Listener && relayed.Process == Worker {
		return relayed, true
	}
	return trace, ok
}

func cutHeader(line string) (Trace, bool) {
	parts := header.FindStringSubmatch(line)
	if parts == nil {
		return Trace{}, false
	}
	return Trace{Process: parts[1], Stamp: parts[2], Level: parts[3], Source: parts[4], Text: line[len(parts[0]):]}, true
}

// printedAt returns when a line was printed, given when the backend says it was. The backend's
// time is finer than the stamp, but is late if the output had to wait for a manager to copy it.
func (t Trace) printedAt(captured time.Time) time.Time {
	const maxDelay = 3 * time.Second
	stamped, err := time.Parse(time.DateTime, t.Stamp)
	if err != nil || captured.Sub(stamped).Abs() < maxDelay {
		return captured
	}
	return stamped
}
