package loop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/profile"
)

func TestMetadataOfVersion1IsWrittenAndReadInAnyLaterOne(t *testing.T) {
	stored := map[string]string{"version": "1", "profile": "builds", "scope": "https://github.example/acme", "spec": "0123abcd", "cost": `{"cpus":2}`}
	released, _ := decodeMetadata(stored)
	assert.Equal(t, []string{"everything"}, released.allow)

	stored["allow"] = `["private"]`
	stored["hook"] = "4567cdef"
	want := workerMetadata{poolKey{"builds", "https://github.example/acme"}, "0123abcd", profile.Quantities{profile.CPUs: 2}, []string{"private"}, "4567cdef"}
	assert.Equal(t, stored, want.encode())
	for _, version := range []string{"1", "2"} {
		stored["version"] = version
		got, ok := decodeMetadata(stored)
		assert.True(t, ok)
		assert.Equal(t, want, got)
	}
}
