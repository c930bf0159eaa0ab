package yamledit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
)

var path = []string{"a", "b", "c"}

func TestOnlyTheBytesThatMustChangeDo(t *testing.T) {
	for name, c := range map[string][2]string{
		"block":             {"a:\n  b:\n    c:   1   # why\n", "a:\n  b:\n    c:   9   # why\n"},
		"flow":              {"a: {é: ü😀, b: { c: 1 , d: 2}}", "a: {é: ü😀, b: { c: 9 , d: 2}}"},
		"json":              {`{"a": {"b": {"c": "1"}}}`, `{"a": {"b": {"c": "9"}}}`},
		"tag and anchor":    {"a: {b: {c: !!str &unused '1'}}", "a: {b: {c: !!str &unused '9'}}"},
		"odd line break":    {"z: 'x\u2028 y'\na: {b: {c: 1}}", "z: 'x\u2028 y'\na: {b: {c: 9}}"},
		"second document":   {"---\n---\na: {b: {c: 1}}\n...\n", "---\n---\na: {b: {c: 9}}\n...\n"},
		"no value":          {"a:\n  b:\n    c: # later\n", "a:\n  b:\n    c: 9 # later\n"},
		"no mapping":        {"a:\nz: 1\n", "a: {b: {c: 9}}\nz: 1\n"},
		"null":              {"a: {b: ~}", "a: {b: {c: 9}}"},
		"bare key":          {"a: {b}", "a: {b: {c: 9}}"},
		"empty flow":        {"a: {}", "a: {b: {c: 9}}"},
		"missing in flow":   {"a: {b: {d: 2, }}", "a: {b: {d: 2, c: 9, }}"},
		"flow of flows":     {"a: {d: [1]}", "a: {b: {c: 9}, d: [1]}"},
		"missing in block":  {"a:\n   d: 2 # two\n# z\nz: 1\n", "a:\n   d: 2 # two\n   b: {c: 9}\n# z\nz: 1\n"},
		"no last line end":  {"z: 0\na:\n  d: 2", "z: 0\na:\n  d: 2\n  b: {c: 9}"},
		"beside a script":   {"a:\n  d: |\n    x\n\n    y\n", "a:\n  b: {c: 9}\n  d: |\n    x\n\n    y\n"},
		"beside a comment":  {"y: [1]\n# z\nz: [1]\n", "a: {b: {c: 9}}\ny: [1]\n# z\nz: [1]\n"},
		"aliased value":     {"x: &x 1\na: {b: {c: *x}}", "x: &x 1\na: {b: {c: 9}}"},
		"aliased mapping":   {"x: &x {c: 1, d: 2}\na: {b: *x}", "x: &x {c: 1, d: 2}\na: {b: {<<: *x, c: 9}}"},
		"merged mapping":    {"x: &x {b: {c: 1, d: 2}}\na:\n  <<: *x\n", "x: &x {b: {c: 1, d: 2}}\na:\n  <<: *x\n  b: {c: 9, d: 2}\n"},
		"merged by a alias": {"x: &x {b: {d: 2}}\na: *x\n", "x: &x {b: {d: 2}}\na: {<<: *x, b: {d: 2, c: 9}}\n"},
	} {
		for form, save := range map[string]func(string) string{
			"plain":    func(s string) string { return s },
			"BOM CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				got, err := yamledit.Set([]byte(save(c[0])), path, "9")
				require.NoError(t, err)
				assert.Equal(t, save(c[1]), string(got))
			})
		}
	}
}

func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	for file, want := range map[string]string{
		"a: &base {b: {c: 1}}\nz: *base":          "a.b.c cannot be set: the anchor &base shares it",
		"a: {b: {c: &one 1}}\nz: *one":            "the anchor &one",
		"x: &x {b: {d: [1, 2]}}\na: {<<: *x}":     "cannot be edited in place",
		"a:\n  b:\n    c: >\n      1\n":           "cannot be edited in place",
		"a: [1]":                                  "line 1 holds no mapping",
		"a: &a {b: *a}":                           "contains itself",
		"a: {":                                    "read the file",
		"\xff\xfea\x00:\x00 \x00\x31\x00\x0a\x00": "not UTF-8",
	} {
		_, err := yamledit.Set([]byte(file), path, "9")
		assert.ErrorContains(t, err, want, file)
	}
}
