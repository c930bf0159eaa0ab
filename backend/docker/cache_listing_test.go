package docker_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAnotherProcessListsCachesAndClearsTheCopiesThatNoWorkerHolds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{Caches: []docker.Cache{{Name: "a", Path: "/a"}, {Name: "b", Path: "/b"}}}, standin.Options{}).withCaches()
	stranger := *f
	stranger.owner = uniqueName()
	stranger.withCaches().job("touch /a/theirs")
	holder := f.prepare(profile.Spec{})
	f.launchUntil(holder, "printf 123 >/a/held")
	f.job("printf 12345 >/a/free")
	operator := f.reopen(docker.Options{})

	listed, err := operator.ListCaches(t.Context(), docker.CacheFilter{Owner: f.owner})
	require.NoError(t, err)
	assert.Equal(t, []docker.KeptCache{{Name: "a", Copies: 2, InUse: 1, Size: new(int64(8))}, {Name: "b", Copies: 2, InUse: 1, Size: new(int64)}}, listed)

	_, _, err = operator.ClearCaches(t.Context(), docker.CacheFilter{})
	require.ErrorContains(t, err, "no Owner")
	removed, inUse, err := operator.ClearCaches(t.Context(), docker.CacheFilter{Owner: f.owner, Profile: "other"})
	require.NoError(t, err)
	assert.Empty(t, append(removed, inUse...))

	removed, inUse, err = operator.ClearCaches(t.Context(), docker.CacheFilter{Owner: f.owner, Name: "a"})
	require.NoError(t, err)
	assert.Equal(t, []docker.KeptCache{{Name: "a", Copies: 1, Size: new(int64(5))}}, removed)
	assert.Equal(t, []docker.KeptCache{{Name: "a", Copies: 1, InUse: 1, Size: new(int64(3))}}, inUse)
	assert.Equal(t, 3, f.copies())
	assert.Equal(t, []string{"/a/*"}, f.job("echo /a/*"))
	assert.Equal(t, []string{"/a/theirs"}, stranger.job("echo /a/*"))
}

func TestCachesAreClearedThoughTheEngineGivesNoSizes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{Caches: []docker.Cache{{Name: "a", Path: "/a"}}}, standin.Options{}).withCaches()
	f.job("touch /a/warm")
	proxy := enginetest.NewProxy(t, f.api.DaemonHost())
	proxy.Spoil("/system/df", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "not allowed", http.StatusForbidden)
	})
	removed, _, err := f.reopen(docker.Options{Host: proxy.Host}).ClearCaches(t.Context(), docker.CacheFilter{Owner: f.owner})
	require.NoError(t, err)
	assert.Equal(t, []docker.KeptCache{{Name: "a", Copies: 1}}, removed)
	assert.Zero(t, f.copies())
}

// The engine makes a volume again if a container names it. Without its labels nothing would ever remove it.
func TestACopyThatIsClearedAsItsManagerMountsItStaysTheOwners(t *testing.T) {
	t.Parallel()
	opts := docker.Options{Caches: []docker.Cache{{Name: "a", Path: "/a"}}}
	operator := newFixture(t, opts, standin.Options{}).withCaches()
	proxy := enginetest.NewProxy(t, operator.api.DaemonHost())
	opts.Host = proxy.Host
	f := operator.reopen(opts)
	f.job("touch /a/warm")
	cleared := make(chan error, 1)
	clearBeforeTheNextContainer := func() {
		proxy.Spoil("/containers/create", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
			proxy.Mend()
			removed, _, err := operator.ClearCaches(r.Context(), docker.CacheFilter{Owner: f.owner})
			assert.Len(t, removed, 1)
			cleared <- err
			engine.ServeHTTP(w, r)
		})
	}

	req := f.request(profile.Spec{})
	clearBeforeTheNextContainer() // the worker's
	require.NoError(t, f.Prepare(t.Context(), req))
	require.NoError(t, <-cleared)
	assert.Equal(t, []string{"/a/new"}, f.finish(req, "touch /a/new; echo /a/*"))

	clearBeforeTheNextContainer() // the one that measures the copy
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	require.NoError(t, <-cleared)
	assert.Equal(t, 1, f.copies())
}

func TestASidecarsLayersAreListedAndCleared(t *testing.T) {
	t.Parallel()
	f := pairedFixture(t, &docker.Options{Sidecar: docker.Sidecar{Cache: 1 << 20}})
	f.job("inner 'echo layer >/var/lib/docker/x'")
	operator := f.reopen(docker.Options{})

	holder := f.prepare(profile.Spec{})
	removed, inUse, err := operator.ClearCaches(t.Context(), docker.CacheFilter{Owner: f.owner})
	require.NoError(t, err)
	assert.Empty(t, removed)
	require.Len(t, inUse, 1)
	assert.Regexp(t, `^docker:(rootless-)?layers$`, inUse[0].Name)

	require.NoError(t, f.Destroy(t.Context(), holder.Name))
	removed, _, err = operator.ClearCaches(t.Context(), docker.CacheFilter{Owner: f.owner})
	require.NoError(t, err)
	assert.Len(t, removed, 1)
	assert.Equal(t, []string{"/var/lib/docker/*"}, f.job("inner 'echo /var/lib/docker/*'"))
}
