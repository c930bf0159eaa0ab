package docker_test

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

// A registry serves runner:latest on loopback, to a user who has logged in.
type registry struct {
	host      string
	objects   sync.Map // by the last element of their paths
	requests  atomic.Int64
	down      atomic.Bool
	throttles atomic.Bool
	created   time.Time // of the next push
}

func newRegistry(t *testing.T) *registry {
	t.Helper()
	api := standintest.Engine(t)
	r := &registry{}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		for range 2 { // worker images, and then those that they were made from
			images, err := api.ImageList(ctx, image.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", "registry="+r.host))})
			require.NoError(t, err)
			for _, found := range images {
				_, _ = api.ImageRemove(ctx, found.ID, image.RemoveOptions{Force: true})
			}
		}
	})
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	r.push(t, "bin/sh", "home/runner/run.sh")
	return r
}

func (r *registry) login(t *testing.T, password string) {
	t.Helper()
	auths := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.host, base64.StdEncoding.EncodeToString([]byte("ada:"+password)))
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(auths), 0o600))
}

// push replaces the image with one of empty files.
func (r *registry) push(t *testing.T, files ...string) {
	t.Helper()
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	for _, name := range append(files, uniqueName()) {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755}))
	}
	require.NoError(t, w.Close())
	store := func(object string) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(object)))
		r.objects.Store(digest, object)
		return digest
	}
	config := fmt.Sprintf(`{"created": %q, "os": "linux", "architecture": %q, "config": {"Labels": {"registry": %q}}, "rootfs": {"type": "layers", "diff_ids": [%q]}, "history": [{}]}`,
		r.created.Format(time.RFC3339), runtime.GOARCH, r.host, store(layer.String()))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
		"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q, "size": %d},
		"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": %q, "size": %d}]}`,
		store(config), len(config), store(layer.String()), layer.Len())
	store(manifest)
	r.objects.Store("latest", manifest)
}

func (r *registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.requests.Add(1)
	fail := func(status int, code, message string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"errors": [{"code": %q, "message": %q}]}`, code, message)
	}
	_, password, _ := req.BasicAuth()
	object, exists := r.objects.Load(path.Base(req.URL.Path))
	switch {
	case r.down.Load():
		fail(http.StatusServiceUnavailable, "UNAVAILABLE", "service unavailable")
	case r.throttles.Load() && req.URL.Path != "/v2/":
		fail(http.StatusTooManyRequests, "TOOMANYREQUESTS", "pull rate limit reached")
	case password != "right-password":
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		fail(http.StatusUnauthorized, "UNAUTHORIZED", "authentication required")
	case req.URL.Path == "/v2/":
	case !exists:
		fail(http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
	default:
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(object.(string)))))
		w.Header().Set("Content-Length", fmt.Sprint(len(object.(string))))
		fmt.Fprint(w, object)
	}
}

func TestPullsUseLoginsShareTheWorkAndFallBackOnTheLocalCopy(t *testing.T) {
	r, b := newRegistry(t), open(t, docker.Options{})
	var pulls atomic.Int64
	resolve := func(name string, refresh bool) (backend.Resolved, error) {
		return b.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: r.host + "/" + name}, Refresh: refresh, Progress: func(line string) {
			if strings.HasSuffix(line, name) {
				pulls.Add(1)
			}
		}})
	}

	r.login(t, "wrong-password")
	_, err := resolve("runner", false)
	require.ErrorContains(t, err, "run `docker login "+r.host+"`")
	assert.NotContains(t, err.Error(), "wrong-password")
	r.login(t, "right-password")
	_, err = resolve("runner:typo", false)
	require.ErrorContains(t, err, "check the image's name and tag")

	pulls.Store(0)
	all := make([]backend.Resolved, 100)
	var wg sync.WaitGroup
	for i := range all {
		wg.Go(func() {
			var err error
			all[i], err = resolve("runner", false)
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	require.EqualValues(t, 1, pulls.Load())
	for _, resolved := range all {
		require.Equal(t, all[0], resolved)
	}

	r.push(t, "bin/sh", "home/runner/run.sh")
	local, err := resolve("runner", false)
	require.NoError(t, err)
	assert.Equal(t, all[0], local)
	fresh, err := resolve("runner", true)
	require.NoError(t, err)
	assert.NotEqual(t, local.Fingerprint, fresh.Fingerprint)

	r.down.Store(true)
	stale, err := resolve("runner", true)
	require.NoError(t, err)
	assert.Equal(t, fresh.Image, stale.Image)
	assert.Contains(t, strings.Join(stale.Warnings, "\n"), "using the local copy")
}

func TestF32AMissingTagAThrottlingRegistryAndAPrunedCopy(t *testing.T) {
	r, b, api := newRegistry(t), open(t, docker.Options{}), standintest.Engine(t)
	r.login(t, "right-password")
	resolve := func(tag string) (backend.Resolved, error) {
		return b.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: r.host + "/runner:" + tag}, Refresh: true})
	}
	_, err := resolve("typo")
	require.Error(t, err)
	assert.Regexp(t, "(manifest unknown|not found): check the image's name and tag", err.Error())
	first, err := resolve("latest")
	require.NoError(t, err)

	r.throttles.Store(true)
	local, err := resolve("latest")
	require.NoError(t, err)
	assert.Equal(t, first.Image, local.Image)
	// The containerd store passes on only the status.
	const throttled = "(pull rate limit reached|429 Too Many Requests): wait, or raise"
	assert.Regexp(t, throttled, strings.Join(local.Warnings, "\n"))

	base, err := api.ImageInspect(t.Context(), r.host+"/runner")
	require.NoError(t, err)
	for _, id := range []string{first.Image, base.ID} {
		_, err = api.ImageRemove(t.Context(), id, image.RemoveOptions{Force: true})
		require.NoError(t, err)
	}
	require.ErrorIs(t, b.Prepare(t.Context(), backend.Request{Name: uniqueName(), Image: first.Image}), backend.ErrImageGone)
	_, err = resolve("latest")
	require.Error(t, err)
	assert.Regexp(t, throttled, err.Error())
	r.throttles.Store(false)
	again, err := resolve("latest")
	require.NoError(t, err)
	assert.Equal(t, first.Fingerprint, again.Fingerprint)
}

