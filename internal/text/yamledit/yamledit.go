// Package yamledit changes a value in a YAML file, and no byte that need not change.
//
// The parser says where each node starts, and the text is spliced there. The
// result is parsed again, and refused unless that one value is all that differs.
package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var errForm = errors.New("it is written in a form that cannot be edited in place")

// Set returns the file with a value at a path of mapping keys, which are added
// if need be. The keys and the value must need no quotes.
//
// What the path inherits through an alias or a merge key is overridden where
// it is used. A path inside an anchor that is in use is refused.
func Set(file []byte, path []string, value string) ([]byte, error) {
	if !utf8.Valid(file) {
		return nil, errors.New("the file is not UTF-8: save it as that")
	}
	edited, err := set(file, path, value)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be set: %w", strings.Join(path, "."), err)
	}
	return edited, nil
}

func set(file []byte, path []string, value string) ([]byte, error) {
	d, err := parse(file)
	if err != nil {
		return nil, err
	}
	want := leaves(d.root)
	for i := range path {
		if above := leafKey(path[:i]); want[above] == "" {
			delete(want, above)
		}
	}
	want[leafKey(path)] = value

	// Each key of the path takes at most two steps: to open an alias, and to add the next key.
	for range 2 * len(path) {
		text, done, err := d.step(path, value)
		if err != nil {
			return nil, err
		}
		if d, err = parse(text); err != nil {
			break
		}
		if done && maps.Equal(want, leaves(d.root)) {
			return text, nil
		}
	}
	return nil, errForm
}

// step sets the value, or else gives the path a mapping of its own in place of an inherited one.
func (d document) step(path []string, value string) (text []byte, done bool, err error) {
	var key *yaml.Node
	for n := d.root; ; path = path[1:] {
		switch {
		case n.Anchor != "" && aliased(d.root, n):
			return nil, false, fmt.Errorf("the anchor &%s shares it with other keys", n.Anchor)
		case len(path) == 0 || key != nil && isEmpty(n):
			text, err = d.replace(key, n, nest(path, value))
			return text, true, err
		case n.Kind == yaml.AliasNode:
			text, err = d.replace(key, n, "{<<: *"+n.Value+"}")
			return text, false, err
		case n.Kind != yaml.MappingNode:
			return nil, false, fmt.Errorf("line %d holds no mapping", n.Line)
		}
		holder := n
		if key, n = written(holder, path[0]); key != nil {
			continue
		}
		if inherited := entries(holder)[path[0]]; inherited != nil && len(path) > 1 && !isEmpty(inherited) {
			return d.insert(holder, path[0]+": "+flatCopy(inherited)), false, nil
		}
		return d.insert(holder, path[0]+": "+nest(path[1:], value)), true, nil
	}
}

// nest writes a value under some keys, in flow style.
func nest(path []string, value string) string {
	for _, key := range slices.Backward(path) {
		value = "{" + key + ": " + value + "}"
	}
	return value
}

// flatCopy writes a mapping of plain values in flow style. Of any other node the copy is unfaithful, and so refused.
func flatCopy(mapping *yaml.Node) string {
	var parts []string
	all := entries(mapping)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		parts = append(parts, key+": "+all[key].Value)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// A document is a file, and the first YAML document in it that is not empty.
type document struct {
	text []byte
	root *yaml.Node
}

func parse(text []byte) (document, error) {
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		if err := stream.Decode(&next); err != nil {
			return document{}, fmt.Errorf("read the file: %w", err)
		}
		if root := next.Content[0]; !isEmpty(root) {
			// Decoding refuses aliases that hold themselves or expand without bound.
			return document{text, root}, root.Decode(new(any))
		}
	}
}
