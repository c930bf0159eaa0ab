package runnerlog

import (
	"regexp"
	"strings"
)

// A workflow's author chooses the job's name, so the patterns are anchored.
var (
	stamp     = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ: `)
	completed = regexp.MustCompile(`^Job .* completed with result: (\w+)$`)
)

// CutStamp returns a line without the time that the runner puts before its own
// status messages, and reports whether the line had one.
func CutStamp(line string) (text string, ok bool) {
	prefix := stamp.FindString(line)
	return line[len(prefix):], prefix != ""
}

// JobStarted reports whether a line announces the start of a job, and returns the job's name.
func JobStarted(line string) (name string, ok bool) {
	text, stamped := CutStamp(line)
	name, ok = strings.CutPrefix(text, "Running job: ")
	if !stamped || !ok {
		return "", false
	}
	return name, true
}

// JobCompleted reports whether a line announces the end of a job, and returns the result as printed, such as Succeeded.
func JobCompleted(line string) (result string, ok bool) {
	text, stamped := CutStamp(line)
	if !stamped {
		return "", false
	}
	match := completed.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// UpdateStarted reports whether a line says that the runner has begun to update itself.
func UpdateStarted(line string) bool { return strings.HasPrefix(line, "Runner update in progress") }
