package config

import "go.yaml.in/yaml/v3"

const (
	maxExpansion = 16 << 20
	// nodeWeight is what a node counts for besides its text. A file with no
	// alias has at most a node to a byte, and so stays within the limit.
	nodeWeight = 15
)

// unboundedAlias returns the first alias that holds itself or takes the document
// past maxExpansion, or nil. It visits each written node once.
func unboundedAlias(root *yaml.Node) *yaml.Node {
	total := 0
	sizes := map[*yaml.Node]int{} // of the anchors that have ended
	var walk func(*yaml.Node) *yaml.Node
	walk = func(n *yaml.Node) *yaml.Node {
		if n.Kind == yaml.AliasNode {
			size, ended := sizes[n.Alias]
			total += size
			if !ended || total > maxExpansion {
				return n
			}
			return nil
		}
		before := total
		total += nodeWeight + len(n.Value)
		for _, child := range n.Content {
			if alias := walk(child); alias != nil {
				return alias
			}
		}
		if n.Anchor != "" {
			sizes[n] = total - before
		}
		return nil
	}
	return walk(root)
}

// resolveAlias returns the node that an alias stands for, and any other node as it is.
func resolveAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
