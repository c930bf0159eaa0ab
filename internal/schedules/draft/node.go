package draft

import (
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

type field struct {
	key   string
	value *yaml.Node
}

func mapping(fields ...field) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fields {
		put(n, f.key, f.value)
	}
	return n
}

func put(mapping *yaml.Node, key string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, scalar(key), value)
}

func sorted(values map[string]string) *yaml.Node {
	n := mapping()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		put(n, key, scalar(values[key]))
	}
	return n
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// bare is a number, a boolean or null.
func bare(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
}

var (
	plainForm = regexp.MustCompile(`^[A-Za-z./$][ -~]*$`)
	blockForm = regexp.MustCompile(`^[!-~][\pL\pN\t -~]*\n([\pL\pN\t\n -~]*[\pL\pN!-~]\n?)?$`)
)

// scalar is a string in the most readable style that every YAML parser reads alike. Double quotes can escape the rest.
func scalar(text string) *yaml.Node {
	n := quoted(text)
	switch {
	case plainForm.MatchString(text):
		n.Style = 0 // the encoder adds quotes where they are needed
	case blockForm.MatchString(text):
		n.Style = yaml.LiteralStyle
	}
	return n
}
