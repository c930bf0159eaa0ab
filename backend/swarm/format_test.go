package swarm

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/docker/docker/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestAServiceOfFormat1IsListed(t *testing.T) {
	sample, err := os.ReadFile("testdata/service-1.json")
	require.NoError(t, err)
	var service swarm.Service
	require.NoError(t, json.Unmarshal(sample, &service))

	workers, err := workersOf("acme-1", nil, []swarm.Service{service}, nil)
	require.NoError(t, err)
	assert.Equal(t, []backend.Worker{{
		Name: "builds.w1", Phase: backend.Launched, Created: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Metadata: map[string]string{"spec": "0123abcd"},
	}}, workers)
}

func TestACursorOfFormat1IsRead(t *testing.T) {
	got, err := parseCursor("1:1767323045000000006:2")
	require.NoError(t, err)
	assert.Equal(t, cursor{stamp: 1767323045000000006, count: 2}, got)
}

func TestAForeignCursorIsRefused(t *testing.T) {
	for _, text := range []string{"7", "2:1:1", "1:1:1x", "1:-5:1"} {
		_, err := parseCursor(text)
		assert.ErrorContains(t, err, "is not a cursor")
	}
}
