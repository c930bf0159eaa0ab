package swarm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/profile"
)

func TestASwarmRunsNoWorkerThatShouldBeConfined(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	req := f.request(profile.Spec{})
	for _, allow := range [][]string{nil, {"private"}} {
		req.Spec.Allow = allow
		_, resolveErr := f.Resolve(t.Context(), backend.ResolveRequest{Spec: req.Spec})
		for _, err := range []error{resolveErr, f.Launch(t.Context(), req, profile.NewSecret("exit 0")), f.Survey(t.Context(), req.Spec).Unconfinable} {
			require.ErrorIs(t, err, backend.ErrCannotConfine)
			require.ErrorContains(t, err, "`allow: everything`")
		}
	}
	assert.Zero(t, objects(t, f.node))

	_, err := f.with(t, swarm.Options{Network: "host"}).Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: f.image}})
	require.NoError(t, err, "a network of the user's")
}
