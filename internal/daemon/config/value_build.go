package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// read accepts a Dockerfile's path or its folder's, alone or with a context.
func (b *Build) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.decodeStruct(key, n, reflect.ValueOf(b).Elem())
	} else {
		d.decodeValue(key, n, reflect.ValueOf(&b.Dockerfile).Elem())
	}
	if d.HasFault(key) || !b.isSet() {
		return
	}
	if b.Dockerfile == "" && b.Context == "" {
		d.Refuse(key+".dockerfile", "is missing, and args needs it: name a Dockerfile, or its folder")
		return
	}
	if info, err := os.Stat(string(b.Context)); b.Context != "" && (err != nil || !info.IsDir()) {
		d.Refuse(key+".context", "is not a folder: name the folder that COPY and ADD read, or leave it out to use the Dockerfile's folder")
		return
	}
	path := string(cmp.Or(b.Dockerfile, b.Context))
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "Dockerfile")
	}
	if _, err := os.Stat(path); err != nil {
		d.Refuse(key, "has no Dockerfile at "+strconv.Quote(path)+": "+errors.Unwrap(err).Error()+": give the path of a Dockerfile or its folder, relative to the config's folder")
	}
	b.Dockerfile = Path(path)
}

func (b Build) isSet() bool { return b.Dockerfile != "" || b.Context != "" || len(b.Args) > 0 }

// BuildArgs is written as a mapping, or as a list of NAME=VALUE.
type BuildArgs Table[string]

// read refuses a name alone, which Compose would take from the environment.
func (a *BuildArgs) read(d *decoder, key string, n *yaml.Node) {
	for _, p := range d.entries(key, n, "=") {
		inner := joinKey(key, p.name)
		d.recordPosition(inner, p.at)
		tag := resolveAlias(p.value).Tag
		if tag == nameOnlyTag || tag == "!!null" {
			d.Refuse(inner, `has no value, and is not read from the environment: write NAME: VALUE, with "" for an empty one`)
			continue
		}
		entry := Entry[string]{Name: p.name}
		d.decodeValue(inner, p.value, reflect.ValueOf(&entry.Value).Elem())
		*a = append(*a, entry)
	}
}
