package docker_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// finish runs a job to its end, and returns its output.
func (f *fixture) finish(req backend.Request, script string) []string {
	f.Helper()
	output := f.run(req, script)
	_, err := f.Wait(f.Context(), req.Name)
	require.NoError(f, err)
	return output
}

// job is the whole life of a worker.
func (f *fixture) job(script string) []string {
	f.Helper()
	req := f.prepare(profile.Spec{})
	output := f.finish(req, script)
	require.NoError(f, f.Destroy(f.Context(), req.Name))
	return output
}

// withCaches has the fixture's caches removed after its workers.
func (f *fixture) withCaches() *fixture {
	f.Cleanup(func() {
		assert.NoError(f, f.Prune(context.WithoutCancel(f.Context()), backend.PruneRequest{Owner: f.owner}))
		assert.Zero(f, f.copies())
	})
	return f
}

func (f *fixture) copies() int {
	listing, err := f.api.VolumeList(context.WithoutCancel(f.Context()), volume.ListOptions{Filters: filters.NewArgs(filters.Arg("label", "pitcrew.owner="+f.owner))})
	require.NoError(f, err)
	return len(listing.Volumes)
}

func TestEachWorkerGetsItsOwnDeviceAcrossProfilesAndProcesses(t *testing.T) {
	t.Parallel()
	opts := docker.Options{DevicePool: []string{"/dev/zero:/dev/mine", "/dev/full:/dev/mine"}}
	f := newFixture(t, opts, standin.Options{})
	requests := []backend.Request{f.request(profile.Spec{}), f.request(profile.Spec{}), f.request(profile.Spec{})}
	faults := make([]error, len(requests))
	var group sync.WaitGroup
	for i, req := range requests {
		group.Go(func() { faults[i] = f.Prepare(t.Context(), req) })
	}
	group.Wait()
	holders := map[string]backend.Request{}
	for i, err := range faults {
		if !errors.Is(err, backend.ErrNoRoom) {
			require.NoError(t, err)
			device := f.inspect(requests[i].Name).HostConfig.Devices[0].PathOnHost
			require.NotContains(t, holders, device)
			holders[device] = requests[i]
		}
	}
	require.Len(t, holders, 2)

	other := f.reopen(docker.Options{DevicePool: []string{"/dev/full"}})
	other.owner = uniqueName()
	require.ErrorIs(t, other.Prepare(t.Context(), other.request(profile.Spec{Name: "other"})), backend.ErrNoRoom)

	assert.Equal(t, []string{"full"}, f.finish(holders["/dev/full"], "echo 2>/dev/null >/dev/mine || echo full"))
	next := f.prepare(profile.Spec{})
	assert.Equal(t, "/dev/full", f.inspect(next.Name).HostConfig.Devices[0].PathOnHost, "a device is free once its worker has exited")
}

func TestManagersThatChooseAtOnceNeverShareADevice(t *testing.T) {
	t.Parallel()
	opts := docker.Options{DevicePool: []string{"/dev/urandom:/dev/mine"}}
	f := newFixture(t, opts, standin.Options{})
	managers := []*fixture{f, f.reopen(opts), f.reopen(opts)}
	requests := []backend.Request{managers[0].request(profile.Spec{}), managers[1].request(profile.Spec{}), managers[2].request(profile.Spec{})}
	outcomes := make(chan error)
	for i, m := range managers {
		go func() { outcomes <- m.Prepare(t.Context(), requests[i]) }()
	}
	var refused int
	for range managers {
		if err := <-outcomes; err != nil && assert.ErrorIs(t, err, backend.ErrNoRoom) {
			refused++
		}
	}
	assert.GreaterOrEqual(t, refused, 2)
}

