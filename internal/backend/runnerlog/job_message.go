package runnerlog

import (
	"iter"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
)

const (
	messageHeading = "Job message:"
	omissionNote   = " [left out by PitCrew]"
	// insideMark starts the cursor of a line that the job message continues after.
	insideMark = "in-job-message:"
)

// WithoutJobMessage yields the output after a cursor, but for the job message:
// the JSON that holds the job's event, variables and scripts. Its heading stays,
// with a note, and its last line is replaced by its [JobContext].
//
// The cursor is empty, the backend's, or that of a line that this
// function has yielded in any process. Read is given the backend's.
func WithoutJobMessage(after string, read func(after string) iter.Seq[backend.Line]) iter.Seq[backend.Line] {
	return func(yield func(backend.Line) bool) {
		cursor, inside := strings.CutPrefix(after, insideMark)
		var scanner contextScanner
		for line := range read(cursor) {
			var kind lineKind
			kind, inside = classify(line, inside)
			switch kind {
			case messageBody:
				scanner.scan(line.Text)
				if inside || scanner.found == (JobContext{}) {
					continue
				}
				line.Text = scanner.found.line(line.Time)
				scanner = contextScanner{}
			case messageStart:
				line.Text += omissionNote
			}
			if inside && line.Cursor != "" {
				line.Cursor = insideMark + line.Cursor
			}
			if !yield(line) {
				return
			}
		}
	}
}

type lineKind int

const (
	otherLine lineKind = iota
	messageStart
	messageBody
)

// classify tells what a line is, given whether the job message had begun and not
// ended before it. It also returns whether that is so after the line.
func classify(line backend.Line, inside bool) (kind lineKind, stillInside bool) {
	trace, traced := ParseTrace(line.Text)
	fromJobWorker := trace.Process == Worker && trace.Source == "Worker" && trace.Level == "INFO"
	switch {
	case line.Gap:
		return otherLine, inside
	case fromJobWorker && trace.Text == messageHeading:
		return messageStart, true
	case fromJobWorker && (strings.HasPrefix(trace.Text, " ") || trace.Text == "}"):
		// Nothing else from this source is indented, so the heading need not have been seen.
		return messageBody, trace.Text != "}"
	case inside && !traced:
		// This is the rest of a very long line, or the runner was told to give a message only one header.
		return messageBody, line.Text != "}"
	case trace.Process == Listener && trace.Source != "Terminal":
		// The listener traces on meanwhile. It prints for people again only once the worker has ended.
		return otherLine, inside
	}
	return otherLine, false
}
