package yamledit

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\ufeff"

var (
	// lineBreak matches all that the YAML parser counts as one.
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	// properties matches the anchor and the tag that may stand before a node's content.
	properties   = regexp.MustCompile(`^(?:[&!][^\s,\]}]*(?:\s+#.*)*\s*)*`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	doubleQuoted = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)
	flowEnd      = regexp.MustCompile(`^(?:[\s,]|#.*)*[}\]]`)
	nextComma    = regexp.MustCompile(`^\s*,[ \t]*`)
	lineRest     = regexp.MustCompile(`^[ \t]*(?:#.*)?$`)
)

// A Span is a range of bytes.
type Span struct{ Start, End int }

// A Splice puts text in place of a span.
type Splice struct {
	Span
	Text string
}

// Insert adds text at an offset.
func Insert(at int, text string) Splice { return Splice{Span{at, at}, text} }

// Apply makes splices. Where two overlap, the earlier one stands.
func Apply(text string, splices []Splice) string {
	slices.SortStableFunc(splices, func(a, b Splice) int { return a.Start - b.Start })
	var b strings.Builder
	done := 0
	for _, s := range splices {
		if s.Start >= done {
			b.WriteString(text[done:s.Start])
			b.WriteString(s.Text)
			done = s.End
		}
	}
	return b.String() + text[done:]
}

// A Source is the text of a YAML file. It finds the bytes of the nodes that were parsed from it.
type Source struct {
	Text string
	// Lines are without their breaks, and without a byte order mark.
	Lines []Span
}

// NewSource splits text into lines as the YAML parser does.
func NewSource(text string) *Source {
	d := &Source{Text: text}
	start := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	for _, at := range lineBreak.FindAllStringIndex(text, -1) {
		d.Lines = append(d.Lines, Span{start, at[0]})
		start = at[1]
	}
	d.Lines = append(d.Lines, Span{start, len(text)})
	return d
}

// Line returns the text of a line, counted from 1.
func (d *Source) Line(n int) string { return d.Text[d.Lines[n-1].Start:d.Lines[n-1].End] }

// LineAt returns the number of the line that holds an offset.
func (d *Source) LineAt(at int) int {
	return max(1, sort.Search(len(d.Lines), func(i int) bool { return d.Lines[i].Start > at }))
}

// LineEnd returns the end of the line that holds an offset.
func (d *Source) LineEnd(at int) int { return max(at, d.Lines[d.LineAt(at)-1].End) }

// Before returns what stands before an offset on its line.
func (d *Source) Before(at int) string { return d.Text[d.Lines[d.LineAt(at)-1].Start:at] }

// Newline is the line break in use at an offset.
func (d *Source) Newline(at int) string {
	n := min(d.LineAt(at), len(d.Lines)-1)
	if n > 0 && strings.HasPrefix(d.Text[d.Lines[n-1].End:], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Below adds lines under the one that holds an offset.
func (d *Source) Below(at, indent int, lines ...string) Splice {
	start := d.Newline(at) + strings.Repeat(" ", indent)
	return Insert(d.LineEnd(at), start+strings.Join(lines, start))
}

// Cut removes a span. If it has its lines to itself, they go too, with the comment that ends them.
func (d *Source) Cut(s Span) Splice {
	first := d.LineAt(s.Start)
	last := d.LineAt(s.End)
	switch {
	case strings.TrimSpace(d.Before(s.Start)) != "" || !lineRest.MatchString(d.Text[s.End:d.LineEnd(s.End)]):
	case last < len(d.Lines):
		s = Span{d.Lines[first-1].Start, d.Lines[last].Start}
	case first > 1:
		s = Span{d.Lines[first-2].End, len(d.Text)}
	}
	return Splice{Span: s}
}

// CutFromFlow removes a member of a flow collection, and a comma next to it.
func (d *Source) CutFromFlow(s Span) Splice {
	if comma := nextComma.FindString(d.Text[s.End:]); comma != "" {
		s.End += len(comma)
	} else if rest, ok := strings.CutSuffix(strings.TrimRight(d.Text[:s.Start], " \t"), ","); ok {
		s.Start = len(rest)
	}
	return d.Cut(s)
}

// Start returns where a node starts. The parser counts columns in characters.
func (d *Source) Start(n *yaml.Node) int {
	at := d.Lines[min(n.Line, len(d.Lines))-1].Start
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.Text[at:])
		at += size
	}
	return at
}

// Content returns where a node starts, past its anchor and tag.
func (d *Source) Content(n *yaml.Node) int {
	at := d.Start(n)
	return at + len(properties.FindString(d.Text[at:]))
}

// Bracketed reports whether a collection has brackets of its own. The pair in [cron: x] has none.
func (d *Source) Bracketed(n *yaml.Node) bool {
	rest := d.Text[d.Content(n):]
	return strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "[")
}

// Token returns the span of an alias, of a scalar with its quotes, or of a block scalar's words.
func (d *Source) Token(n *yaml.Node) Span {
	at := d.Content(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return Span{at, at + len("*") + len(n.Value)}
	case n.Style&yaml.SingleQuotedStyle != 0:
		return Span{at, at + len(singleQuoted.FindString(d.Text[at:]))}
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return Span{at, at + len(doubleQuoted.FindString(d.Text[at:]))}
	case IsBlockScalar(n):
		at = d.LineEnd(at)
	}
	s := Span{at, at}
	for i, word := range strings.Fields(n.Value) {
		skipped := strings.Index(d.Text[s.End:], word)
		if skipped < 0 {
			break
		}
		if i == 0 {
			s.Start += skipped
		}
		s.End += skipped + len(word)
	}
	return s
}

// End returns where a node ends.
func (d *Source) End(n *yaml.Node) int {
	if n.Kind == yaml.ScalarNode || n.Kind == yaml.AliasNode {
		return d.Token(n).End
	}
	at := min(d.Content(n)+1, len(d.Text))
	if len(n.Content) > 0 {
		at = d.End(n.Content[len(n.Content)-1])
	}
	if d.Bracketed(n) {
		at += len(flowEnd.FindString(d.Text[at:]))
	}
	return at
}

// IsFlow reports whether a collection is in flow style, like [a] or {a: b}.
func IsFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// IsBlockScalar reports whether a scalar is written under a | or a >.
func IsBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }
