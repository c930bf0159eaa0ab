// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// minPart is the fewest bytes that count as a part of another name.
const minPart = 3

// Nearest returns the name that is most like the typed one, or "" if none is near. A name is near if at most
// a third of its letters differ, if one of the two starts with the other, or if it has the typed one as a word.
func Nearest(typed string, names []string) string {
	typed = strings.ToLower(fmt.Sprintf("%.60s", typed))
	nearest := ""
	least := 0
	for _, name := range names {
		lower := strings.ToLower(name)
		edits := countEdits(typed, lower)
		isNear := edits <= len(name)/3 || isPart(typed, lower)
		if isNear && (nearest == "" || edits < least) {
			nearest = name
			least = edits
		}
	}
	return nearest
}

// Hint ends a message about a name that does not exist. It gives the nearest name, or else lists them all.
func Hint[T ~string](typed T, choices []T) string {
	if len(choices) == 0 {
		return "there are none"
	}
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	if nearest := Nearest(string(typed), names); nearest != "" {
		return "the nearest is " + nearest
	}
	return fmt.Sprintf("choose from %.500s", strings.Join(names, ", "))
}

// countEdits counts two swapped letters as one edit.
func countEdits(typed, name string) int {
	edits := levenshtein.ComputeDistance(typed, name)
	if edits == 2 && slices.Equal(letters(typed), letters(name)) {
		return 1
	}
	return edits
}

func isPart(typed, name string) bool {
	if min(len(typed), len(name)) < minPart {
		return false
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return strings.HasPrefix(name, typed) || strings.HasPrefix(typed, name) || slices.Contains(words, typed)
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
