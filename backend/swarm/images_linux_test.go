package swarm_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestOnTheContainerdStoreOnlyImagesFromTheRegistryFollowIt(t *testing.T) {
	t.Parallel()
	node := enginetest.NewSwarmOf(t, 1, enginetest.Options{Root: debiantest.Path(t, debiantest.Engine), ContainerdStore: true})[0]
	registry := node.StartRegistry()
	f := fixture{T: t, Backend: open(t, node, swarm.Options{}), node: node}
	image := func(edition string) string {
		return node.Image(standin.Options{RunScript: backendtest.RunnerScript(), Files: map[string]string{"/edition": edition + "\n"}})
	}
	refreshed := func(name string) (edition, warnings string) {
		resolved, err := f.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: name, Allow: everything}, Refresh: true})
		require.NoError(t, err)
		req := backend.Request{Name: "worker", Owner: owner, Image: resolved.Image, Spec: profile.Spec{Allow: everything}}
		require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret("cat /edition")))
		edition = strings.Join(f.output(req.Name), "\n")
		require.NoError(t, f.Destroy(t.Context(), req.Name))
		return edition, strings.Join(resolved.Warnings, "\n")
	}

	local := registry.Host + "/acme/local"
	node.Docker("tag", image("mine"), local)
	registry.Publish(image("a stranger's"), local)
	edition, warnings := refreshed(local)
	assert.Equal(t, "mine", edition)
	assert.Regexp(t, "(?s)works only on nodes that have exactly the same image.*is not refreshed", warnings)

	pulled := registry.Host + "/acme/pulled"
	first := registry.Publish(image("first"), pulled)
	node.Docker("pull", pulled)
	registry.Publish(image("second"), pulled)
	edition, warnings = refreshed(pulled)
	assert.Equal(t, "second", edition)
	assert.Empty(t, warnings)

	registry.Delete("acme/pulled", first)
	edition, _ = refreshed(pulled)
	assert.Equal(t, "second", edition, "the manager node's copy is not taken for a local one")

	registry.Refuse(http.StatusTooManyRequests)
	for name, want := range map[string]string{local: "mine", pulled: "first"} {
		edition, warnings = refreshed(name)
		assert.Equal(t, want, edition)
		assert.Contains(t, warnings, "wait, or raise the registry's limit")
	}
}
