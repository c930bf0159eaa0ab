package workflow

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

const (
	byteOrderMark = "\ufeff"
	// maxExpanded bounds a file with its aliases written out, at nodeSize bytes a node besides its text.
	maxExpanded = 4 * MaxSize
	nodeSize    = 16
	maxDepth    = 100
)

// A document is a file's text and its YAML, which is small enough to walk with its aliases followed.
type document struct {
	*yamledit.Source
	root *yaml.Node
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: max(line, 1), Message: fmt.Sprintf(format, args...)}
}

func load(data []byte) (*document, error) {
	switch {
	case len(data) > MaxSize:
		return nil, errorAt(1, "the file has %d bytes, and the limit is %d", len(data), MaxSize)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return nil, errorAt(1, "the file is in UTF-16: save it as UTF-8")
	}
	d := &document{Source: yamledit.NewSource(string(data))}
	for n := 1; n <= len(d.Lines); n++ {
		if line := d.Line(n); !utf8.ValidString(line) || strings.HasPrefix(line, byteOrderMark) {
			return nil, errorAt(n, "the text is not plain UTF-8: save the file as UTF-8")
		}
	}

	roots, fault := decode(d.Text)
	switch {
	case fault != nil:
		return nil, d.syntaxError(fault)
	case len(roots) == 0:
		return nil, errorAt(1, "the file is empty, or holds only comments")
	case len(roots) > 1:
		return nil, errorAt(roots[1].Line, "a second YAML document starts here, and a workflow file holds one")
	case roots[0].Kind != yaml.MappingNode:
		return nil, errorAt(roots[0].Line, "a workflow is a map, with keys such as on and jobs")
	}
	d.root = roots[0]
	room := maxExpanded
	if err := checkSize(d.root, 0, &room); err != nil {
		return nil, err
	}
	return d, checkKeys(d.root)
}

func checkSize(n *yaml.Node, depth int, room *int) *Error {
	*room -= nodeSize + len(n.Value)
	switch {
	case *room < 0:
		return errorAt(n.Line, "the workflow is too large once its aliases are written out: the limit is %d MiB", maxExpanded>>20)
	case depth > maxDepth:
		return errorAt(n.Line, "values nest more than %d deep, or an alias holds itself", maxDepth)
	case n.Kind == yaml.AliasNode:
		err := checkSize(n.Alias, depth, room)
		if err != nil {
			err.Line = n.Line
		}
		return err
	}
	for _, child := range n.Content {
		if err := checkSize(child, depth+1, room); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys refuses the keys that GitHub refuses, which could also hide a value from a check.
func checkKeys(root *yaml.Node) error {
	for n := range walk(root) {
		if n.Kind != yaml.MappingNode {
			continue
		}
		seen := map[string]int{}
		for key := range pairs(n) {
			name := text(key)
			if key.Tag == "!!merge" {
				return errorAt(key.Line, "GitHub does not accept merge keys (<<): alias the whole value, or write the keys out")
			}
			if first, ok := seen[name]; ok && name != "" {
				return errorAt(key.Line, "the key %.80q is already on line %d", name, first)
			}
			seen[name] = key.Line
		}
	}
	return nil
}

// walk yields a node and all that is written inside it, in file order. It follows no alias.
func walk(root *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		var visit func(*yaml.Node) bool
		visit = func(n *yaml.Node) bool {
			return yield(n) && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !visit(child) })
		}
		visit(root)
	}
}

// The functions below follow an alias that they are given, and take nil for a node that is absent.

func follow(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func is(n *yaml.Node, kind yaml.Kind) bool { return n != nil && follow(n).Kind == kind }

func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if !is(n, yaml.MappingNode) {
			return
		}
		for pair := range slices.Chunk(follow(n).Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func lookup(n *yaml.Node, name string) (key, value *yaml.Node) {
	for key, value := range pairs(n) {
		if text(key) == name {
			return key, value
		}
	}
	return nil, nil
}

func get(n *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		_, n = lookup(n, name)
	}
	return n
}

func items(n *yaml.Node) []*yaml.Node {
	if !is(n, yaml.SequenceNode) {
		return nil
	}
	return follow(n).Content
}

func scalar(n *yaml.Node) Value {
	if !is(n, yaml.ScalarNode) || follow(n).Tag == "!!null" {
		return Value{}
	}
	return Value{follow(n).Value, n.Line}
}

func text(n *yaml.Node) string { return scalar(n).Text }

// scalars reads one scalar, or a list of them.
func scalars(n *yaml.Node) (values []Value) {
	for _, item := range append([]*yaml.Node{n}, items(n)...) {
		if v := scalar(item); v.Text != "" {
			values = append(values, v)
		}
	}
	return values
}
