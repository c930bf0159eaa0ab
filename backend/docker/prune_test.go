package docker_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestPulledImagesGoOnceNobodyNeedsThem(t *testing.T) {
	r, api := newRegistry(t), standintest.Engine(t)
	r.login(t, "right-password")
	name, ada, bob := r.host+"/runner", uniqueName(), uniqueName()
	resolve := func(owner, profileName string) string {
		resolved, err := open(t, docker.Options{}).Resolve(t.Context(), backend.ResolveRequest{Owner: owner, Spec: profile.Spec{Name: profileName, Image: name}, Refresh: true})
		require.NoError(t, err)
		return resolved.Image
	}
	prune := func(owner, profileName string, keep ...string) (left []string) {
		require.NoError(t, open(t, docker.Options{}).Prune(t.Context(), backend.PruneRequest{Owner: owner, Profile: profileName, Keep: keep}))
		return labelled(t, "registry="+r.host)
	}

	old := resolve(ada, "a")
	resolve(ada, "b")
	resolve(bob, "a")
	r.push(t, "bin/sh", "home/runner/run.sh")
	current := resolve(ada, "a")
	assert.Len(t, prune(ada, "a", current), 4, "another profile uses the old one")
	assert.Len(t, prune(ada, "b"), 4, "another owner does")
	user, err := api.ContainerCreate(t.Context(), &container.Config{Image: old}, nil, nil, nil, "")
	require.NoError(t, err)
	assert.Len(t, prune(bob, ""), 4, "a container does")
	require.NoError(t, api.ContainerRemove(t.Context(), user.ID, container.RemoveOptions{}))
	assert.Len(t, prune(bob, ""), 2)
	assert.Empty(t, prune(ada, ""))

	resolve(ada, "a")
	require.NoError(t, api.ImageTag(t.Context(), name, name+":mine"))
	mine := prune(ada, "")
	require.Len(t, mine, 1, "the user has tagged it")

	_, err = api.ImageRemove(t.Context(), name+":mine", image.RemoveOptions{})
	require.NoError(t, err)
	resolve(ada, "a")
	r.push(t, "bin/sh", "home/runner/run.sh")
	current = resolve(ada, "a")
	// On its containerd store, Docker 26 itself deletes an image when a pull takes its name.
	if slices.Contains(labelled(t, "registry="+r.host), mine[0]) {
		assert.Subset(t, prune(ada, "a", current), mine, "it was there before, though it has lost its name")
	}
	prune(ada, "")
	_, err = api.ImageInspect(t.Context(), name)
	require.NoError(t, err, "the user's name still names an image")
}

func TestAnImageThatManyProfilesResolvedAtOnceGoesWithTheLast(t *testing.T) {
	t.Parallel()
	const profiles = 15
	f := newFixture(t, docker.Options{}, standin.Options{})
	f.resolveMany(profiles)
	for i := range profiles {
		require.Len(t, labelled(t, "pitcrew.standin="+f.image), 2)
		require.NoError(t, open(t, docker.Options{}).Prune(t.Context(), backend.PruneRequest{Owner: f.owner, Profile: fmt.Sprint(i)}))
	}
	assert.Len(t, labelled(t, "pitcrew.standin="+f.image), 1)
}

func (f *fixture) resolveMany(profiles int) {
	f.Helper()
	var all errgroup.Group
	for i := range profiles {
		all.Go(func() error {
			_, err := f.Resolve(f.Context(), backend.ResolveRequest{Owner: f.owner, Spec: profile.Spec{Name: fmt.Sprint(i), Image: f.image}})
			return err
		})
	}
	require.NoError(f, all.Wait())
}

func TestPruneRemovesOnlyTheOwnersScratchContainers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	leave := func(owner string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "[%q]", owner))
		created, err := f.api.ContainerCreate(t.Context(), &container.Config{Image: f.image, Cmd: []string{"sh"}}, nil, nil, nil, fmt.Sprintf("pitcrew-image-%x-crashed", sum[:8]))
		require.NoError(t, err)
		t.Cleanup(func() {
			_ = f.api.ContainerRemove(context.WithoutCancel(t.Context()), created.ID, container.RemoveOptions{})
		})
		return created.ID
	}
	own, others := leave(f.owner), leave(uniqueName())
	require.NoError(t, f.Prune(t.Context(), backend.PruneRequest{Owner: f.owner}))
	_, err := f.api.ContainerInspect(t.Context(), own)
	assert.True(t, cerrdefs.IsNotFound(err), "%v", err)
	assert.Equal(t, container.StateCreated, f.inspect(others).State.Status)
}

// BenchmarkResolve resolves profiles on one image: at a first start, which commits the worker image, and at a later one.
func BenchmarkResolve(b *testing.B) {
	f := newFixture(b, docker.Options{}, standin.Options{})
	for _, profiles := range []int{1, 100} {
		b.Run(fmt.Sprint("first/", profiles), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				require.NoError(b, f.Prune(b.Context(), backend.PruneRequest{Owner: f.owner}))
				b.StartTimer()
				f.resolveMany(profiles)
			}
		})
	}
	b.Run("later/100", func(b *testing.B) {
		for b.Loop() {
			f.resolveMany(100)
		}
	})
}
