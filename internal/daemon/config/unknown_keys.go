package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// suggest advises on a key that a struct lacks. It also returns the struct's own
// key that was probably meant, if there is one.
func suggest(name string, t reflect.Type) (meant, advice string) {
	name = strings.ToLower(fmt.Sprintf("%.40s", name))
	keys := keysOf(t)
	for i, key := range keys {
		for _, spelling := range []string{name, strings.TrimSuffix(name, "s")} {
			if inner := structOf(t.Field(i).Type); inner != nil && slices.Contains(keysOf(inner), spelling) && !slices.Contains(keys, spelling) {
				return key, "did you mean " + key + "." + spelling + "?"
			}
		}
	}
	distance := func(key string) int {
		if len(name) >= 3 && (strings.HasPrefix(key, name) || strings.HasPrefix(name, key)) {
			return 1
		}
		return levenshtein.ComputeDistance(name, key)
	}
	nearest := slices.MinFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	switch {
	case strings.HasPrefix(name, nearest+":"):
		return nearest, "put a space after the colon of " + nearest
	case distance(nearest) <= max(2, len(nearest)/3):
		return nearest, "did you mean " + nearest + "?"
	default:
		return "", "the nearest is " + nearest + ", and the keys here are " + strings.Join(keys, ", ")
	}
}

// outdented reports whether an entry is named after one of the keys that it
// should hold, and has what would suit that key better than an entry.
func outdented(entry pair, t reflect.Type) bool {
	keys, n := keysOf(t), follow(entry.value)
	i := slices.Index(keys, entry.name)
	if i < 0 || empty(n) {
		return false
	}
	if n.Kind != yaml.MappingNode {
		return true
	}
	inner, suits := structOf(t.Field(i).Type), false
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
	holder reflect.Type
}

// flooded reports whether there are more unknown keys than can be listed, which ends the reading.
func (d *decoder) flooded() bool { return len(d.advised) > maxFaults }

// refuseUnknown refuses a key that its holder lacks, and names the one that was meant.
func (d *decoder) refuseUnknown(key string, p pair, holder reflect.Type) {
	unknown := unknownKey{p.name, holder}
	s, known := d.advised[unknown]
	if !known {
		s.meant, s.advice = suggest(p.name, holder)
		d.advised[unknown] = s
	}
	d.refuseAt(p.at, join(key, p.name), "is not a key: "+s.advice)
	if s.meant != "" {
		d.refused[join(key, s.meant)] = true
	}
}
