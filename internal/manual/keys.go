package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/listlimit"
)

// A keyGroup is a struct of the config whose keys have a section of their own.
type keyGroup struct {
	name   string
	keys   reflect.Type
	prefix string
}

var keyGroups = []keyGroup{
	{"top", reflect.TypeFor[config.File](), ""},
	{"github", reflect.TypeFor[config.GitHub](), ""},
	{"profile", reflect.TypeFor[config.Profile](), ""},
	{"docker", reflect.TypeFor[config.Docker](), "docker."},
	{"swarm", reflect.TypeFor[config.Swarm](), "swarm."},
	{"tart", reflect.TypeFor[config.Tart](), "tart."},
}

func keySections() (sections []section) {
	for _, group := range keyGroups {
		var out strings.Builder
		writeKeys(&out, group.keys, group.prefix, "")
		sections = append(sections, section{group.name, out.String()})
	}
	remote := remoteKeys(reflect.TypeFor[config.Profile](), "")
	return append(sections,
		section{"remote", strings.Join(remote, ", ") + "."},
		section{"limit", "Every list or mapping takes up to " + withCommas(listlimit.Default) + " entries, unless its key states another limit."},
	)
}

// writeKeys lists the keys of a struct, each with those below it.
func writeKeys(out *strings.Builder, keys reflect.Type, prefix, indent string) {
	for field := range keys.Fields() {
		fmt.Fprintf(out, "%s- %s: %s\n", indent, code(prefix+field.Tag.Get("yaml")), describe(field))
		below := keysBelow(field.Type)
		hasOwnSection := slices.ContainsFunc(keyGroups, func(g keyGroup) bool { return g.keys == below })
		if below != nil && !hasOwnSection {
			writeKeys(out, below, "", indent+"  ")
		}
	}
}

func describe(field reflect.StructField) string {
	text := markdown(field.Tag.Get("doc"))
	if field.Tag.Get("schema") == "required" {
		text += " Required."
	}
	if limit := config.MaxEntries(field); limit != 0 && limit != listlimit.Default {
		text += " Up to " + withCommas(limit) + " entries."
	}
	return text
}

// keysBelow returns the struct of keys that a value holds, or nil if it holds none.
func keysBelow(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysBelow(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("doc") != "" {
				return t
			}
			if below := keysBelow(field.Type); below != nil {
				return below
			}
		}
	}
	return nil
}

// remoteKeys returns the keys that a profiles_from file may set. A key stands for those below it, if all are allowed.
func remoteKeys(keys reflect.Type, prefix string) (allowed []string) {
	isLocal := func(field reflect.StructField) bool { return field.Tag.Get("remote") != "ok" }
	for field := range keys.Fields() {
		key := prefix + field.Tag.Get("yaml")
		below := keysBelow(field.Type)
		switch {
		case isLocal(field):
		case below != nil && slices.ContainsFunc(reflect.VisibleFields(below), isLocal):
			allowed = append(allowed, remoteKeys(below, key+".")...)
		default:
			allowed = append(allowed, code(key))
		}
	}
	return allowed
}
