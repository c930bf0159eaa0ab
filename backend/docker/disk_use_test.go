package docker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAJobIsNotChargedForWhatADestroyedWorkerLeftInANewCache(t *testing.T) {
	e := &engine{}
	cache := store{volume: "cache"}
	w := &worker{holding: holding{Copies: map[string]int64{cache.volume: 1 << 30}}}
	e.shelf.made(w.holding, nil)
	assert.EqualValues(t, 5000, e.added(w, cache, 5000))

	require.NoError(t, e.trim(t.Context(), w, false)) // as Destroy does, though Wait has not returned
	assert.Zero(t, e.added(w, cache, 5000))
	assert.EqualValues(t, 300, e.added(w, cache, 5300))
}
