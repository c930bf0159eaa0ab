package compat

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const madeUpSchema = `{
	"type": "object", "required": ["name"], "definitions": {"Pool": {"properties": {"max": {"type": "integer"}}}},
	"properties": {
		"name": {"type": "string"}, "pools": {"additionalProperties": {"$ref": "#/definitions/Pool"}},
		"wait": {"anyOf": [{"type": "string", "pattern": "^(\\d+[hm])+$"}, {"items": {"enum": ["off", "never"]}}]}
	}
}`

func TestWhatCouldBreakAUserOfASchemaIsNamed(t *testing.T) {
	flat := func(input bool, schema string) check {
		lines, err := flatten("s", []byte(schema), input)
		require.NoError(t, err)
		return listing(lines...)
	}
	for _, c := range []struct {
		input            bool
		old, with, named string
	}{
		{true, `"max"`, `"most"`, "s .pools.*.max: integer"},
		{true, `"integer"`, `"boolean"`, "s .pools.*.max: integer"},
		{true, `, "never"`, ``, `s .wait[]: may be "never"`},
		{true, `[hm]`, `[m]`, "s .wait: string such as 1h30m"},
		{true, `["name"]`, `["name", "wait"]`, "s: requires name"},
		{false, `["name"]`, `[]`, "s .name: string"},
		{false, `{"type": "string"}`, `{"type": ["string", "null"]}`, "s .name: string"},
	} {
		assertBreaks(t, flat(c.input, madeUpSchema), flat(c.input, edited(t, madeUpSchema, c.old, c.with)), c.named)
	}
	assertAdds(t, flat(true, madeUpSchema), flat(true, edited(t, madeUpSchema, `[hm]`, `[dhm]`)), "s .wait: string such as 30d")
}