func TestAWorkerTakesTheWarmestFreeCopyOfItsScopesCache(t *testing.T) {
	t.Parallel()
	opts := docker.Options{Caches: []docker.Cache{{Name: "go", Path: "~/.cache/go/build"}, {Name: docker.ToolCache}}}
	f := newFixture(t, opts, standin.Options{Files: map[string]string{"/opt/hostedtoolcache/node": ""}}).withCaches()
	const show = "echo .cache/go/build/*"

	first := f.prepare(profile.Spec{})
	f = f.reopen(opts)
	second := f.prepare(profile.Spec{})
	assert.Empty(t, f.finish(second, `touch .cache/go/build/second`))
	assert.Empty(t, f.finish(first, `touch .cache/go/build/first .cache/beside "$RUNNER_TOOL_CACHE/go"; [ -O .cache/go/build ] || echo "not mine"`))

	for _, change := range []func(*backend.Request){
		func(req *backend.Request) { req.Scope = "https://github.invalid/other" },
		func(req *backend.Request) { req.Spec.Name = "other" },
	} {
		stranger := f.request(profile.Spec{})
		change(&stranger)
		require.NoError(t, f.Prepare(t.Context(), stranger))
		assert.Equal(t, []string{".cache/go/build/*"}, f.finish(stranger, show))
	}

	third, fourth := f.prepare(profile.Spec{}), f.prepare(profile.Spec{})
	assert.Equal(t, []string{".cache/go/build/first", "go", "node"}, f.finish(third, show+`; ls "$RUNNER_TOOL_CACHE" | cat`))
	assert.Equal(t, []string{".cache/go/build/second"}, f.finish(fourth, show))
}

func TestCopiesAreEvictedColdestFirstEvenIfAlwaysInUse(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{Caches: []docker.Cache{{Name: "a", Path: "/a", MaxSize: 300 << 10}}}, standin.Options{}).withCaches()
	cold, warm := f.prepare(profile.Spec{}), f.prepare(profile.Spec{})
	f.finish(cold, "fill 200 >/a/cold")
	require.NoError(t, f.Destroy(t.Context(), cold.Name))
	assert.Equal(t, 2, f.copies())
	f.finish(warm, "fill 200 >/a/warm")
	require.NoError(t, f.Destroy(t.Context(), warm.Name))
	assert.Equal(t, 1, f.copies())

	grower := f.prepare(profile.Spec{})
	assert.Equal(t, []string{"/a/warm"}, f.finish(grower, "echo /a/*; fill 200 >/a/more"))
	heir := f.prepare(profile.Spec{})
	require.NoError(t, f.Destroy(t.Context(), grower.Name))
	assert.Equal(t, []string{"/a/more /a/warm"}, f.finish(heir, "echo /a/*"), "a copy is never taken from a worker")
	fresh := f.prepare(profile.Spec{})
	require.NoError(t, f.Destroy(t.Context(), heir.Name))
	assert.Equal(t, []string{"/a/*"}, f.finish(fresh, "echo /a/*"))
	assert.Equal(t, 1, f.copies())
}

func TestPruneRemovesTheCachesThatAProfileNoLongerHas(t *testing.T) {
	t.Parallel()
	a, b := docker.Cache{Name: "a", Path: "/a"}, docker.Cache{Name: "b", Path: "/b"}
	f := newFixture(t, docker.Options{Caches: []docker.Cache{a, b}}, standin.Options{}).withCaches()
	spec := profile.Spec{Name: "p"}
	req := f.prepare(spec)
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	without, err := f.reopen(docker.Options{Caches: []docker.Cache{a}}).resolve(spec)
	require.NoError(t, err)
	for _, step := range []struct {
		req  backend.PruneRequest
		left int
	}{
		{backend.PruneRequest{Owner: uniqueName()}, 2},
		{backend.PruneRequest{Owner: f.owner, Profile: "other"}, 2},
		{backend.PruneRequest{Owner: f.owner, Profile: "p", Keep: []string{req.Image, without.Image}}, 2},
		{backend.PruneRequest{Owner: f.owner, Profile: "p", Keep: []string{without.Image}}, 1},
		{backend.PruneRequest{Owner: f.owner, Profile: "p"}, 0},
	} {
		require.NoError(t, f.Prune(t.Context(), step.req))
		assert.Equal(t, step.left, f.copies(), "%+v", step.req)
	}
}

func TestCachesNeedAnImageThatCanMeasureThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{Caches: []docker.Cache{{Name: docker.ToolCache}}}, standin.Options{ShellOnly: true})
	_, err := f.resolve(profile.Spec{})
	require.ErrorContains(t, err, "it has no du, which measures caches")
}
