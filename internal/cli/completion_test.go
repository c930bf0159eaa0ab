package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFlagsWithFixedValuesComplete(t *testing.T) {
	for line, want := range map[string]string{
		"run --shutdown": "words drain detach terminate",
		"jobs --result":  "words succeeded failed canceled lapsed",
		"init --backend": "words docker tart",
	} {
		var out strings.Builder
		assert.Zero(t, Main(strings.Split("__complete -- "+line+" ", " "), Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}))
		assert.Equal(t, strings.Fields(want), strings.Fields(out.String()), line)
	}
}
