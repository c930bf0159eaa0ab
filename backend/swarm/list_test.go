package swarm

import (
	"testing"

	"github.com/docker/docker/api/types/swarm"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestAWorkerOfANewerFormatIsNotAdopted(t *testing.T) {
	a := annotationsOf(backend.Request{Owner: "me", Name: "w"})
	services := []swarm.Service{{Spec: swarm.ServiceSpec{Annotations: a}}}
	workers, err := workersOf("me", nil, services, nil)
	require.NoError(t, err)
	require.Len(t, workers, 1)

	a.Labels["pitcrew.format"] = "2"
	_, err = workersOf("me", nil, services, nil)
	require.ErrorContains(t, err, `the worker w has labels of format "2", from a newer PitCrew`)
}
