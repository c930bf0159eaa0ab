package config

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// DefaultMirrorSize is the max_size of a mirror that sets none.
const DefaultMirrorSize = 50 << 30

// Mirror is written as on, as off, or as its limits, which means on.
type Mirror struct {
	On     bool
	Limits MirrorLimits
}

// MaxSize returns the limit in force, in bytes.
func (m Mirror) MaxSize() int64 { return int64(cmp.Or(m.Limits.MaxSize, DefaultMirrorSize)) }

func (m *Mirror) read(d *decoder, key string, n *yaml.Node) {
	const forms = "must be on, off or a mapping such as {max_size: 50GiB}"
	switch n.Kind {
	case yaml.MappingNode:
		m.On = true
		d.decodeStruct(key, n, reflect.ValueOf(&m.Limits).Elem())
	case yaml.ScalarNode:
		text, ok := d.decodeString(key, n)
		on, err := parseBool(text)
		if ok && err != nil {
			d.Refuse(key, fmt.Sprintf("is %s, and %s", quote(text), forms))
		}
		m.On = on
	default:
		d.Refuse(key, "is a list, and "+forms)
	}
}

// MirrorSwitch is a profile's own mirror key. Empty follows the top level.
type MirrorSwitch string

// The values of a [MirrorSwitch].
const (
	MirrorOn  MirrorSwitch = "on"
	MirrorOff MirrorSwitch = "off"
)

func (s *MirrorSwitch) read(d *decoder, key string, n *yaml.Node) {
	on, err := parseBool(strings.TrimSpace(n.Value))
	switch {
	case err != nil:
		d.Refuse(key, "must be on or off: the mirror's size is set at the top level, as all profiles share it")
	case on:
		*s = MirrorOn
	default:
		*s = MirrorOff
	}
}

// Mirrors reports whether the keys ask for a profile's jobs to use the mirror. Its backend may still be unable to.
func (f File) Mirrors(p Profile) bool { return f.Mirror.On && p.Mirror != MirrorOff }
