package runnerlog

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	contextHeading = "Kept by PitCrew from the job message: "
	// maxRefBytes is more than GitHub allows in the name of a ref.
	maxRefBytes = 300
)

// A JobContext is what only the job message says about a job. A field that it lacks is zero.
type JobContext struct {
	// CheckRunID is the number in the address of the job's page.
	CheckRunID int64 `json:"check_run_id,omitempty"`
	Attempt    int64 `json:"run_attempt,omitempty"`
	// Ref is what the run is for, and HeadRef the source branch of its pull request.
	Ref     string `json:"ref,omitempty"`
	HeadRef string `json:"head_ref,omitempty"`
}

// line returns the context as a line of the trace.
func (c JobContext) line(at time.Time) string {
	encoded, _ := json.Marshal(c) // numbers and strings cannot fail
	return fmt.Sprintf("[%s %sZ INFO Worker] %s%s", Worker, at.UTC().Format(time.DateTime), contextHeading, encoded)
}

// ParseJobContext reads the line that [WithoutJobMessage] leaves at the end of a job message.
// A job can forge such a line, but only after the real one.
func ParseJobContext(line string) (JobContext, bool) {
	if !strings.Contains(line, contextHeading) {
		return JobContext{}, false
	}
	trace, _ := ParseTrace(line)
	encoded, found := strings.CutPrefix(trace.Text, contextHeading)
	var c JobContext
	if !found || json.Unmarshal([]byte(encoded), &c) != nil || max(len(c.Ref), len(c.HeadRef)) > maxRefBytes {
		return JobContext{}, false
	}
	return c, true
}

// A contextScanner picks the context out of a job message, a line at a time.
// The same keys occur deeper in the event's payload, so it goes by the indentation:
//
//	{
//	  "contextData": {
//	    "github": {
//	      "d": [
//	        {
//	          "k": "ref",
//	          "v": "refs/heads/main"
type contextScanner struct {
	found JobContext
	// section, context and key say where it is: in "contextData", "github" and "ref" above.
	section, context, key string
}

func (s *contextScanner) scan(line string) {
	if trace, traced := ParseTrace(line); traced {
		line = trace.Text
	}
	member := strings.TrimLeft(line, " ")
	indent := len(line) - len(member)
	name, value, _ := strings.Cut(strings.TrimSuffix(member, ","), ": ")
	name = strings.Trim(name, `"`)
	switch {
	case indent == 2:
		s.section = name
	case indent == 4:
		s.context = name
	case indent != 10 || s.section != "contextData":
	case name == "k":
		s.key = strings.Trim(value, `"`)
	case name == "v":
		s.take(value)
	}
}

// take notes the JSON value of the present key, if it is one of the context's.
func (s *contextScanner) take(value string) {
	switch s.context + "." + s.key {
	case "job.check_run_id":
		s.found.CheckRunID = wholeNumber(value)
	case "github.run_attempt":
		s.found.Attempt = wholeNumber(value)
	case "github.ref":
		s.found.Ref = refName(value)
	case "github.head_ref":
		s.found.HeadRef = refName(value)
	}
}

// wholeNumber reads 7, 7.0 or "7". It returns zero for anything else.
func wholeNumber(value string) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(value, `"`), ".0"), 10, 64)
	if err != nil || n < 0 {
		return 0
	}
	return n
}

// refName reads a JSON string that is short enough to name a ref. It returns "" for anything else.
func refName(value string) string {
	var name string
	if json.Unmarshal([]byte(value), &name) != nil || len(name) > maxRefBytes {
		return ""
	}
	return name
}
