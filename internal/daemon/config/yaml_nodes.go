package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// A pair is a key of a mapping, with its value.
type pair struct {
	name  string
	at    position
	value *yaml.Node
}

// pairs returns a mapping's keys in order, with those of its merge keys in their
// place. As in YAML, a mapping's own key wins over a merged one, and an earlier merge over a later.
func (d *decoder) pairs(key string, mapping *yaml.Node) []pair {
	return d.appendPairs(nil, key, mapping, map[string]bool{})
}

// appendPairs adds the keys of a mapping that are not yet taken, and takes them.
func (d *decoder) appendPairs(all []pair, key string, mapping *yaml.Node, taken map[string]bool) []pair {
	won := map[*yaml.Node]bool{}
	for text, name := range d.ownKeys(key, mapping) {
		if !taken[text] {
			taken[text] = true
			won[name] = true
		}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		name, value := mapping.Content[i], mapping.Content[i+1]
		if won[name] {
			all = append(all, pair{resolveAlias(name).Value, positionOf(name), value})
		}
		if !isMerge(name) {
			continue
		}
		for _, source := range items(resolveAlias(value)) {
			if resolveAlias(source).Kind == yaml.MappingNode {
				all = d.appendPairs(all, key, resolveAlias(source), taken)
			} else {
				d.refuseAt(positionOf(source), joinKey(key, "<<"), "must be the alias of a mapping, such as *defaults, or a list of them")
			}
		}
	}
	return all
}

// ownKeys returns a mapping's own keys by their text, except those that it refuses.
func (d *decoder) ownKeys(key string, mapping *yaml.Node) map[string]*yaml.Node {
	written := map[string]*yaml.Node{}
	for i := 0; i < len(mapping.Content); i += 2 {
		name := mapping.Content[i]
		first := written[resolveAlias(name).Value]
		switch {
		case isMerge(name):
		case resolveAlias(name).Kind != yaml.ScalarNode:
			d.refuseAt(positionOf(name), key, "has a key that is not plain text: check for stray brackets")
		case redact.HasSecret(resolveAlias(name).Value):
			d.refuseAt(positionOf(name), key, secretProblem)
		case first != nil:
			d.refuseAt(positionOf(name), joinKey(key, resolveAlias(name).Value), fmt.Sprintf("is set twice, first on line %d: keep one", first.Line))
		default:
			written[resolveAlias(name).Value] = name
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

// isEmpty reports whether a key was left without a value, which is the same as leaving it out.
func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Tag == "!!null" || n.Value == "")
}

func positionOf(n *yaml.Node) position { return position{line: n.Line, column: n.Column} }

// ensureChild returns the value of a mapping's key, and adds the key if need be.
func ensureChild(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i+1]
		}
	}
	value := textNode("")
	mapping.Kind = yaml.MappingNode
	mapping.Content = append(mapping.Content, textNode(name), value)
	return value
}

func textNode(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
