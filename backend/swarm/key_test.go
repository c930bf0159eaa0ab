package swarm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/profile"
)

func TestAKeyTellsOptionsApartAndShowsNoSecret(t *testing.T) {
	key := func(network, token string) string {
		return Options{Network: network, Env: map[string]profile.Secret{"TOKEN": profile.NewSecret(token)}}.Key()
	}
	first := key("ci", "hunter2")
	assert.Equal(t, first, key("ci", "hunter2"))
	assert.NotEqual(t, first, key("ci", "hunter3"))
	assert.NotEqual(t, first, key("other", "hunter2"))
	assert.NotContains(t, first, "hunter2")
}

func TestTooManyConstraintsAreOneFault(t *testing.T) {
	_, err := New(Options{Host: "unix:///nowhere", Constraints: make([]string, 1001)})
	assert.EqualError(t, err, "swarm.constraints has 1001 entries, and the limit is 1000")
}
