package tart

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// A commandError is the failure of a tart command. Each exit code has several meanings, so only the text shows the
// cause.
type commandError struct {
	verb string
	text string // in full, as the cause comes late in one of Apple's nested errors
}

func (e *commandError) Error() string { return "tart " + e.verb + ": " + lastLines([]byte(e.text)) }

var gcWarning = regexp.MustCompile(`(?m)^Failed to perform garbage collection: .*$`)

// errorText returns what Tart printed, without a harmless warning that any command may give.
func errorText(printed []byte) string {
	return string(bytes.TrimSpace(gcWarning.ReplaceAll(printed, nil)))
}

// Phrases in Tart's errors.
const (
	textMissing    = "does not exist"
	textNotRunning = "is not running"
	// textBroken goes on with "some of its files" up to 2.35.0, and then with "files for a supported layout".
	textBroken = "VM is missing "
)

// failedWith reports whether a tart command failed with any of the phrases.
func failedWith(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*commandError](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure.text, phrase) })
}
