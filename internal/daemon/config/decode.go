package config

import (
	"errors"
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
	dirs        Dirs
	tooLarge    bool
	suggestions map[unknownKey]suggestion // cached, because aliases can repeat one mistake many times
}

// decode fills the document from YAML, and reports whether enough was read for further checks.
func (d *Document) decode(root *yaml.Node, dirs Dirs) bool {
	dec := decoder{Document: d, dirs: dirs, suggestions: map[unknownKey]suggestion{}}
	dec.decodeValue("", root, reflect.ValueOf(&d.File).Elem())
	if dec.tooManyUnknownKeys() {
		return false
	}
	for _, p := range d.Profiles {
		d.checkProfile(ProfileKey(p.Name), p.Value)
	}
	d.checkListenAndAlerts()
	d.checkExtensions()
	return !dec.tooLarge && root.Kind == yaml.MappingNode
}

// decodeValue reads a node into out, in the way that out's type asks for.
func (d *decoder) decodeValue(key string, n *yaml.Node, out reflect.Value) {
	n = resolveAlias(n)
	_, isNamed := reflect.TypeAssert[interface{ named() }](out)
	reader, readsItself := reflect.TypeAssert[nodeReader](out.Addr())
	_, parsesItself := reflect.TypeAssert[textParser](out.Addr())
	kind := out.Kind()
	switch {
	case d.tooManyUnknownKeys():
	case hasCustomTag(n):
		d.Refuse(key, taggedProblem)
	case isEmpty(n):
	case readsItself:
		reader.read(d, key, n)
	case kind == reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		d.decodeValue(key, n, out.Elem())
	case isNamed && n.Kind != yaml.MappingNode:
		d.Refuse(key, "must be a mapping: write each name with a colon after it and no dash before it")
	case isNamed:
		d.decodeNamed(key, n, out)
	case kind == reflect.Slice && !parsesItself:
		d.decodeList(key, n, out)
	case kind == reflect.Struct && n.Kind != yaml.MappingNode:
		d.Refuse(key, "must be a mapping, with a space after each colon: its keys are "+strings.Join(keysOf(out.Type()), ", "))
	case kind == reflect.Struct:
		d.decodeStruct(key, n, out)
	case n.Kind != yaml.ScalarNode:
		d.Refuse(key, oneValueProblem)
	default:
		if err := d.decodeScalar(strings.TrimSpace(n.Value), out); err != nil {
			d.Refuse(key, err.Error())
		}
	}
}

func (d *decoder) decodeStruct(key string, n *yaml.Node, out reflect.Value) {
	keys := keysOf(out.Type())
	for _, p := range d.pairs(key, n) {
		inner := joinKey(key, p.name)
		i := slices.Index(keys, p.name)
		switch {
		case d.tooManyUnknownKeys():
			return
		case i >= 0 && d.remote && out.Type().Field(i).Tag.Get("remote") != "ok":
			d.refuseAt(p.at, inner, localOnlyProblem)
		case i >= 0:
			d.recordPosition(inner, p.at)
			d.decodeValue(inner, p.value, out.Field(i))
		case key == "" && strings.HasPrefix(p.name, "x-"): // ignored, as a place for anchors
		default:
			d.refuseUnknown(key, p, out.Type())
		}
	}
}

func (d *decoder) decodeNamed(key string, n *yaml.Node, out reflect.Value) {
	pairs := d.pairs(key, n)
	if !d.checkLength(key, len(pairs)) {
		d.tooLarge = true
		return
	}
	out.Set(reflect.MakeSlice(out.Type(), len(pairs), len(pairs)))
	for i, p := range pairs {
		inner := key + "." + p.name
		d.recordPosition(inner, p.at)
		out.Index(i).FieldByName("Name").SetString(p.name)
		value := out.Index(i).FieldByName("Value")
		if i > 0 && looksOutdented(p, value.Type()) {
			d.Refuse(inner, "is read as the name of a new entry: if it is a key of the entry above, indent it like that entry's other keys")
			continue
		}
		d.decodeValue(inner, p.value, value)
	}
}

func (d *decoder) decodeList(key string, n *yaml.Node, out reflect.Value) {
	all := items(n)
	if !d.checkLength(key, len(all)) {
		return
	}
	for i, each := range all {
		inner := itemKey(key, i, len(all))
		at := positionOf(each)
		at.flag = d.positions[key].flag
		d.recordPosition(inner, at)
		if isEmpty(resolveAlias(each)) {
			d.Refuse(inner, "is an empty item: fill it in or remove it")
		}
		value := reflect.New(out.Type().Elem()).Elem()
		d.decodeValue(inner, each, value)
		// A refused mapping stays, so that the items after it keep their indexes.
		if value.Kind() == reflect.Struct || !value.IsZero() {
			out.Set(reflect.Append(out, value))
		}
	}
}

// recordPosition records where a key is written, unless that is already known.
func (d *decoder) recordPosition(key string, at position) {
	if _, known := d.positions[key]; !known {
		d.positions[key] = at
	}
}

func (d *decoder) decodeScalar(text string, out reflect.Value) error {
	if redact.HasSecret(text) {
		return errors.New(secretProblem)
	}
	if strings.ContainsRune(text, utf8.RuneError) {
		return errors.New(notUTF8Problem)
	}
	if s, ok := reflect.TypeAssert[textParser](out.Addr()); ok {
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

// A textParser is a type that parses itself from one scalar. Its error is
// printed after the key, so it starts with a verb: "is not a size".
type textParser interface {
	parse(text string, dirs Dirs) error
}

// A nodeReader is a type that reads itself from any kind of node, and records its own faults.
type nodeReader interface {
	read(d *decoder, key string, n *yaml.Node)
}

// decodeString returns a node's text. If that cannot be used, it records a fault.
func (d *decoder) decodeString(key string, n *yaml.Node) (text string, ok bool) {
	d.decodeValue(key, n, reflect.ValueOf(&text).Elem())
	return text, text != ""
}
