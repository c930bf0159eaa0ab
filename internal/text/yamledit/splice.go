package yamledit

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	// lineBreak matches all that the parser counts as one.
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	// properties matches the anchor and the tag that may stand before a node's content.
	properties = regexp.MustCompile(`^(?:[&!]\S*\s+)*`)
	colon      = regexp.MustCompile(`^[ \t]*:`)
)

// offset returns where a node starts. The parser counts columns in characters, and skips a byte order mark.
func (d document) offset(n *yaml.Node) int {
	rest := bytes.TrimPrefix(d.text, []byte("\ufeff"))
	for range n.Line - 1 {
		if at := lineBreak.FindIndex(rest); at != nil {
			rest = rest[at[1]:]
		}
	}
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return len(d.text) - len(rest)
}

// content returns where a node's content starts.
func (d document) content(n *yaml.Node) int {
	start := d.offset(n)
	return start + len(properties.Find(d.text[start:]))
}

// token returns the bounds of an alias, or of a scalar that is written as it reads.
func (d document) token(n *yaml.Node) (start, end int, ok bool) {
	text := n.Value
	switch {
	case n.Kind == yaml.AliasNode:
		text = "*" + text
	case n.Kind != yaml.ScalarNode || n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return 0, 0, false
	case n.Style&yaml.SingleQuotedStyle != 0:
		text = "'" + text + "'"
	case n.Style&yaml.DoubleQuotedStyle != 0:
		text = `"` + text + `"`
	}
	start = d.content(n)
	return start, start + len(text), text != "" && bytes.HasPrefix(d.text[start:], []byte(text))
}

func (d document) splice(start, end int, text string) []byte {
	return slices.Concat(d.text[:start], []byte(text), d.text[end:])
}

// replace writes other text as a key's value.
func (d document) replace(key, value *yaml.Node, text string) ([]byte, error) {
	if start, end, ok := d.token(value); ok {
		if value.Value != "" && value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			start, end = start+1, end-1
		}
		return d.splice(start, end, text), nil
	}
	if _, end, ok := d.token(key); ok && isEmpty(value) {
		if found := colon.Find(d.text[end:]); found != nil {
			return d.splice(end, end+len(found), string(found)+" "+text), nil
		}
		return d.splice(end, end, ": "+text), nil
	}
	return nil, errForm
}

// insert adds an entry to a mapping. Only a token's end is known, so it goes
// after the last value that is one, or else before a key with no comment above it.
func (d document) insert(mapping *yaml.Node, entry string) []byte {
	flow := mapping.Style&yaml.FlowStyle != 0
	newLine := "\n"
	if bytes.Contains(d.text, []byte("\r\n")) {
		newLine = "\r\n"
	}
	if len(mapping.Content) == 0 {
		at := d.content(mapping) + len("{")
		return d.splice(at, at, entry)
	}
	newLine += strings.Repeat(" ", mapping.Content[0].Column-1)

	pairs := slices.Collect(slices.Chunk(mapping.Content, 2))
	for _, pair := range slices.Backward(pairs) {
		switch _, end, ok := d.token(pair[1]); {
		case ok && flow:
			return d.splice(end, end, ", "+entry)
		case ok:
			if at := lineBreak.FindIndex(d.text[end:]); at != nil {
				return d.splice(end+at[0], end+at[0], newLine+entry)
			}
			return d.splice(len(d.text), len(d.text), newLine+entry)
		}
	}
	before := pairs[0][0]
	for _, pair := range pairs {
		if pair[0].HeadComment == "" {
			before = pair[0]
		}
	}
	if flow {
		newLine = ", "
	}
	at := d.offset(before)
	return d.splice(at, at, entry+newLine)
}
