package config

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// History is written as on, as off, or as its limits.
type History struct {
	Off    bool
	Limits Retention
}

func (h *History) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.decodeStruct(key, n, reflect.ValueOf(&h.Limits).Elem())
		return
	}
	on, err := parseBool(strings.TrimSpace(n.Value))
	if err != nil {
		d.Refuse(key, "must be off, or a mapping: its keys are "+strings.Join(keysOf(reflect.TypeFor[Retention]()), ", "))
		return
	}
	h.Off = !on
}
