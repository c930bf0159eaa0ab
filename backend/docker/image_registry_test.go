package docker_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// foreignArch is one that the tests never run on. Its images hold this machine's programs, so they do run.
const foreignArch = "s390x"

// A site is a current engine and a real registry.
type site struct {
	*testing.T
	engine     *enginetest.Engine
	registry   *enginetest.Registry
	containerd bool
}

func onBothStores(t *testing.T, check func(site)) {
	t.Helper()
	for name, containerd := range map[string]bool{"classic store": false, "containerd store": true} {
		t.Run(name, func(t *testing.T) {
			engine := enginetest.NewCurrent(t, enginetest.Options{ContainerdStore: containerd})
			check(site{t, engine, engine.StartRegistry(), containerd})
		})
	}
}

// image makes one whose file /edition holds a text.
func (s site) image(edition, arch string) string {
	s.Helper()
	return s.engine.Image(standin.Options{
		RunScript: backendtest.RunnerScript(), Files: map[string]string{"/edition": edition + "\n"}, Platform: "linux/" + arch,
	})
}

func (s site) publish(edition, name string) (digest string) {
	s.Helper()
	return s.registry.Publish(s.image(edition, runtime.GOARCH), name)
}

// resolve uses a new backend, as after a restart.
func (s site) resolve(opts docker.Options, name string, refresh bool) (backend.Resolved, error) {
	s.Helper()
	opts.Host = s.engine.Host
	return open(s.T, opts).Resolve(s.Context(), backend.ResolveRequest{
		Owner: "acme", Spec: profile.Spec{Name: opts.Platform, Image: name}, Refresh: refresh,
	})
}

// edition resolves an image, and returns what a job finds in it, and the warnings.
func (s site) edition(opts docker.Options, name string, refresh bool) (edition, warnings string) {
	s.Helper()
	resolved, err := s.resolve(opts, name, refresh)
	require.NoError(s, err)
	opts.Host = s.engine.Host
	f := &fixture{TB: s.T, Backend: open(s.T, opts)}
	req := backend.Request{Name: uniqueName(), Owner: "acme", Image: resolved.Image}
	require.NoError(s, f.Prepare(s.Context(), req))
	output := f.run(req, "cat /edition")
	require.NoError(s, f.Destroy(s.Context(), req.Name))
	return strings.Join(output, "\n"), strings.Join(resolved.Warnings, "\n")
}

func (s site) refreshed(name string) (edition, warnings string) {
	s.Helper()
	return s.edition(docker.Options{}, name, true)
}

func (s site) dockerfile(text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "Dockerfile")
	require.NoError(s, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestARefreshNeverReplacesAnImageThatWasMadeOnTheEngine(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(s site) {
		for how, makeImage := range map[string]func(name string){
			"built": func(name string) {
				s.engine.Docker("build", "--tag", name, filepath.Dir(s.dockerfile("FROM "+s.image("mine", runtime.GOARCH)+"\nENV A=b\n")))
			},
			"loaded": func(name string) {
				archive, source := filepath.Join(s.TempDir(), "image.tar"), s.image("mine", runtime.GOARCH)
				s.engine.Docker("tag", source, name)
				s.engine.Docker("save", "--output", archive, name)
				s.engine.Docker("rmi", source, name)
				s.engine.Docker("load", "--input", archive)
			},
			"tagged": func(name string) {
				pulled := s.registry.Host + "/other/runner"
				s.publish("mine", pulled)
				s.refreshed(pulled)
				s.engine.Docker("tag", pulled, name)
			},
		} {
			name := s.registry.Host + "/acme/" + how
			makeImage(name)
			id := s.engine.Docker("inspect", "--format={{.Id}}", name)
			edition, warnings := s.refreshed(name)
			assert.Equal(s, "mine", edition, how)
			assert.Empty(s, warnings, how)

			s.publish("a stranger's", name)
			edition, warnings = s.refreshed(name)
			assert.Equal(s, "mine", edition, how)
			assert.Equal(s, s.containerd, strings.Contains(warnings, "is not refreshed"), "%s: %s", how, warnings)

			_, err := s.resolve(docker.Options{Platform: "linux/" + foreignArch}, name, true)
			require.ErrorContains(s, err, "is for linux/"+runtime.GOARCH+", but docker.platform is linux/"+foreignArch, how)
			assert.Equal(s, id, s.engine.Docker("inspect", "--format={{.Id}}", name), how)
		}
	})
}

