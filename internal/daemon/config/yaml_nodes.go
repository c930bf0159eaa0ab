package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// A pair is a key of a mapping, with its value.
type pair struct {
	name  string
	at    place
	value *yaml.Node
}

// pairs returns a mapping's keys in order, with those of its merge keys in their
// place. As YAML has it, a written key beats a merged one, and an earlier merge a later.
func (d *decoder) pairs(key string, mapping *yaml.Node) []pair {
	return d.appendPairs(nil, key, mapping, map[string]bool{})
}

// appendPairs adds the keys of a mapping that are not yet taken, and takes them.
func (d *decoder) appendPairs(all []pair, key string, mapping *yaml.Node, taken map[string]bool) []pair {
	won := map[*yaml.Node]bool{}
	for text, name := range d.written(key, mapping) {
		if !taken[text] {
			taken[text], won[name] = true, true
		}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		name, value := mapping.Content[i], mapping.Content[i+1]
		if won[name] {
			all = append(all, pair{follow(name).Value, placeOf(name), value})
		}
		if !isMerge(name) {
			continue
		}
		for _, source := range items(follow(value)) {
			if follow(source).Kind == yaml.MappingNode {
				all = d.appendPairs(all, key, follow(source), taken)
			} else {
				d.refuseAt(placeOf(source), join(key, "<<"), "must be the alias of a mapping, such as *defaults, or a list of them")
			}
		}
	}
	return all
}

// written returns a mapping's own keys by their text, less those that it refuses.
func (d *decoder) written(key string, mapping *yaml.Node) map[string]*yaml.Node {
	written := map[string]*yaml.Node{}
	for i := 0; i < len(mapping.Content); i += 2 {
		name := mapping.Content[i]
		switch first := written[follow(name).Value]; {
		case isMerge(name):
		case follow(name).Kind != yaml.ScalarNode:
			d.refuseAt(placeOf(name), key, "has a key that is not plain text: check for stray brackets")
		case redact.HasSecret(follow(name).Value):
			d.refuseAt(placeOf(name), key, secretProblem)
		case first != nil:
			d.refuseAt(placeOf(name), join(key, follow(name).Value), fmt.Sprintf("is set twice, first on line %d: keep one", first.Line))
		default:
			written[follow(name).Value] = name
		}
	}
	return written
}

func isMerge(name *yaml.Node) bool { return name.Tag == "!!merge" }

// items returns the items of a sequence, or any other node as the only item.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

// empty reports whether a key was left without a value, which is the same as leaving it out.
func empty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Tag == "!!null" || n.Value == "")
}

func placeOf(n *yaml.Node) place { return place{line: n.Line, column: n.Column} }

// child returns the value of a mapping's key, and adds the key if need be.
func child(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i+1]
		}
	}
	value := text("")
	mapping.Kind, mapping.Content = yaml.MappingNode, append(mapping.Content, text(name), value)
	return value
}

func text(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
