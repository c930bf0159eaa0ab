package dockerfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOtherBasesChangeOnlyTheirFromLines(t *testing.T) {
	others := map[string]string{"a:1": "x", "b": "y"}
	for text, want := range map[string]string{
		"FROM a:1\nRUN echo FROM b":                    "FROM x\nRUN echo FROM b",
		"ARG V=1\nFROM a:$V AS s\nFROM s\nFROM b":      "ARG V=1\nFROM x AS s\nFROM s\nFROM y",
		"\ufefffrom \\\r\n# note\r\n b as s\r\nFROM c": "FROM y as s\n\n\nFROM c",
	} {
		build, err := read(t, text, nil)
		require.NoError(t, err)
		assert.Equal(t, want, build.WithBases(others).text)
	}
	assert.Equal(t, "FROM y\nUSER 0", Generated("FROM b\nUSER 0", nil).WithBases(others).text)
}
