package tart

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// A refusal is a tart command that failed. Its exit codes have several meanings each, so the text tells.
type refusal struct {
	verb string
	text string // in full, as the cause comes late in one of Apple's nested errors
}

func (e *refusal) Error() string { return "tart " + e.verb + ": " + lastLines([]byte(e.text)) }

var sweepWarning = regexp.MustCompile(`(?m)^Failed to perform garbage collection: .*$`)

// complaint is what Tart printed, less a warning that any command may give and then carry on.
func complaint(printed []byte) string {
	return string(bytes.TrimSpace(sweepWarning.ReplaceAll(printed, nil)))
}

// Phrases in Tart's errors.
const (
	saysMissing    = "does not exist"
	saysNotRunning = "is not running"
	// saysBroken goes on with "some of its files" up to 2.35.0, and then with "files for a supported layout".
	saysBroken = "VM is missing "
)

// says reports whether Tart refused with any of the phrases.
func says(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*refusal](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure.text, phrase) })
}
