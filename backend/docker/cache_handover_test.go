package docker_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestACopyBelongsToTheRunnersUserThroughout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{Caches: []docker.Cache{{Name: "a", Path: "/a"}}}, standin.Options{
		Files: map[string]string{"/a/image/tool": "", "/outside": ""},
		Links: map[string]string{"/a/link": "/outside"},
	}).withCaches()
	first := f.prepare(profile.Spec{})
	_, err := f.api.ContainerStatPath(t.Context(), first.Name, "/a/image/tool")
	require.NoError(t, err)
	asRoot, err := f.api.ContainerExecCreate(t.Context(), first.Name, container.ExecOptions{User: "0", Cmd: []string{"mkdir", "-p", "-m", "700", "/a/root/tool"}})
	require.NoError(t, err)
	require.NoError(t, f.api.ContainerExecStart(t.Context(), asRoot.ID, container.ExecStartOptions{Detach: true}))
	assert.Equal(t, []string{"not yet"}, f.finish(first, `touch /a/image/new; until [ -e /a/root/tool ]; do sleep 0.1; done; [ -O /a/root ] || echo "not yet"`))
	assert.Equal(t, []string{"/a/image/new /a/image/tool /a/root/new /a/root/tool"}, f.job(`touch /a/root/new /a/root/tool/new; echo /a/*/*; [ ! -O /outside ] || echo "a link was followed"`))
}

// launchUntil launches a worker, and returns once it has printed "done". It then runs on.
func (f *fixture) launchUntil(req backend.Request, script string) {
	f.Helper()
	require.NoError(f, f.Launch(f.Context(), req, profile.NewSecret(script+"; echo done; sleep 600")))
	for line, err := range f.Backend.Output(f.Context(), backend.OutputRequest{Name: req.Name}) {
		require.NoError(f, err)
		if line.Text == "done" {
			return
		}
	}
	f.Fatal("the worker ended early")
}

func TestACopyIsDroppedIfItsWorkerIsKilledInAJob(t *testing.T) {
	t.Parallel()
	const (
		idle = "echo '2026-01-02 03:04:05Z: Listening for Jobs'"
		busy = idle + "; echo '2026-01-02 03:04:06Z: Running job: build'"
	)
	opts := docker.Options{Caches: []docker.Cache{{Name: "a", Path: "/a"}}}
	kill := func(f *fixture, name string) { require.NoError(f, f.api.ContainerKill(f.Context(), name, "KILL")) }
	ends := map[string]func(f *fixture, name string) *fixture{
		"killed": func(f *fixture, name string) *fixture {
			kill(f, name)
			_, err := f.Wait(f.Context(), name)
			require.NoError(f, err)
			return f
		},
		"destroyed": func(f *fixture, name string) *fixture {
			require.NoError(f, f.Destroy(f.Context(), name))
			return f
		},
		"killed with no manager running": func(f *fixture, name string) *fixture {
			kill(f, name)
			f = f.reopen(opts)
			require.NoError(f, f.Destroy(f.Context(), name))
			return f
		},
	}
	for how, end := range ends {
		t.Run(how, func(t *testing.T) {
			f := newFixture(t, opts, standin.Options{}).withCaches()
			f.job("touch /a/warm")
			waiting := f.prepare(profile.Spec{})
			f.launchUntil(waiting, idle)
			f = end(f, waiting.Name)

			working := f.prepare(profile.Spec{})
			f.launchUntil(working, busy+"; [ -e /a/warm ] || exit") // a worker that was only waiting has cost no copy
			f = end(f, working.Name)
			assert.Equal(t, []string{"/a/*"}, f.job("echo /a/*"))
			require.NoError(t, f.Destroy(t.Context(), working.Name))
			require.NoError(t, f.Destroy(t.Context(), waiting.Name))
			assert.Equal(t, 1, f.copies())
		})
	}

	t.Run("a runner that crashes in a job leaves none, though it exits with 0", func(t *testing.T) {
		f := newFixture(t, opts, standin.Options{}).withCaches()
		f.job(busy + "; touch /a/whole; echo '2026-01-02 03:04:07Z: Job build completed with result: Failed'")
		assert.Contains(t, f.job(busy+"; echo /a/*"), "/a/whole")
		assert.Equal(t, []string{"/a/*"}, f.job("echo /a/*"))
	})

	t.Run("a worker whose log cannot be read is still destroyed", func(t *testing.T) {
		f := newFixture(t, opts, standin.Options{}).withCaches()
		proxy := enginetest.NewProxy(t, f.api.DaemonHost())
		f = f.reopen(docker.Options{Host: proxy.Host, Caches: opts.Caches})
		req := f.prepare(profile.Spec{})
		f.launchUntil(req, idle)
		proxy.Spoil("/logs", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "the log is damaged", http.StatusInternalServerError)
		})
		require.NoError(t, f.Destroy(t.Context(), req.Name))
		assert.Empty(t, f.listed())
		assert.Zero(t, f.copies())
	})

	t.Run("a listing that is older than a worker's removal costs no copy", func(t *testing.T) {
		f := newFixture(t, opts, standin.Options{}).withCaches()
		proxy := enginetest.NewProxy(t, f.api.DaemonHost())
		f = f.reopen(docker.Options{Host: proxy.Host, Caches: opts.Caches})
		req := f.prepare(profile.Spec{})
		f.finish(req, "touch /a/warm")
		destroyed := make(chan error, 1)
		proxy.Spoil("/containers/json", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
			listing := httptest.NewRecorder()
			engine.ServeHTTP(listing, r)
			proxy.Mend()
			destroyed <- f.Destroy(t.Context(), req.Name)
			_, _ = listing.Body.WriteTo(w)
		})
		assert.Len(t, f.listed(), 1)
		require.NoError(t, <-destroyed)
		assert.Empty(t, f.listed())
		assert.Equal(t, []string{"/a/warm"}, f.job("echo /a/*"))
	})

	t.Run("no worker gets it before its end has been looked at", func(t *testing.T) {
		f := newFixture(t, opts, standin.Options{}).withCaches()
		killed, removed := f.prepare(profile.Spec{}), f.prepare(profile.Spec{})
		f.launchUntil(killed, busy+"; touch /a/torn")
		f.launchUntil(removed, busy+"; touch /a/torn")
		kill(f, killed.Name)
		require.NoError(t, f.api.ContainerRemove(t.Context(), removed.Name, container.RemoveOptions{Force: true}))
		assert.Equal(t, []string{"/a/*"}, f.job("echo /a/*"))

		require.NoError(t, f.Destroy(t.Context(), killed.Name))
		assert.Empty(t, f.listed())
		assert.Equal(t, 1, f.copies())
	})
}
