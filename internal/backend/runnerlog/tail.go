package runnerlog

import (
	"regexp"
	"slices"

	"github.com/pitcrew/pitcrew/internal/text/shorten"
)

const (
	tailLines = 10
	tailWidth = 400
)

// TailWindow is how many of the last lines to give a [Tail], as it keeps few of a trace's.
const TailWindow = 1000

// stackLine matches what .NET prints of an exception after its message.
var stackLine = regexp.MustCompile(`^(\s+at \S+\(|\s*--- End of |#{20,}$)`)

// A Tail keeps the last lines of a worker's output that can explain a failure.
// Of the trace those are the warnings and errors, without their headers and stacks.
// The zero value is empty.
type Tail struct{ lines []string }

// Add takes the next line.
func (t *Tail) Add(line string) {
	trace, traced := ParseTrace(line)
	if traced {
		line = trace.Text
	}
	routine := trace.Level == "INFO" || trace.Level == "VERB"
	echo := trace.Source == "Terminal" // the same text is also printed plainly
	if line == "" || routine || echo || stackLine.MatchString(line) {
		return
	}
	line = shorten.To(tailWidth, line)
	// An exception is traced again at each level that it passes through.
	if traced && slices.Contains(t.lines, line) {
		return
	}
	if len(t.lines) == tailLines {
		t.lines = slices.Delete(t.lines, 0, 1)
	}
	t.lines = append(t.lines, line)
}

// Lines returns a copy of what is kept, oldest first.
func (t *Tail) Lines() []string { return slices.Clone(t.lines) }
