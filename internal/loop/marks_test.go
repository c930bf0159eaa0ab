package loop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/profile"
)

func TestMarksOfVersion1AreWrittenAndReadInAnyLaterOne(t *testing.T) {
	stored := map[string]string{"version": "1", "profile": "builds", "scope": "https://github.example/acme", "spec": "0123abcd", "cost": `{"cpus":2}`}
	want := marks{poolKey{"builds", "https://github.example/acme"}, "0123abcd", profile.Quantities{profile.CPUs: 2}}
	assert.Equal(t, stored, want.encode())
	for _, version := range []string{"1", "2"} {
		stored["version"] = version
		got, ok := decodeMarks(stored)
		assert.True(t, ok)
		assert.Equal(t, want, got)
	}
}
