package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	oddSpaces       = `[\x{a0}\x{ad}\x{2000}-\x{200b}\x{200e}\x{200f}\x{202f}\x{2060}\x{3000}\x{feff}]`
	oddSpaceProblem = "has a no-break space or an invisible character, as in text copied from a page: retype it with plain spaces"
	taggedProblem   = "starts with a YAML tag (a word that begins with !), which PitCrew does not support: remove it" + quoteAdvice
	quoteAdvice     = ", or put the value in quotes if this is intended"
)

var (
	anyOddSpace      = regexp.MustCompile(oddSpaces)
	curlyQuote       = regexp.MustCompile(`^[‘’‚“”„]`)
	longDash         = regexp.MustCompile(`^[–—•−]`)
	dashWithoutSpace = regexp.MustCompile(`^-\pL`)
	digits           = regexp.MustCompile(`^\d+$`)
	fraction         = regexp.MustCompile(`^\d+ ?[A-Za-z]*$`)
)

// firstTypo returns the first thing that is valid YAML but surely a mistake, such as
// curly quotes. The problem is empty if there is none. It visits each written node once.
func firstTypo(root *yaml.Node, data []byte) (at position, problem string) {
	exclamationMarks := loneExclamationMarks(data)
	var walk func(*yaml.Node) bool
	walk = func(n *yaml.Node) bool {
		for i, child := range n.Content {
			at = positionOf(child)
			problem = typoIn(n, i)
			if exclamationMarks[at] {
				problem = "has a ! before a value, which YAML drops: remove it" + quoteAdvice
			}
			if problem != "" || walk(child) {
				return true
			}
		}
		return false
	}
	walk(root)
	return at, problem
}

// typoIn describes the typo in one child of a node, or returns "". Quoted and block text is not checked.
func typoIn(parent *yaml.Node, i int) string {
	n := parent.Content[i]
	inMapping := parent.Kind == yaml.MappingNode
	isKey := inMapping && i%2 == 0
	text := strings.TrimSpace(n.Value)
	if isKey || strings.HasSuffix(text, ":") {
		text = n.Value // only a value is read without the spaces around it
	}
	switch {
	case n.Kind != yaml.ScalarNode || n.Style != 0:
		return ""
	case anyOddSpace.MatchString(text):
		return oddSpaceProblem + quoteAdvice
	case curlyQuote.MatchString(text):
		return `has curly quotes, as in text copied from a page: type straight ones (")`
	case longDash.MatchString(text):
		return "has a long dash or a bullet, as in text copied from a page: type a plain dash (-)" + quoteAdvice
	case inMapping && !isKey && n.Line > parent.Content[i-1].Line && dashWithoutSpace.MatchString(text):
		return "has a list whose dashes have no space after them: add one" + quoteAdvice
	case isKey && splitsNumber(parent, i):
		return "has a comma inside a number, which ends the value: write 1.5 or 1500" + quoteAdvice
	}
	return ""
}

// splitsNumber reports whether a key is really the rest of the number before it, as the 5 in {cpus: 1,5}.
func splitsNumber(mapping *yaml.Node, i int) bool {
	if i == 0 || mapping.Style&yaml.FlowStyle == 0 {
		return false
	}
	previousValue := mapping.Content[i-1].Value
	key := mapping.Content[i].Value
	return digits.MatchString(previousValue) && fraction.MatchString(key) && isEmpty(mapping.Content[i+1])
}

// hasCustomTag reports whether a value has a tag that would change its meaning.
func hasCustomTag(n *yaml.Node) bool {
	return n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, n.Tag)
}

// loneExclamationMarks returns the position of each ! that has a space after it. The parser leaves no trace of one.
func loneExclamationMarks(data []byte) map[position]bool {
	found := map[position]bool{}
	at := position{line: 1}
	previous := rune(0)
	for _, r := range string(data) {
		if previous == '!' && r == ' ' {
			found[at] = true
		}
		at.column++
		if r == '\n' {
			at = position{line: at.line + 1}
		}
		previous = r
	}
	return found
}
