package mcp

import (
	"cmp"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// A glossary describes properties. A key is a property's name, or "PARENT.NAME"
// for its sense in one tool or inside one other property.
type glossary map[string]string

// schemaOf infers the schema of a tool's input or output, and describes its properties.
func schemaOf[T any](tool string, words glossary) (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"},
	}})
	if err == nil {
		words.describe(tool, schema)
	}
	return schema, err
}

func (g glossary) describe(parent string, schema *jsonschema.Schema) {
	for name, property := range cmp.Or(schema.Items, schema).Properties {
		property.Description = cmp.Or(g[parent+"."+name], g[name])
		g.describe(name, property)
	}
}
