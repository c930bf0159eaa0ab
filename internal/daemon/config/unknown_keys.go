package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

// suggest returns advice about a key that a struct does not have. It also returns the struct's own
// key that was probably meant, if there is one.
func suggest(name string, t reflect.Type) (meant, advice string) {
	name = strings.ToLower(fmt.Sprintf("%.40s", name))
	keys := keysOf(t)
	for i, key := range keys {
		for _, form := range []string{name, strings.TrimSuffix(name, "s")} {
			inner := structOf(t.Field(i).Type)
			belongsInside := inner != nil && slices.Contains(keysOf(inner), form)
			if belongsInside && !slices.Contains(keys, form) {
				return key, "did you mean " + key + "." + form + "?"
			}
		}
	}
	nearest := spelling.Nearest(name, keys)
	switch {
	case nearest == "":
		return "", "the keys here are " + strings.Join(keys, ", ")
	case strings.HasPrefix(name, nearest+":"):
		return nearest, "put a space after the colon of " + nearest
	default:
		return nearest, "did you mean " + nearest + "?"
	}
}

// looksOutdented reports whether an entry seems to be a key of the entry above it that is not
// indented enough: it has the name of such a key, and its value fits that key.
func looksOutdented(entry pair, t reflect.Type) bool {
	keys := keysOf(t)
	n := resolveAlias(entry.value)
	i := slices.Index(keys, entry.name)
	if i < 0 || isEmpty(n) {
		return false
	}
	if n.Kind != yaml.MappingNode {
		return true
	}
	inner := structOf(t.Field(i).Type)
	suits := false
	for keyAndValue := range slices.Chunk(n.Content, 2) {
		key := keyAndValue[0].Value
		if key == "<<" || slices.Contains(keys, key) {
			return false
		}
		suits = suits || inner == nil || slices.Contains(keysOf(inner), key)
	}
	return suits
}

// structOf returns the struct of keys that a field holds, or nil.
func structOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || slices.Contains(keysOf(t), "") {
		return nil
	}
	return t
}

type suggestion struct{ meant, advice string }

type unknownKey struct {
	name   string
	parent reflect.Type
}

// tooManyUnknownKeys reports whether there are more unknown keys than can be listed, which ends the reading.
func (d *decoder) tooManyUnknownKeys() bool { return len(d.suggestions) > maxFaults }

// refuseUnknown refuses a key that the struct does not have, and suggests the one that was meant.
func (d *decoder) refuseUnknown(key string, p pair, parent reflect.Type) {
	unknown := unknownKey{p.name, parent}
	s, known := d.suggestions[unknown]
	if !known {
		s.meant, s.advice = suggest(p.name, parent)
		d.suggestions[unknown] = s
	}
	d.refuseAt(p.at, joinKey(key, p.name), "is not a key: "+s.advice)
	if s.meant != "" {
		d.refused[joinKey(key, s.meant)] = true
	}
}
