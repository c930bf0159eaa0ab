package docker_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// overTCP returns a tcp:// address on loopback for an engine.
func overTCP(t *testing.T, engine *enginetest.Engine) string {
	t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "docker"})
	proxy.FlushInterval = -1
	proxy.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", strings.TrimPrefix(engine.Host, "unix://"))
	}}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return "tcp://" + server.Listener.Addr().String()
}

func TestAWorkerGetsTheMirrorOrElseAWarningAndStillWorks(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{})
	withoutNode := engine.Image(standin.Options{RunScript: backendtest.RunnerScript()})
	withNode := engine.Image(standin.Options{
		RunScript: backendtest.RunnerScript(), Files: map[string]string{"/home/runner/externals/node24/bin/node": "#!/bin/sh\n"},
	})

	for name, c := range map[string]struct {
		host, image string
		hidden      bool
		warning     string
	}{
		"a local engine":                 {host: engine.Host, image: withNode},
		"a remote engine":                {host: overTCP(t, engine), image: withNode, warning: "the Docker engine is on another machine"},
		"a folder that the engine lacks": {host: engine.Host, image: withNode, hidden: true, warning: "the Docker engine cannot mount"},
		"an image with no node":          {host: engine.Host, image: withoutNode, warning: "the image has no externals/node*/bin/node"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := mirror.Dir(t.TempDir())
			served, err := mirror.Open(mirror.Options{Dir: dir, MaxSize: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
			require.NoError(t, err)
			t.Cleanup(served.Close)
			if c.hidden {
				// The engine has a mount namespace of its own, as it has if the manager is in a container.
				output, err := engine.Command("mount", "-t", "tmpfs", "none", dir).CombinedOutput()
				require.NoError(t, err, "%s", output)
			}
			on := func(options docker.Options) *fixture {
				return &fixture{TB: t, Backend: open(t, options), api: engine.API, image: c.image, owner: uniqueName()}
			}
			f := on(docker.Options{Host: c.host, MirrorDir: mirror.WorkersDir(dir)})
			resolved, err := f.resolve(profile.Spec{})
			require.NoError(t, err)

			req := f.request(profile.Spec{})
			req.Scope = "https://github.example/acme"
			require.NoError(t, served.Wrap(f.Backend).Prepare(t.Context(), req))
			output := f.run(req, `if [ -S /.pitcrew/mirror/mirror.sock ]; then echo socket; fi; echo "actions:$ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE"`)
			if c.warning != "" {
				assert.Contains(t, strings.Join(resolved.Warnings, "\n"), "not from the mirror, because "+c.warning)
				assert.Equal(t, []string{"actions:"}, output)
				return
			}
			assert.NotContains(t, strings.Join(resolved.Warnings, "\n"), "mirror")
			assert.Equal(t, []string{"socket", "actions:/.pitcrew/actions"}, output)
			off, err := on(docker.Options{Host: c.host}).resolve(profile.Spec{})
			require.NoError(t, err)
			assert.NotEqual(t, off.Fingerprint, resolved.Fingerprint, "turning it on replaces idle workers")
		})
	}
}
