package workflow

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// sentenceWord matches a word that joins others in a sentence, and that is in no list of tags.
	sentenceWord = regexp.MustCompile(`(?i)(?:^| )(?:the|an|and|or|is|are|of|to|for|with|from|by|on|in|as|if|when|see|only|each|every|this|that|plus)(?: |$)`)
	reference    = regexp.MustCompile(`(?i)^(?:see|ask) `)
	year         = regexp.MustCompile(`\b20\d\d\b`)
)

// maxNameWords is the most words that the name of a person or a team is taken to have.
const maxNameWords = 4

// withoutRemarks drops the comments that only start like metadata, such as "Tags: latest, and the short hash".
func withoutRemarks(all []comment) []comment {
	stated := map[string]bool{}
	for _, c := range all {
		if c.readable() && !c.isSentence() {
			stated[c.key] = true
		}
	}
	return slices.DeleteFunc(all, func(c comment) bool { return c.isRemark(stated[c.key]) })
}

// isRemark decides on one comment. statedElsewhere says that some comment gives its key a proper value.
//
// A key in its standard spelling is taken at its word, so that "expires: end of the year" is refused and not
// overlooked. The exception is tags, which is also a word of Git, of images and of workflows.
func (c comment) isRemark(statedElsewhere bool) bool {
	isStandard := c.word == c.key
	word := strings.ToLower(c.word)
	isEveryday := !isStandard && slices.Contains([]string{"risk", "budget", "tags"}, word)
	switch {
	case isEveryday && !c.readable():
		return true
	case !isStandard && c.value == "": // a heading
		return true
	case c.isSentence():
		return !isStandard || c.key == KeyTags || statedElsewhere
	}
	return false
}

func (c comment) readable() bool { return new(Metadata).Set(c.key, c.value) == nil }

// isSentence reports whether the value is prose, and not a value or a faulty attempt at one.
func (c comment) isSentence() bool {
	words := len(strings.Fields(c.value))
	switch c.key {
	case KeyTags:
		return slices.ContainsFunc(strings.Split(c.value, ","), func(part string) bool {
			return len(strings.Fields(part)) > 1 && sentenceWord.MatchString(part)
		})
	case KeyOwner:
		isLong := func(name string) bool { return len(strings.Fields(name)) > maxNameWords }
		isUnreadable := words > 2 && !c.readable() && sentenceWord.MatchString(c.value)
		return isUnreadable || reference.MatchString(c.value) || slices.ContainsFunc(ownerSeparator.Split(c.value, -1), isLong)
	case KeyExpires:
		return words > 2 && !c.readable() && !year.MatchString(c.value)
	case KeyCatchUp:
		return words > 2
	}
	return false
}
