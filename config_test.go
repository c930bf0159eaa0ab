package pitcrew_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew"
)

func TestTooManyPoolsAreOneFault(t *testing.T) {
	config := pitcrew.Config{StateDir: "state", Pools: make([]pitcrew.Pool, 10_001)}
	assert.EqualError(t, config.Validate(), "there are 10001 pools, and the limit is 10000: serve fewer profiles at fewer scopes")
}