func TestAPulledImageIsRefreshedWhoeverPulledIt(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(s site) {
		for _, puller := range []string{"pitcrew", "user"} {
			name := s.registry.Host + "/acme/" + puller
			s.publish("first", name)
			if puller == "user" {
				s.engine.Docker("pull", name)
			}
			edition, _ := s.edition(docker.Options{}, name, false)
			assert.Equal(s, "first", edition, puller)

			second := s.publish("second", name)
			edition, _ = s.refreshed(name)
			assert.Equal(s, "second", edition, puller)

			s.publish("third", name)
			s.registry.Delete("acme/"+puller, second)
			edition, warnings := s.refreshed(name)
			assert.Equal(s, "third", edition, puller)
			assert.Empty(s, warnings, puller)
		}
	})
}

func TestARegistrysRefusalNamesItsRemedy(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(s site) {
		name := s.registry.Host + "/acme/runner"
		s.publish("first", name)
		_, err := s.resolve(docker.Options{}, name+":typo", false)
		require.ErrorContains(s, err, "check the image's name and tag")
		_, err = s.resolve(docker.Options{Platform: "linux/" + foreignArch}, name, false)
		require.ErrorContains(s, err, "set docker.platform to a platform that the image supports")

		s.engine.Docker("pull", name)
		s.registry.Refuse(http.StatusTooManyRequests)
		_, err = s.resolve(docker.Options{}, name+":other", false)
		require.ErrorContains(s, err, "wait, or raise the registry's limit")
		edition, warnings := s.refreshed(name)
		assert.Equal(s, "first", edition)
		assert.Regexp(s, "using the local copy.*wait, or raise the registry's limit", warnings)

		s.registry.Refuse(http.StatusForbidden)
		_, warnings = s.refreshed(name)
		assert.Regexp(s, "using the local copy.*docker login", warnings)
	})
}

func TestEachProfileGetsItsPlatformOfAMultiPlatformImage(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(s site) {
		name := s.registry.Host + "/acme/runner"
		for _, arch := range []string{runtime.GOARCH, foreignArch} {
			source := s.image(arch, arch)
			s.engine.Docker("tag", source, name+":"+arch)
			s.engine.Docker("push", name+":"+arch)
			s.engine.Docker("rmi", source, name+":"+arch)
		}
		s.registry.Combine(name, name+":"+runtime.GOARCH, name+":"+foreignArch)

		foreign, native := docker.Options{Platform: "linux/" + foreignArch}, docker.Options{Platform: "linux/" + runtime.GOARCH}
		built := foreign
		built.Build.Dockerfile = s.dockerfile("FROM " + name + " AS first\nRUN cat /edition >/tmp/copy\nFROM " + name + "\nCOPY --from=first /tmp/copy /edition\nENV A=b\n")
		builtAgain := foreign // when the engine has both platforms
		builtAgain.Build.Dockerfile = s.dockerfile("FROM " + name + "\nRUN true\n")
		for i, step := range []struct {
			opts        docker.Options
			image, want string
			refresh     bool
		}{
			{built, "", foreignArch, false},
			{foreign, name, foreignArch, false},
			{docker.Options{}, name, runtime.GOARCH, false},
			{foreign, name, foreignArch, false},
			{native, name, runtime.GOARCH, true},
			{foreign, name, foreignArch, true},
			{builtAgain, "", foreignArch, false},
		} {
			edition, warnings := s.edition(step.opts, step.image, step.refresh)
			assert.Equal(s, step.want, edition, "step %d", i)
			assert.Empty(s, warnings, "step %d", i)
		}

		require.NoError(s, open(s.T, docker.Options{Host: s.engine.Host}).Prune(s.Context(), backend.PruneRequest{Owner: "acme"}))
		left, err := s.engine.API.ImageList(s.Context(), image.ListOptions{All: true})
		require.NoError(s, err)
		assert.Empty(s, left)
		assert.Empty(s, s.engine.Docker("ps", "--all", "--quiet"))
	})
}
