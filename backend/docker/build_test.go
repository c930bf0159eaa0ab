package docker_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

// A project is a folder with a Dockerfile.
type project struct {
	*testing.T
	dir, owner string
}

func newProject(t *testing.T, dockerfile string) project {
	t.Helper()
	p := project{t, t.TempDir(), uniqueName()}
	p.write("Dockerfile", dockerfile)
	return p
}

func (p project) write(name, text string) {
	p.Helper()
	require.NoError(p, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

func (p project) options() docker.Options {
	return docker.Options{Build: docker.Build{Dockerfile: filepath.Join(p.dir, "Dockerfile")}}
}

// resolve and prune act as a new process each time.
func (p project) resolve(refresh bool) backend.Resolved {
	p.Helper()
	resolved, err := open(p, p.options()).Resolve(p.Context(), backend.ResolveRequest{Owner: p.owner, Spec: profile.Spec{Name: "a"}, Refresh: refresh})
	require.NoError(p, err)
	return resolved
}

func (p project) prune(keep ...string) {
	p.Helper()
	require.NoError(p, open(p, docker.Options{}).Prune(p.Context(), backend.PruneRequest{Owner: p.owner, Profile: "a", Keep: keep}))
}

// labelled returns the ids of the images that have a label, which those made from them inherit.
func labelled(t *testing.T, label string) []string {
	t.Helper()
	images, err := standintest.Engine(t).ImageList(t.Context(), image.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
	require.NoError(t, err)
	var ids []string
	for _, found := range images {
		ids = append(ids, found.ID)
	}
	return ids
}

func TestAnImageIsRebuiltOnlyWhenWhatItUsesChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	p := newProject(t, "\ufeffFROM "+f.image+" AS first\r\nCOPY link /tmp/tool\r\nFROM "+f.image+"\r\nCOPY --from=first /tmp/tool /tmp/\r\n")
	p.write("tool", "one\n")
	require.NoError(t, os.Symlink("tool", filepath.Join(p.dir, "link")))
	first := p.resolve(false)

	p.write("token", "s3cret")
	require.NoError(t, os.Chtimes(filepath.Join(p.dir, "tool"), time.Time{}, time.Unix(1e9, 0)))
	p.prune(first.Image)
	assert.Equal(t, first, p.resolve(true))

	p.write("tool", "two\n")
	second := p.resolve(false)
	assert.NotEqual(t, first.Fingerprint, second.Fingerprint)
	p.prune(second.Image)
	assert.NotContains(t, labelled(t, "pitcrew.standin="+f.image), first.Image)

	req := f.request(profile.Spec{})
	req.Image = second.Image
	require.NoError(t, f.Prepare(t.Context(), req))
	assert.Equal(t, []string{"two"}, f.run(req, "cat /tmp/tool"))
	require.NoError(t, f.Destroy(t.Context(), req.Name))

	p.prune()
	assert.Len(t, labelled(t, "pitcrew.standin="+f.image), 2, "the base, and the fixture's own worker image")
}

func TestAFailedBuildNamesTheStepAndLeavesNothing(t *testing.T) {
	t.Parallel()
	base := standintest.Image(t, standin.Options{})
	p := newProject(t, "FROM "+base+"\nCOPY . /src\nRUN ls -A /src >&2; exit 3\n")
	p.write("token", "s3cret")
	p.write(".dockerignore", "token\r\n")
	b := open(t, p.options())
	_, err := b.Resolve(t.Context(), backend.ResolveRequest{})
	require.ErrorContains(t, err, "Step 3/4 : RUN ls -A /src >&2; exit 3: ")
	assert.True(t, strings.HasSuffix(err.Error(), "3. Last lines of output:\nDockerfile"), err.Error())
	assert.Len(t, labelled(t, "pitcrew.standin="+base), 1)

	_, err = b.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: base}})
	require.ErrorContains(t, err, "remove one")
	require.NoError(t, os.Truncate(filepath.Join(p.dir, "token"), 1<<30))
	p.write(".dockerignore", "")
	_, err = b.Resolve(t.Context(), backend.ResolveRequest{})
	require.ErrorContains(t, err, "reached at token): list what the image does not need in .dockerignore")
}

