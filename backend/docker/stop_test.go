package docker_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestStopReachesAPausedRunner(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	req := f.prepare(profile.Spec{})
	require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret("catch; echo up; await; exit 5")))
	for _, err := range f.Backend.Output(t.Context(), backend.OutputRequest{Name: req.Name}) {
		require.NoError(t, err)
		break
	}
	require.NoError(t, f.api.ContainerPause(t.Context(), req.Name))

	require.NoError(t, f.Stop(t.Context(), req.Name, time.Minute))
	exit, err := f.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	assert.Equal(t, 5, exit.Code)
}
