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

// read takes a Dockerfile's path or its folder's, alone or with a context.
func (b *Build) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.fields(key, n, reflect.ValueOf(b).Elem())
	} else {
		d.value(key, n, reflect.ValueOf(&b.Dockerfile).Elem())
	}
	if d.Faulty(key) || *b == (Build{}) {
		return
	}
	if info, err := os.Stat(string(b.Context)); b.Context != "" && (err != nil || !info.IsDir()) {
		d.Refuse(key+".context", "is not a folder: name the one that COPY and ADD read, or leave it out for the Dockerfile's")
		return
	}
	path := string(cmp.Or(b.Dockerfile, b.Context))
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "Dockerfile")
	}
	if _, err := os.Stat(path); err != nil {
		d.Refuse(key, "leads to no Dockerfile at "+strconv.Quote(path)+": "+errors.Unwrap(err).Error()+": name one, or its folder, from the config's own folder")
	}
	b.Dockerfile = Path(path)
}
