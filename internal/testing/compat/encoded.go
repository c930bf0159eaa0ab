package compat

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// encoded gathers what encoding/json writes for a Go type, a line for each path.
type encoded struct {
	lines []string
	open  []types.Type // the types that hold the one in hand
	err   error
}

// value adds a value and all within it. The caveat says how it may be missing.
func (e *encoded) value(path string, t types.Type, caveat string) {
	t = types.Unalias(t)
	if pointer, ok := t.(*types.Pointer); ok {
		e.value(path, pointer.Elem(), cmp.Or(caveat, ", or null"))
		return
	}
	kind := "the same as what holds it"
	if !slices.Contains(e.open, t) {
		e.open = append(e.open, t)
		kind = e.kind(path, t)
		e.open = e.open[:len(e.open)-1]
	}
	e.lines = append(e.lines, strings.TrimSpace(path)+": "+kind+caveat)
}

// kind names a value's JSON type, and adds what is within it.
func (e *encoded) kind(path string, t types.Type) string {
	switch {
	case t.String() == "time.Time":
		return "time"
	case t.String() == "time.Duration":
		return "nanoseconds"
	case hasMethod(t, "MarshalJSON"):
		return e.refuse(path, t)
	case hasMethod(t, "MarshalText"):
		return "string"
	}
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		e.fields(path, shape, "")
		return "object"
	case *types.Map:
		e.value(path+".*", shape.Elem(), "")
		return "object"
	case *types.Slice:
		if types.Identical(shape.Elem(), types.Typ[types.Byte]) {
			return "base64"
		}
		e.value(path+"[]", shape.Elem(), "")
		return "array"
	case *types.Array:
		e.value(path+"[]", shape.Elem(), "")
		return "array"
	case *types.Basic:
		e.constants(path, t)
		return basicKind(shape.Info())
	}
	return e.refuse(path, t)
}

func (e *encoded) refuse(path string, t types.Type) string {
	e.err = errors.Join(e.err, fmt.Errorf("%s is a %s, whose JSON cannot be told from its type: use a plain type", path, t))
	return "unknown"
}

func basicKind(info types.BasicInfo) string {
	switch {
	case info&types.IsBoolean != 0:
		return "boolean"
	case info&types.IsInteger != 0:
		return "integer"
	case info&types.IsFloat != 0:
		return "number"
	default:
		return "string"
	}
}

// constants adds the values that a named type's package declares for it.
func (e *encoded) constants(path string, t types.Type) {
	named, ok := t.(*types.Named)
	if !ok {
		return
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), t) {
			e.lines = append(e.lines, path+": may be "+c.Val().ExactString())
		}
	}
}

func (e *encoded) fields(path string, s *types.Struct, inherited string) {
	for i := range s.NumFields() {
		field := s.Field(i)
		tag := strings.Split(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		inner := field.Type()
		caveat := inherited
		pointer, isPointer := inner.(*types.Pointer)
		if isPointer {
			inner = pointer.Elem()
		}
		embedded, isStruct := inner.Underlying().(*types.Struct)
		inlined := field.Embedded() && isStruct && tag[0] == ""
		if (inlined && isPointer) || slices.Contains(tag[1:], "omitempty") || slices.Contains(tag[1:], "omitzero") {
			caveat = ", or absent"
		}
		if slices.Contains(tag[1:], "string") {
			caveat += ", in quotes"
		}
		if inlined {
			e.fields(path, embedded, caveat)
		} else if field.Exported() && tag[0] != "-" {
			e.value(path+"."+cmp.Or(tag[0], field.Name()), field.Type(), caveat)
		}
	}
}

func hasMethod(t types.Type, name string) bool {
	return types.NewMethodSet(types.NewPointer(t)).Lookup(nil, name) != nil
}
