// Package inert makes a stranger's text safe to show on a terminal or a page.
package inert

import (
	"regexp"
	"strings"
	"unicode"
)

// terminalEscape matches, in this order, a control sequence, a control string with its end, and any other escape.
// U+009B with no parameter is more likely a stray byte than a sequence, so the letter after it stays.
var terminalEscape = regexp.MustCompile(`(?:\x1b\[|\x{9b}[0-?])[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\a\x1b]*(?:\a|\x1b\\)|\x1b[ -/]*[0-~]`)

// Line drops terminal escapes from text, and the controls that could hide or
// reorder what is around it. Line ends become spaces, and tabs stay.
func Line(text string) string {
	if strings.ContainsAny(text, "\x1b\u009b") {
		text = terminalEscape.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if r == '\r' || r == '\n' {
			return ' '
		}
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, text)
}

// Flat is [Line] with a space for each tab or other kind of space, so that text cannot steer a table's columns either.
func Flat(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, Line(text))
}
