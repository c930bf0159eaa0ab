// Package expression keeps text from being read as a GitHub Actions expression.
package expression

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

const (
	opening = "${{"
	prefix  = opening + " '"
	suffix  = "' }}"
	// maxLength is the most UTF-16 units that GitHub allows an expression.
	maxLength = 21000
)

// Quote returns the value that GitHub reads as the text. Its error reads as the end of a sentence about the text.
//
// Text that holds ${{ becomes one string literal. GitHub turns such a value into plain text as it reads the file,
// so the form also works where expressions are not allowed, as in a workflow's name.
func Quote(text string) (string, error) {
	if !strings.Contains(text, opening) {
		return text, nil
	}
	quoted := prefix + strings.ReplaceAll(text, "'", "''") + suffix
	if len(utf16.Encode([]rune(quoted))) > maxLength {
		return "", fmt.Errorf("contains %s and exceeds GitHub's limit of %d characters for such text: put it in a file", opening, maxLength)
	}
	return quoted, nil
}

// Unquote undoes [Quote]. It is false for a value that GitHub would have to compute.
func Unquote(value string) (string, bool) {
	if !strings.Contains(value, opening) {
		return value, true
	}
	inner, opened := strings.CutPrefix(value, prefix)
	inner, closed := strings.CutSuffix(inner, suffix)
	if !opened || !closed || strings.Contains(strings.ReplaceAll(inner, "''", ""), "'") {
		return "", false
	}
	return strings.ReplaceAll(inner, "''", "'"), true
}
