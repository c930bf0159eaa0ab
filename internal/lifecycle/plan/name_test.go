package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyItsOwnerOwnsAName(t *testing.T) {
	name := Name("me", "linux", "ABCDEFGH")
	assert.True(t, Owns("me", name))
	assert.False(t, Owns("you", name))
	assert.False(t, Owns("me", name[:len(name)-1]+"z"))
	assert.False(t, Owns("me", "linux"))
}
