package workflow

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const blockStyles = yaml.LiteralStyle | yaml.FoldedStyle

var (
	// properties matches the anchor and the tag that may stand before a node's content.
	properties   = regexp.MustCompile(`^(?:[&!][^\s,\]}]*(?:\s+#.*)*\s*)*`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	doubleQuoted = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)
	flowEnd      = regexp.MustCompile(`^(?:[\s,]|#.*)*[}\]]`)
	nextComma    = regexp.MustCompile(`^\s*,[ \t]*`)
	lineRest     = regexp.MustCompile(`^[ \t]*(?:#.*)?$`)
)

// A splice puts text in place of a span.
type splice struct {
	span
	text string
}

func insert(at int, text string) splice { return splice{span{at, at}, text} }

// apply makes splices. Where two overlap, the earlier one stands.
func apply(text string, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var b strings.Builder
	done := 0
	for _, s := range splices {
		if s.start >= done {
			b.WriteString(text[done:s.start])
			b.WriteString(s.text)
			done = s.end
		}
	}
	return b.String() + text[done:]
}

// lineAt returns the number of the line that holds an offset.
func (d *document) lineAt(at int) int {
	return max(1, sort.Search(len(d.lines), func(i int) bool { return d.lines[i].start > at }))
}

func (d *document) lineEnd(at int) int { return max(at, d.lines[d.lineAt(at)-1].end) }

// before returns what stands before an offset on its line.
func (d *document) before(at int) string { return d.text[d.lines[d.lineAt(at)-1].start:at] }

// newline is the line break in use at an offset.
func (d *document) newline(at int) string {
	n := min(d.lineAt(at), len(d.lines)-1)
	if n > 0 && strings.HasPrefix(d.text[d.lines[n-1].end:], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// below adds lines under the one that holds an offset.
func (d *document) below(at, indent int, lines ...string) splice {
	start := d.newline(at) + strings.Repeat(" ", indent)
	return insert(d.lineEnd(at), start+strings.Join(lines, start))
}

// cut removes a span. If it has its lines to itself, they go too, with the comment that ends them.
func (d *document) cut(s span) splice {
	first, last := d.lineAt(s.start), d.lineAt(s.end)
	switch {
	case strings.TrimSpace(d.before(s.start)) != "" || !lineRest.MatchString(d.text[s.end:d.lineEnd(s.end)]):
	case last < len(d.lines):
		s = span{d.lines[first-1].start, d.lines[last].start}
	case first > 1:
		s = span{d.lines[first-2].end, len(d.text)}
	}
	return splice{span: s}
}

// cutFromFlow removes a member of a flow collection, and a comma next to it.
func (d *document) cutFromFlow(s span) splice {
	if comma := nextComma.FindString(d.text[s.end:]); comma != "" {
		s.end += len(comma)
	} else if rest, ok := strings.CutSuffix(strings.TrimRight(d.text[:s.start], " \t"), ","); ok {
		s.start = len(rest)
	}
	return d.cut(s)
}

// start returns where a node starts. The parser counts columns in characters.
func (d *document) start(n *yaml.Node) int {
	at := d.lines[min(n.Line, len(d.lines))-1].start
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at
}

// content returns where a node starts, past its anchor and tag.
func (d *document) content(n *yaml.Node) int {
	at := d.start(n)
	return at + len(properties.FindString(d.text[at:]))
}

// bracketed reports whether a collection has brackets of its own. The pair in [cron: x] has none.
func (d *document) bracketed(n *yaml.Node) bool {
	rest := d.text[d.content(n):]
	return strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "[")
}

// token returns the span of an alias, of a scalar with its quotes, or of a block scalar's words.
func (d *document) token(n *yaml.Node) span {
	at := d.content(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return span{at, at + len("*") + len(n.Value)}
	case n.Style&yaml.SingleQuotedStyle != 0:
		return span{at, at + len(singleQuoted.FindString(d.text[at:]))}
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return span{at, at + len(doubleQuoted.FindString(d.text[at:]))}
	case n.Style&blockStyles != 0:
		at = d.lineEnd(at)
	}
	s := span{at, at}
	for i, word := range strings.Fields(n.Value) {
		skipped := strings.Index(d.text[s.end:], word)
		if skipped < 0 {
			break
		}
		if i == 0 {
			s.start += skipped
		}
		s.end += skipped + len(word)
	}
	return s
}

// end returns where a node ends.
func (d *document) end(n *yaml.Node) int {
	if n.Kind == yaml.ScalarNode || n.Kind == yaml.AliasNode {
		return d.token(n).end
	}
	at := min(d.content(n)+1, len(d.text))
	if len(n.Content) > 0 {
		at = d.end(n.Content[len(n.Content)-1])
	}
	if d.bracketed(n) {
		at += len(flowEnd.FindString(d.text[at:]))
	}
	return at
}

// replace writes a cron or a zone in place of a scalar or an alias, in the same quotes.
func (d *document) replace(n *yaml.Node, value string) splice {
	s := d.token(n)
	switch {
	case s.start == s.end && strings.HasSuffix(d.text[:s.start], ":"):
		value = " '" + value + "'"
	case n.Style&blockStyles != 0:
	case n.Style&yaml.DoubleQuotedStyle != 0:
		value = `"` + value + `"`
	case n.Style&yaml.SingleQuotedStyle != 0, n.Kind == yaml.AliasNode, value[0] == '*', strings.Contains(value, ","):
		value = "'" + value + "'"
	}
	return splice{s, value}
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }
