package docker_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestPodmanIsRefusedByNameBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	var changes atomic.Int64
	proxy.Spoil("", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			changes.Add(1)
		}
		enginetest.AsPodman(w, r, engine)
	})
	_, resolveErr := f.resolve(profile.Spec{})
	_, listErr := f.List(t.Context(), f.owner)
	for call, err := range map[string]error{
		"Resolve": resolveErr,
		"List":    listErr,
		"Prepare": f.Prepare(t.Context(), backend.Request{Name: uniqueName(), Image: f.image}),
		"Prune":   f.Prune(t.Context(), backend.PruneRequest{Owner: f.owner}),
		"Survey":  f.Survey(t.Context(), profile.Spec{Image: f.image}).Down,
	} {
		assert.ErrorContains(t, err, "is Podman 5.8.6, which PitCrew does not support: install Docker Engine", call) //nolint:testifylint // each is reported
	}
	assert.Zero(t, changes.Load())

	proxy.Mend()
	f.prepare(profile.Spec{})
}

func TestParkingOnAnEngineWithoutCgroupsNamesTheCause(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	proxy.Spoil("/info", enginetest.Amend(`{"CgroupDriver": "none"}`))
	req := f.prepare(profile.Spec{})
	proxy.Spoil("/pause", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "OCI runtime pause failed", http.StatusInternalServerError)
	})
	require.ErrorContains(t, f.Park(t.Context(), req.Name), "runs without cgroups, so it cannot pause a container: set the profile's stopped to 0")
	assert.Equal(t, []string{"ran"}, f.run(req, "echo ran"))
}

func TestAListingThatMeetsTheRemovalOfAnImageIsRepeated(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	var listings atomic.Int64
	proxy.Spoil("/images/json", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if listings.Add(1)%2 == 1 {
			http.Error(w, "content digest sha256:0123: not found", http.StatusNotFound)
			return
		}
		engine.ServeHTTP(w, r)
	})
	resolved, err := f.Resolve(t.Context(), backend.ResolveRequest{Owner: f.owner, Spec: profile.Spec{Image: f.image}})
	require.NoError(t, err)
	require.NoError(t, f.Prune(t.Context(), backend.PruneRequest{Owner: f.owner}))
	_, err = f.api.ImageInspect(t.Context(), resolved.Image)
	require.ErrorContains(t, err, "No such image")
}
