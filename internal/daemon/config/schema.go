package config

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// A Schema is a JSON Schema of draft 7, which editors know best.
type Schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Title                string             `json:"title,omitempty"`
	Description          string             `json:"description,omitempty"`
	Ref                  string             `json:"$ref,omitempty"`
	Type                 []string           `json:"type,omitempty"`
	Enum                 []string           `json:"enum,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	Minimum              *int               `json:"minimum,omitempty"`
	MaxLength            *int               `json:"maxLength,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	PatternProperties    map[string]*Schema `json:"patternProperties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
	Definitions          map[string]*Schema `json:"definitions,omitempty"`

	// never makes it the schema false, which accepts nothing.
	never bool
}

// MarshalJSON implements [json.Marshaler].
func (s *Schema) MarshalJSON() ([]byte, error) {
	if s.never {
		return []byte("false"), nil
	}
	type fields Schema
	return json.Marshal((*fields)(s))
}

// JSONSchema describes [File]. It accepts everything that the loader does, and leaves
// conflicts between keys to the loader.
func JSONSchema() *Schema {
	defined := definitions{"empty": {Type: []string{"null", "string"}, MaxLength: new(0)}}
	root := defined.object(reflect.TypeFor[File]())
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Title = "PitCrew config"
	root.Definitions = defined
	root.PatternProperties = map[string]*Schema{"^x-": {Description: "Ignored: a place for anchors."}}
	root.AnyOf = []*Schema{{Required: []string{"profiles"}}, {Required: []string{"profiles_from"}}}
	return root
}

// definitions holds the schema of each struct once, by its name.
type definitions map[string]*Schema

// schemaOf mirrors [decoder.decodeValue]: a type that reads itself has a custom schema, and any other goes by its kind.
func (d definitions) schemaOf(t reflect.Type) *Schema {
	if form := d.customSchema(reflect.Zero(t)); form != nil {
		return form
	}
	pointer := reflect.PointerTo(t)
	kind := t.Kind()
	switch {
	case t.Implements(reflect.TypeFor[interface{ named() }]()):
		return mappingOf(optional(d.schemaOf(valueOf(t))))
	case t.Implements(reflect.TypeFor[interface{ table() }]()):
		return tableOf(optional(d.schemaOf(valueOf(t))))
	case pointer.Implements(reflect.TypeFor[nodeReader]()), pointer.Implements(reflect.TypeFor[textParser]()):
		panic("config: " + t.Name() + " reads itself, so it needs a case in schema_values.go")
	case kind == reflect.Pointer:
		return d.schemaOf(t.Elem())
	case kind == reflect.Slice:
		return listOf(d.schemaOf(t.Elem()))
	case kind == reflect.Struct:
		return d.ref(t)
	case kind == reflect.Bool:
		return boolean()
	case kind == reflect.Int:
		return integer(new(0))
	case kind == reflect.Int64:
		return integer(nil)
	case kind == reflect.Float64:
		return amount()
	default:
		return anyText()
	}
}

// valueOf returns the type of the values of a [Named] or a [Table].
func valueOf(t reflect.Type) reflect.Type {
	field, _ := t.Elem().FieldByName("Value")
	return field.Type
}

func (d definitions) ref(t reflect.Type) *Schema {
	if d[t.Name()] == nil {
		d[t.Name()] = d.object(t)
	}
	return &Schema{Ref: "#/definitions/" + t.Name()}
}

func (d definitions) object(t reflect.Type) *Schema {
	s := mappingOf(&Schema{never: true})
	s.Properties = map[string]*Schema{}
	for field := range t.Fields() {
		key := field.Tag.Get("yaml")
		form := schemaOfKey(t.Name() + "." + key)
		if form == nil {
			form = d.schemaOf(field.Type)
		}
		if field.Tag.Get("schema") == "required" {
			s.Required = append(s.Required, key)
		}
		s.Properties[key] = optional(form)
		s.Properties[key].Description = field.Tag.Get("doc")
		if limit := MaxEntries(field); limit > 0 {
			s.Properties[key].Description += fmt.Sprintf(" Up to %d entries.", limit)
		}
	}
	return s
}

// anyOf returns a schema that accepts what any of the forms does.
func anyOf(forms ...*Schema) *Schema {
	var s Schema
	for _, form := range forms {
		if form.AnyOf != nil {
			s.AnyOf = append(s.AnyOf, form.AnyOf...)
		} else {
			s.AnyOf = append(s.AnyOf, form)
		}
	}
	return &s
}

func optional(s *Schema) *Schema { return anyOf(s, &Schema{Ref: "#/definitions/empty"}) }

func arrayOf(s *Schema) *Schema { return &Schema{Type: []string{"array"}, Items: s} }

func listOf(s *Schema) *Schema { return anyOf(s, arrayOf(s)) }

func mappingOf(s *Schema) *Schema { return &Schema{Type: []string{"object"}, AdditionalProperties: s} }

func tableOf(s *Schema) *Schema { return listOf(anyOf(mappingOf(s), anyText())) }
