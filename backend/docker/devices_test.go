package docker

import (
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestALotOfGPUsIsFreeOnlyIfAllOfItIs(t *testing.T) {
	s, problems := settingsOf(Options{GPUs: []string{"0,1", "2, 3"}})
	require.Empty(t, problems)
	g, err := s.chooseAllocation(backend.Request{}, imageLayout{}, nil, map[string]bool{"gpu:1": true})
	require.NoError(t, err)
	assert.Equal(t, []container.DeviceRequest{{Driver: "nvidia", DeviceIDs: []string{"2", "3"}, Capabilities: [][]string{{"gpu"}}}}, g.gpus)
	assert.JSONEq(t, `{"devices":["gpu:2","gpu:3"]}`, asLabel(g.reserved))

	_, err = s.chooseAllocation(backend.Request{}, imageLayout{}, nil, map[string]bool{"gpu:1": true, "gpu:2": true})
	require.ErrorIs(t, err, backend.ErrNoRoom)
}
