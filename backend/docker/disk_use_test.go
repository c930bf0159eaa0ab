package docker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestAJobIsNotChargedForWhatADestroyedWorkerLeftInANewCache(t *testing.T) {
	e := &engine{}
	cache := writeLocation{volume: "cache"}
	w := &worker{reserved: reservation{Copies: map[string]int64{cache.volume: 1 << 30}}}
	e.caches.markNew(w.reserved, nil)
	assert.EqualValues(t, 5000, e.bytesAdded(w, cache, 5000))

	require.NoError(t, e.trimCaches(t.Context(), w, false)) // as Destroy does, though Wait has not returned
	assert.Zero(t, e.bytesAdded(w, cache, 5000))
	assert.EqualValues(t, 300, e.bytesAdded(w, cache, 5300))
}

func TestWritesToTheRoomierDiskAreToldApart(t *testing.T) {
	for table, want := range map[string]backend.DiskUse{
		"overlay 9000000 0 5000000 1% /\n/dev/a 9000000 0 4999000 1% /v\n": {Written: 11},
		"overlay 9000000 0 1000000 1% /\n/dev/b 9000000 0 5000000 1% /v\n": {Written: 11, Disk: layerDisk, Elsewhere: 10},
		"overlay 9000000 0 5000000 1% /\n/dev/b 9000000 0 1000000 1% /v\n": {Written: 11, Disk: volumeDisk, Elsewhere: 1},
	} {
		free, err := parseFree(table)
		require.NoError(t, err)
		use := writeLocation{disk: layerDisk}.addTo(backend.DiskUse{Disk: free.fuller()}, 1)
		assert.Equal(t, want, writeLocation{disk: volumeDisk}.addTo(use, 10), table)
	}
}
