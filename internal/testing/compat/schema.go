package compat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// specimens stand in for a pattern, which may be rewritten as long as it passes what it did.
var specimens = []string{"4GiB", "1h30m", "30d", "127.0.0.1:8484", "SOME_NAME", "yes"}

// Accepts lists the keys and types of a JSON Schema for what PitCrew reads.
func Accepts(subject string, schema []byte) ([]string, error) { return flatten(subject, schema, true) }

// Returns lists the fields and types of a JSON Schema for what PitCrew writes.
func Returns(subject string, schema []byte) ([]string, error) { return flatten(subject, schema, false) }

func flatten(subject string, schema []byte, input bool) ([]string, error) {
	f := flattener{input: input}
	if err := json.Unmarshal(schema, &f.root); err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", subject, err)
	}
	f.value(subject+" ", &f.root, "")
	return f.lines, nil
}

// For input, each form is a promise of its own, and what is required is one
// promise. For output it is the other way round.
type flattener struct {
	root  jsonschema.Schema
	input bool
	lines []string
}

func (f *flattener) value(path string, s *jsonschema.Schema, caveat string) {
	if s == nil {
		return
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		s = f.root.Definitions[name]
	}
	subject := strings.TrimSpace(path)
	for _, form := range f.forms(s) {
		f.lines = append(f.lines, subject+": "+form+caveat)
	}
	for _, word := range s.Enum {
		f.lines = append(f.lines, fmt.Sprintf("%s: may be %q", subject, fmt.Sprint(word)))
	}
	if f.input && len(s.Properties) > 0 {
		f.lines = append(f.lines, requires(subject, s.Required))
	}
	for name, property := range s.Properties {
		if f.input || slices.Contains(s.Required, name) {
			f.value(path+"."+name, property, "")
		} else {
			f.value(path+"."+name, property, ", or absent")
		}
	}
	for _, other := range s.AnyOf {
		f.value(path, other, caveat)
	}
	f.value(path+"[]", s.Items, "")
	f.value(path+".*", s.AdditionalProperties, "")
}

func (f *flattener) forms(s *jsonschema.Schema) (forms []string) {
	kinds := slices.Sorted(slices.Values(s.Types))
	if s.Type != "" {
		kinds = []string{s.Type}
	}
	switch joined := strings.Join(kinds, " or "); {
	case joined == "", s.MaxLength != nil && *s.MaxLength == 0: // every key of the config may be left empty
		return nil
	case !f.input:
		return []string{joined}
	case joined == "boolean or number or string":
		return []string{"text"}
	case s.Pattern == "":
		return kinds
	}
	pattern := regexp.MustCompile(s.Pattern)
	for _, specimen := range specimens {
		if pattern.MatchString(specimen) {
			forms = append(forms, "string such as "+specimen)
		}
	}
	return forms
}
