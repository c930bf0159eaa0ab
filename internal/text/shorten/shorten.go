// Package shorten cuts long text.
package shorten

import "strings"

// To returns text that is longer than limit bytes as its start and an ellipsis. It leaves no part of a character.
func To(limit int, text string) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
