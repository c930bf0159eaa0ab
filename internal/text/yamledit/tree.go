package yamledit

import (
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

func follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Tag == "!!null" || n.Value == "")
}

// aliased reports whether any alias within a node stands for the anchored one.
func aliased(within, anchored *yaml.Node) bool {
	return within.Alias == anchored || slices.ContainsFunc(within.Content, func(n *yaml.Node) bool { return aliased(n, anchored) })
}

// written returns a mapping's own entry of a name, or nils.
func written(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if follow(pair[0]).Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

// entries returns a collection's values by key or index. A written key beats a merged one, and an earlier merge a later.
func entries(n *yaml.Node) map[string]*yaml.Node {
	all := map[string]*yaml.Node{}
	if n.Kind != yaml.MappingNode {
		for i, item := range n.Content {
			all[strconv.Itoa(i)] = follow(item)
		}
		return all
	}
	for pair := range slices.Chunk(n.Content, 2) {
		sources := []*yaml.Node{follow(pair[1])}
		if pair[0].Tag != "!!merge" {
			all[follow(pair[0]).Value] = sources[0]
			continue
		}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range sources {
			for key, value := range entries(follow(source)) {
				if all[key] == nil {
					all[key] = value
				}
			}
		}
	}
	return all
}

// leaves returns what a document means: the text of each value that holds no other, by its leafKey.
func leaves(root *yaml.Node) map[string]string {
	all := map[string]string{}
	var visit func(n *yaml.Node, path []string)
	visit = func(n *yaml.Node, path []string) {
		inner := entries(n)
		for key, value := range inner {
			visit(value, append(path, key))
		}
		if isEmpty(n) {
			all[leafKey(path)] = ""
		} else if len(inner) == 0 {
			all[leafKey(path)] = n.Value
		}
	}
	visit(root, nil)
	return all
}

func leafKey(path []string) string { return fmt.Sprintf("%q", path) }