func TestABuildFollowsItsBasesAndOutlivesTheirRegistry(t *testing.T) {
	r := newRegistry(t)
	r.login(t, "right-password")
	local := standintest.Image(t, standin.Options{RunScript: "exit"})
	p := newProject(t, "FROM "+local+"\nCOPY --from="+r.host+"/runner /bin/sh /tmp/\n")
	first := p.resolve(false)
	p.prune(first.Image)
	r.push(t, "bin/sh")
	assert.Equal(t, first, p.resolve(false))
	second := p.resolve(true)
	assert.NotEqual(t, first.Fingerprint, second.Fingerprint)
	p.prune(second.Image)
	assert.Len(t, labelled(t, "registry="+r.host), 1)

	r.down.Store(true)
	stale := p.resolve(true)
	assert.Equal(t, second.Image, stale.Image)
	assert.Contains(t, strings.Join(stale.Warnings, "\n"), "using the local copy")
	p.prune()
	assert.Empty(t, labelled(t, "registry="+r.host))
	assert.Len(t, labelled(t, "pitcrew.standin="+local), 1)
}

func TestABuildGetsItsArgumentsAndThoseOfThePlatform(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	registry, name, _ := strings.Cut(f.image, "/")
	p := newProject(t, "\ufeff# escape=\\\nARG R\nFROM --platform=$BUILDPLATFORM ${R:+${R}/}"+name+" AS for-"+runtime.GOARCH+`
FROM for-$TARGETARCH
ARG TARGETPLATFORM
ARG NOTE=none
RUN echo "$TARGETPLATFORM $NOTE" >/tmp/note`)
	resolve := func(args map[string]string) backend.Resolved {
		opts := p.options()
		opts.BuildArgs = map[string]string{"R": registry}
		maps.Copy(opts.BuildArgs, args)
		resolved, err := open(t, opts).Resolve(t.Context(), backend.ResolveRequest{Owner: p.owner, Spec: profile.Spec{Name: "a"}})
		require.NoError(t, err)
		return resolved
	}
	plain := resolve(nil)
	misspelt := resolve(map[string]string{"NOET": "x"})
	assert.Equal(t, plain.Fingerprint, misspelt.Fingerprint)
	assert.Contains(t, strings.Join(misspelt.Warnings, "\n"), "build.args.NOET is not used")
	noted := resolve(map[string]string{"NOTE": `a "b" $(id)`})
	assert.NotEqual(t, plain.Fingerprint, noted.Fingerprint)

	req := f.request(profile.Spec{})
	req.Image = noted.Image
	require.NoError(t, f.Prepare(t.Context(), req))
	assert.Equal(t, []string{"linux/" + runtime.GOARCH + ` a "b" $(id)`}, f.run(req, "cat /tmp/note"))
}

func TestABuildUsesTheProxyAndNeverShowsItsPassword(t *testing.T) {
	t.Parallel()
	base := standintest.Image(t, standin.Options{RunScript: "exit"})
	p := newProject(t, "FROM "+base+"\nRUN echo $https_proxy; exit 1")
	engine := enginetest.NewProxy(t, standintest.Engine(t).DaemonHost())
	opts := p.options()
	opts.Host = engine.Host
	opts.Proxy.HTTPS = profile.NewSecret("http://me:s3cret@proxy.invalid")
	b := open(t, opts)
	_, err := b.Resolve(t.Context(), backend.ResolveRequest{})
	require.ErrorContains(t, err, "\nhttp://me:***@proxy.invalid")

	engine.Spoil("/build", func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	_, err = b.Resolve(t.Context(), backend.ResolveRequest{})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "s3cret")
	engine.Spoil("/build", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	_, err = b.Resolve(t.Context(), backend.ResolveRequest{})
	require.ErrorContains(t, err, "Bad Gateway")
	assert.NotContains(t, err.Error(), "s3cret")

	engine.Mend()

	p.write("Dockerfile", "FROM "+base+"\nARG https_proxy\nENV KEPT=$https_proxy\nRUN true")
	resolved, err := b.Resolve(t.Context(), backend.ResolveRequest{})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(resolved.Warnings, "\n"), "does not use docker.proxy, because line 2 of")
	history, err := standintest.Engine(t).ImageHistory(t.Context(), resolved.Image)
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(history), "KEPT=")
	assert.NotContains(t, fmt.Sprint(history), "s3cret")
}

func TestEveryBadOptionIsReportedUnderItsKey(t *testing.T) {
	_, err := docker.New(docker.Options{PIDs: -2, ShmSize: -1, RunnerDir: "x", Platform: "windows/amd64", Build: docker.Build{Dockerfile: "x", Context: "y"}})
	require.Error(t, err)
	var keys []string
	for line := range strings.Lines(err.Error()) {
		keys = append(keys, strings.Fields(line)[0])
	}
	assert.Equal(t, []string{"docker.pids", "docker.shm_size", "docker.runner_dir", "docker.platform", "build.dockerfile", "build.context"}, keys)
}
