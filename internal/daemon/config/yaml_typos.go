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
	taggedProblem   = "starts with a YAML tag, a word with ! before it, and PitCrew reads none: remove it" + ifMeant
	ifMeant         = ", or put the value in quotes if it is meant"
)

var (
	anyOddSpace = regexp.MustCompile(oddSpaces)
	curlyQuote  = regexp.MustCompile(`^[‘’‚“”„]`)
	longDash    = regexp.MustCompile(`^[–—•−]`)
	gluedDash   = regexp.MustCompile(`^-\pL`)
	digits      = regexp.MustCompile(`^\d+$`)
	fraction    = regexp.MustCompile(`^\d+ ?[A-Za-z]*$`)
)

// firstSlip returns the first thing that is valid YAML, yet cannot mean what its
// writer saw. The problem is empty if there is none. It visits each written node once.
func firstSlip(root *yaml.Node, data []byte) (at place, problem string) {
	bangs := loneBangs(data)
	var walk func(*yaml.Node) bool
	walk = func(n *yaml.Node) bool {
		for i, child := range n.Content {
			at, problem = placeOf(child), slip(n, i)
			if bangs[at] {
				problem = "has a ! before a value, which YAML drops: remove it" + ifMeant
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

// slip judges one child of a node. Text in quotes or in a block is taken as meant.
func slip(holder *yaml.Node, i int) string {
	n, inMapping := holder.Content[i], holder.Kind == yaml.MappingNode
	isKey, text := inMapping && i%2 == 0, strings.TrimSpace(n.Value)
	if isKey || strings.HasSuffix(text, ":") {
		text = n.Value // only a value is read without the spaces around it
	}
	switch {
	case n.Kind != yaml.ScalarNode || n.Style != 0:
		return ""
	case anyOddSpace.MatchString(text):
		return oddSpaceProblem + ifMeant
	case curlyQuote.MatchString(text):
		return `has curly quotes, as in text copied from a page: type straight ones (")`
	case longDash.MatchString(text):
		return "has a long dash or a bullet, as in text copied from a page: type a plain dash (-)" + ifMeant
	case inMapping && !isKey && n.Line > holder.Content[i-1].Line && gluedDash.MatchString(text):
		return "has a list whose dashes have no space after them: add one" + ifMeant
	case isKey && i > 0 && holder.Style&yaml.FlowStyle != 0 &&
		digits.MatchString(holder.Content[i-1].Value) && fraction.MatchString(text) && empty(holder.Content[i+1]):
		return "has a comma inside a number, which ends the value: write 1.5 or 1500" + ifMeant
	}
	return ""
}

// tagged reports whether a value has a tag that would change its meaning.
func tagged(n *yaml.Node) bool {
	return n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, n.Tag)
}

// loneBangs returns the place of each ! that has a space after it. The parser leaves no trace of one.
func loneBangs(data []byte) map[place]bool {
	found, at, previous := map[place]bool{}, place{line: 1}, rune(0)
	for _, r := range string(data) {
		if previous == '!' && r == ' ' {
			found[at] = true
		}
		if at.column++; r == '\n' {
			at = place{line: at.line + 1}
		}
		previous = r
	}
	return found
}
