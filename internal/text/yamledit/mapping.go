package yamledit

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var colon = regexp.MustCompile(`^[ \t]*:`)

// inline returns the span of an alias, or of a scalar that is written out and is no block.
func (d document) inline(n *yaml.Node) (s Span, ok bool) {
	isToken := n.Kind == yaml.AliasNode || n.Kind == yaml.ScalarNode
	if !isToken || IsBlockScalar(n) {
		return Span{}, false
	}
	s = d.Token(n)
	return s, s.End > s.Start
}

// replace writes other text as a key's value.
func (d document) replace(key, value *yaml.Node, text string) (Splice, error) {
	if s, ok := d.inline(value); ok {
		quoted := value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
		if quoted && value.Value != "" {
			s = Span{s.Start + 1, s.End - 1}
		}
		return Splice{s, text}, nil
	}
	if s, ok := d.inline(key); ok && isEmpty(value) {
		if found := colon.FindString(d.Text[s.End:]); found != "" {
			return Insert(s.End+len(found), " "+text), nil
		}
		return Insert(s.End, ": "+text), nil
	}
	return Splice{}, errForm
}

// addEntry adds an entry to a mapping: after the last inline value, or else before a key with no comment above it.
func (d document) addEntry(mapping *yaml.Node, entry string) Splice {
	if len(mapping.Content) == 0 {
		return Insert(d.Content(mapping)+len("{"), entry)
	}
	indent := mapping.Content[0].Column - 1
	pairs := slices.Collect(slices.Chunk(mapping.Content, 2))
	for _, pair := range slices.Backward(pairs) {
		value, ok := d.inline(pair[1])
		switch {
		case ok && IsFlow(mapping):
			return Insert(value.End, ", "+entry)
		case ok:
			return d.Below(value.End, indent, entry)
		}
	}
	before := pairs[0][0]
	for _, pair := range pairs {
		if pair[0].HeadComment == "" {
			before = pair[0]
		}
	}
	at := d.Start(before)
	if IsFlow(mapping) {
		return Insert(at, entry+", ")
	}
	return Insert(at, entry+d.Newline(at)+strings.Repeat(" ", indent))
}
