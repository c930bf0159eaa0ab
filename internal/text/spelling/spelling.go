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
		d := distance(typed, strings.ToLower(name))
		isNear := d <= len(name)/3
		if isNear && (nearest == "" || d < least) {
			nearest = name
			least = d
		}
	}
	return nearest
}

func distance(typed, name string) int {
	edits := levenshtein.ComputeDistance(typed, name)
	if min(len(typed), len(name)) < minPart {
		return edits
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	isPart := strings.HasPrefix(name, typed) || strings.HasPrefix(typed, name) || slices.Contains(words, typed)
	isSwap := edits == 2 && slices.Equal(letters(typed), letters(name))
	if isPart || isSwap {
		return min(edits, 1)
	}
	return edits
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
