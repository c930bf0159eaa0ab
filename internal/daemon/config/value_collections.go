package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Table is written as a mapping, or as a list of NAME=VALUE or NAME:VALUE, as in Compose.
type Table[T any] []Entry[T]

func (Table[T]) table() {}

// An Entry is one name of a [Table], with its value.
type Entry[T any] struct {
	Name  string
	Value T
}

func (t *Table[T]) read(d *decoder, key string, n *yaml.Node) {
	for _, p := range d.entries(key, n, "=:") {
		entry := Entry[T]{Name: p.name}
		inner := joinKey(key, p.name)
		d.recordPosition(inner, p.at)
		d.decodeValue(inner, p.value, reflect.ValueOf(&entry.Value).Elem())
		if !d.HasFault(inner) {
			*t = append(*t, entry)
		}
	}
}

// entries returns the pairs of a mapping, or of a list whose items are cut at
// the first separator. An item with no separator has the value [bare].
func (d *decoder) entries(key string, n *yaml.Node, separators string) []pair {
	if n.Kind != yaml.MappingNode {
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, each := range items(n) {
			each = resolveAlias(each)
			switch {
			case each.Kind == yaml.MappingNode && len(each.Content) == 2:
				mapping.Content = append(mapping.Content, each.Content...)
			case each.Kind != yaml.ScalarNode || isEmpty(each):
				d.refuseAt(positionOf(each), key, "has an item that is not one name with its value: write NAME: VALUE, one to a line, with no dash")
			default:
				name := *each
				value := &yaml.Node{Kind: yaml.ScalarNode, Tag: nameOnlyTag}
				if i := strings.IndexAny(each.Value, separators); i >= 0 {
					name.Value = each.Value[:i]
					value = textNode(each.Value[i+1:])
				}
				name.Value = strings.TrimSpace(name.Value)
				value.Line = each.Line
				value.Column = each.Column
				mapping.Content = append(mapping.Content, &name, value)
			}
		}
		n = mapping
	}
	pairs := d.pairs(key, n)
	if !d.checkLength(key, len(pairs)) {
		return nil
	}
	// The order has no meaning, so a reload must not see a change in it.
	slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.name, b.name) })
	return pairs
}

// nameOnlyTag is the tag of the value of a list's item that is a name alone.
const nameOnlyTag = "!!bare"

// A List is written as a sequence, or as its one item alone.
type List[T any] []T

// Named is a mapping whose keys the operator chooses, in the order of the file.
type Named[T any] []struct {
	Name  string
	Value T
}

func (Named[T]) named() {}

// Words is a list whose items may also be joined by commas.
type Words []string

func (w *Words) read(d *decoder, key string, n *yaml.Node) {
	var list []string
	d.decodeList(key, n, reflect.ValueOf(&list).Elem())
	words := strings.Fields(strings.ReplaceAll(strings.Join(list, ","), ",", " "))
	if d.checkLength(key, len(words)) {
		*w = words
	}
}
