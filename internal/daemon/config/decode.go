package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
)

const (
	oneValueProblem = "must be one value, not a list or a mapping"
	notUTF8Problem  = "holds bytes that are not UTF-8: save the file as UTF-8"
)

// A decoder fills a document's structs from YAML nodes, by their types. A value
// that it refuses leaves its field zero.
type decoder struct {
	*Document
	dirs     Dirs
	tooLarge bool
	advised  map[unknownKey]suggestion // as aliases repeat a mistake
}

// decode reports whether the document is fit for further checks.
func (d *Document) decode(root *yaml.Node, dirs Dirs) bool {
	dec := decoder{Document: d, dirs: dirs, advised: map[unknownKey]suggestion{}}
	dec.value("", root, reflect.ValueOf(&d.File).Elem())
	if dec.flooded() {
		return false
	}
	for _, p := range d.Profiles {
		d.checkProfile(ProfileKey(p.Name), p.Value)
	}
	d.checkEvidence()
	return !dec.tooLarge && root.Kind == yaml.MappingNode
}

func (d *decoder) value(key string, n *yaml.Node, out reflect.Value) {
	n = follow(n)
	_, named := reflect.TypeAssert[interface{ named() }](out)
	shaped, ownShape := reflect.TypeAssert[shape](out.Addr())
	_, isScalar := reflect.TypeAssert[scalar](out.Addr())
	switch kind := out.Kind(); {
	case d.flooded():
	case tagged(n):
		d.Refuse(key, taggedProblem)
	case empty(n):
	case ownShape:
		shaped.read(d, key, n)
	case kind == reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		d.value(key, n, out.Elem())
	case named && n.Kind != yaml.MappingNode:
		d.Refuse(key, "must be a mapping: write each name with a colon after it and no dash before it")
	case named:
		d.names(key, n, out)
	case kind == reflect.Slice && !isScalar:
		d.list(key, n, out)
	case kind == reflect.Struct && n.Kind != yaml.MappingNode:
		d.Refuse(key, "must be a mapping, with a space after each colon: its keys are "+strings.Join(keysOf(out.Type()), ", "))
	case kind == reflect.Struct:
		d.fields(key, n, out)
	case n.Kind != yaml.ScalarNode:
		d.Refuse(key, oneValueProblem)
	default:
		if err := d.scalar(strings.TrimSpace(n.Value), out); err != nil {
			d.Refuse(key, err.Error())
		}
	}
}

func (d *decoder) fields(key string, n *yaml.Node, out reflect.Value) {
	keys := keysOf(out.Type())
	for _, p := range d.pairs(key, n) {
		inner := join(key, p.name)
		switch i := slices.Index(keys, p.name); {
		case d.flooded():
			return
		case i >= 0 && d.remote && out.Type().Field(i).Tag.Get("remote") != "ok":
			d.refuseAt(p.at, inner, localOnlyProblem)
		case i >= 0:
			d.mark(inner, p.at)
			d.value(inner, p.value, out.Field(i))
		case key != "" || !strings.HasPrefix(p.name, "x-"):
			d.refuseUnknown(key, p, out.Type())
		}
	}
}

func (d *decoder) names(key string, n *yaml.Node, out reflect.Value) {
	pairs := d.pairs(key, n)
	if len(pairs) > maxProfiles {
		d.Refuse(key, fmt.Sprintf("has %d entries, and the limit is %d", len(pairs), maxProfiles))
		d.tooLarge = true
		return
	}
	out.Set(reflect.MakeSlice(out.Type(), len(pairs), len(pairs)))
	for i, p := range pairs {
		inner := key + "." + p.name
		d.mark(inner, p.at)
		out.Index(i).FieldByName("Name").SetString(p.name)
		value := out.Index(i).FieldByName("Value")
		if i > 0 && outdented(p, value.Type()) {
			d.Refuse(inner, "is read as a name: if it is a key of the entry above, indent it like that one's other keys")
			continue
		}
		d.value(inner, p.value, value)
	}
}

func (d *decoder) list(key string, n *yaml.Node, out reflect.Value) {
	all := items(n)
	for i, each := range all {
		inner := item(key, i, len(all))
		at := placeOf(each)
		at.flag = d.places[key].flag
		d.mark(inner, at)
		if empty(follow(each)) {
			d.Refuse(inner, "is an empty item: fill it in or remove it")
		}
		value := reflect.New(out.Type().Elem()).Elem()
		d.value(inner, each, value)
		// A refused mapping stays, so that those after it keep their keys.
		if value.Kind() == reflect.Struct || !value.IsZero() {
			out.Set(reflect.Append(out, value))
		}
	}
}

// mark records where a key stands, unless that is known.
func (d *decoder) mark(key string, at place) {
	if _, known := d.places[key]; !known {
		d.places[key] = at
	}
}

func (d *decoder) scalar(text string, out reflect.Value) error {
	if redact.HasSecret(text) {
		return errors.New(secretProblem)
	}
	if strings.ContainsRune(text, utf8.RuneError) {
		return errors.New(notUTF8Problem)
	}
	if s, ok := reflect.TypeAssert[scalar](out.Addr()); ok {
		return s.parse(text, d.dirs)
	}
	switch out.Kind() {
	case reflect.Bool:
		b, err := parseBool(text)
		out.SetBool(b)
		return err
	case reflect.Int, reflect.Int64:
		n, err := parseInteger(text)
		out.SetInt(n)
		return err
	case reflect.Float64:
		n, err := parseNumber(text)
		out.SetFloat(n)
		return err
	default:
		out.SetString(text)
		return nil
	}
}

// keysOf returns the keys of a struct, in the order of its fields.
func keysOf(t reflect.Type) (keys []string) {
	for field := range t.Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}

// A scalar is a type with its own way of being written. Its error continues a
// sentence whose subject is the key.
type scalar interface {
	parse(text string, dirs Dirs) error
}

// A shape is a type that may be written as more than one kind of node.
type shape interface {
	read(d *decoder, key string, n *yaml.Node)
}

// word returns a node's text, or else records why it has none that can be used.
func (d *decoder) word(key string, n *yaml.Node) (text string, ok bool) {
	d.value(key, n, reflect.ValueOf(&text).Elem())
	return text, text != ""
}