func TestF27AnImageOlderThanTheUpdateWindowIsWarnedOfAlsoAsABuildsBase(t *testing.T) {
	const day = 24 * time.Hour
	r, dockerfile := newRegistry(t), filepath.Join(t.TempDir(), "Dockerfile")
	r.login(t, "right-password")
	name, now := r.host+"/runner", time.Now().UTC()
	require.NoError(t, os.WriteFile(dockerfile, []byte("FROM "+name+"\n"), 0o600))
	pulls, builds := open(t, docker.Options{}), open(t, docker.Options{Build: docker.Build{Dockerfile: dockerfile}})
	owner := uniqueName()
	for created, warns := range map[time.Time]bool{now.Add(-31 * day): true, now.Add(-29 * day): false, time.Unix(0, 0): false} {
		r.created = created
		r.push(t, "bin/sh", "home/runner/run.sh")
		for b, spec := range map[*docker.Backend]profile.Spec{pulls: {Image: name}, builds: {}} {
			resolved, err := b.Resolve(t.Context(), backend.ResolveRequest{Owner: owner, Spec: spec, Refresh: true})
			require.NoError(t, err)
			said := strings.Join(resolved.Warnings, "\n")
			assert.Equal(t, warns, strings.Contains(said, name+" was created on "+created.Format(time.DateOnly)), "%v: %s", created, said)
		}
		require.NoError(t, pulls.Prune(t.Context(), backend.PruneRequest{Owner: owner}))
	}
}

func TestALocalOnlyImageIsNeverPulled(t *testing.T) {
	r := newRegistry(t)
	f := newFixture(t, docker.Options{}, standin.Options{})
	r.login(t, "right-password")
	name := r.host + "/runner:latest"
	require.NoError(t, f.api.ImageTag(t.Context(), f.image, name))
	found, err := f.api.ImageInspect(t.Context(), name)
	require.NoError(t, err)
	for _, name := range []string{name, found.ID} {
		_, err = f.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: name}, Refresh: true})
		require.NoError(t, err)
	}
	after, err := f.api.ImageInspect(t.Context(), name)
	require.NoError(t, err)
	assert.Equal(t, found.ID, after.ID)
	// The containerd store gives every image a digest, and only the registry can say whether it is one of its own.
	assert.Equal(t, len(found.RepoDigests) > 0, r.requests.Load() > 0)
}

func TestUnusableImagesNameTheRemedy(t *testing.T) {
	r := newRegistry(t)
	r.login(t, "right-password")
	r.push(t, "home/runner/run.sh")
	for _, tc := range []struct{ image, platform, want string }{
		{r.host + "/runner", "", "has no /bin/sh"},
		{r.host + "/runner", "linux/mips64le", "docker.platform"},
		{r.host + "/Runner Image", "", "is not an image's name"},
		{"sha256:" + strings.Repeat("0", 64), "", "cannot pull an image by its id"},
	} {
		_, err := open(t, docker.Options{Platform: tc.platform}).Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: tc.image}})
		assert.ErrorContains(t, err, tc.want)
	}
}
