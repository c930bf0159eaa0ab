package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/listlimit"
)

// MaxEntries returns the most entries that the key of a struct's field may have. It is 0 if the key is not a list or a map.
func MaxEntries(field reflect.StructField) int {
	switch field.Type {
	case reflect.TypeFor[Budget](), reflect.TypeFor[Command](), reflect.TypeFor[JSON]():
	default:
		if kind := field.Type.Kind(); kind != reflect.Slice && kind != reflect.Map {
			return 0
		}
	}
	return limitOf(field.Tag.Get("yaml"))
}

// limitOf returns the limit of a list or a map, which goes by the last name in its key.
func limitOf(key string) int {
	switch key[strings.LastIndex(key, ".")+1:] {
	case "allow":
		return listlimit.Allow
	case "budget", "cost":
		return listlimit.Quantities
	case "github", "url":
		return listlimit.Pools
	case "labels":
		return listlimit.Labels
	case "peers":
		return listlimit.Peers
	case "schedule":
		return listlimit.Windows
	}
	return listlimit.Default
}

// checkLength reports whether a list or a map is within its limit. If not, it records a fault.
func (d *decoder) checkLength(key string, length int) bool {
	limit := limitOf(key)
	if length > limit {
		d.Refuse(key, listlimit.Problem(length, limit))
	}
	return length <= limit
}

// checkNestedLengths is checkLength for a node and all the lists and mappings inside it.
func (d *decoder) checkNestedLengths(key string, n *yaml.Node) bool {
	n = resolveAlias(n)
	length := len(n.Content)
	if n.Kind == yaml.MappingNode {
		length /= 2
	}
	if !d.checkLength(key, length) {
		return false
	}
	return !slices.ContainsFunc(n.Content, func(inner *yaml.Node) bool { return !d.checkNestedLengths(key, inner) })
}
