// Package yamledit edits a YAML file, and changes no byte that need not change.
//
// The parser says where each node starts, and the text is spliced there. [Set] does that for one value.
// Other edits are built from a [Source]. Parse their result again, as Set does, to check what it means.
package yamledit

import (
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
// it is used. A path inside an anchor that is in use is refused, and so is a
// result in which anything but that value differs.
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
	d, err := parse(string(file))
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
		edit, done, err := d.step(path, value)
		if err != nil {
			return nil, err
		}
		text := Apply(d.Text, []Splice{edit})
		d, err = parse(text)
		if err != nil {
			break
		}
		if done && maps.Equal(want, leaves(d.root)) {
			return []byte(text), nil
		}
	}
	return nil, errForm
}

// step sets the value, or else gives the path a mapping of its own in place of an inherited one.
func (d document) step(path []string, value string) (edit Splice, done bool, err error) {
	var key *yaml.Node
	for n := d.root; ; path = path[1:] {
		switch {
		case n.Anchor != "" && aliased(d.root, n):
			return Splice{}, false, fmt.Errorf("the anchor &%s shares it with other keys", n.Anchor)
		case len(path) == 0, key != nil && isEmpty(n):
			edit, err = d.replace(key, n, nest(path, value))
			return edit, true, err
		case n.Kind == yaml.AliasNode:
			edit, err = d.replace(key, n, "{<<: *"+n.Value+"}")
			return edit, false, err
		case n.Kind != yaml.MappingNode:
			return Splice{}, false, fmt.Errorf("line %d holds no mapping", n.Line)
		}
		holder := n
		key, n = written(holder, path[0])
		if key != nil {
			continue
		}
		if inherited := entries(holder)[path[0]]; inherited != nil && len(path) > 1 && !isEmpty(inherited) {
			return d.addEntry(holder, path[0]+": "+flatCopy(inherited)), false, nil
		}
		return d.addEntry(holder, path[0]+": "+nest(path[1:], value)), true, nil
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
	*Source
	root *yaml.Node
}

func parse(text string) (document, error) {
	for stream := yaml.NewDecoder(strings.NewReader(text)); ; {
		var next yaml.Node
		if err := stream.Decode(&next); err != nil {
			return document{}, fmt.Errorf("read the file: %w", err)
		}
		if root := next.Content[0]; !isEmpty(root) {
			// Decoding refuses aliases that hold themselves or expand without bound.
			return document{NewSource(text), root}, root.Decode(new(any))
		}
	}
}
