package docker

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

func TestLabelsOfFormat1AreRead(t *testing.T) {
	sample, err := os.ReadFile("testdata/labels-1.json")
	require.NoError(t, err)
	var labels map[string]string
	require.NoError(t, json.Unmarshal(sample, &labels))

	require.True(t, isWorker(labels, "/builds.w1"))
	require.NoError(t, dockerhost.CheckFormat(labelFormat, "container", labels))
	assert.Equal(t, map[string]string{"spec": "0123abcd"}, dockerhost.Metadata(labels))
	w := new(workerTable).add("id", labels)
	assert.Equal(t, "acme-1", w.owner)
	assert.True(t, w.hasSidecar)
	assert.True(t, w.preinstalled.Load())
	assert.Equal(t, reservation{Devices: []string{"/dev/kvm"}, Copies: map[string]int64{"copy": 1024}, Image: "base"}, w.reserved)

	labels["pitcrew.format"] = "2"
	require.ErrorContains(t, dockerhost.CheckFormat(labelFormat, "container", labels), "from a newer PitCrew")
}

func TestACursorOfFormat1IsRead(t *testing.T) {
	got, err := parseCursor("1:1767323045000000006:2:512")
	require.NoError(t, err)
	assert.Equal(t, cursor{stamp: 1767323045000000006, count: 2, storedSize: 512}, got)
}
