package docker_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestSamplesShowABusyWorkerAtItsLimitFromNearAndFar(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	req := f.prepare(profile.Spec{Resources: profile.Resources{CPUs: 0.05}, Prerun: profile.Hook{Script: "cat /bin/sh /bin/sh /bin/sh /bin/sh >/dev/shm/ballast"}})
	require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret("while :; do :; done")))

	id := f.inspect(req.Name).ID
	for _, remote := range []bool{false, true} {
		proxy := enginetest.NewProxy(t, f.api.DaemonHost())
		if remote { // no cgroup here has the id of a container elsewhere, and the engine takes a name for an id
			proxy.Spoil("/json", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
				reply := httptest.NewRecorder()
				engine.ServeHTTP(reply, r)
				w.WriteHeader(reply.Code)
				_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(id), []byte(req.Name)))
			})
		}
		b := open(t, docker.Options{Host: proxy.Host})
		first, err := b.Sample(t.Context(), req.Name)
		require.NoError(t, err)
		assert.Zero(t, first.Span)
		assert.Greater(t, first.Memory, int64(400<<10))

		before := proxy.Calls()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			sample, err := b.Sample(t.Context(), req.Name)
			require.NoError(c, err)
			assert.InDelta(c, 0.05, sample.CPUs, 0.02)
			assert.Greater(c, sample.Throttled, 0.5)
		}, time.Minute, time.Second)
		assert.Equal(t, remote, proxy.Calls() > before)
	}

	require.NoError(t, f.api.ContainerKill(t.Context(), req.Name, "KILL"))
	_, err := f.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	_, err = f.Sample(t.Context(), req.Name)
	require.ErrorContains(t, err, "not running")
	_, err = f.Sample(t.Context(), uniqueName())
	require.ErrorIs(t, err, backend.ErrNotFound)
}
