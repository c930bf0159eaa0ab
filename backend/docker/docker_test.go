package docker_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

// A fixture is a backend on the real engine, and an image for it.
type fixture struct {
	testing.TB
	*docker.Backend
	api   *client.Client
	image string
	owner string
}

func open(tb testing.TB, opts docker.Options) *docker.Backend {
	tb.Helper()
	if opts.Host == "" {
		opts.Host = standintest.Engine(tb).DaemonHost()
	}
	opts.Network = "none"
	b, err := docker.New(opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, b.Close()) })
	return b
}

func newFixture(tb testing.TB, opts docker.Options, image standin.Options) *fixture {
	tb.Helper()
	image.RunScript = backendtest.RunnerScript()
	return &fixture{TB: tb, Backend: open(tb, opts), api: standintest.Engine(tb), image: standintest.Image(tb, image), owner: uniqueName()}
}

func uniqueName() string { return "test-" + strings.ToLower(rand.Text()[:12]) }

func (f *fixture) resolve(spec profile.Spec) (backend.Resolved, error) {
	spec.Image = f.image
	return f.Resolve(f.Context(), backend.ResolveRequest{Spec: spec})
}

func (f *fixture) request(spec profile.Spec) backend.Request {
	f.Helper()
	resolved, err := f.resolve(spec)
	require.NoError(f, err)
	req := backend.Request{Name: uniqueName(), Owner: f.owner, Spec: spec.WithDefaults(), Image: resolved.Image}
	f.Cleanup(func() { assert.NoError(f, f.Destroy(context.WithoutCancel(f.Context()), req.Name)) })
	return req
}

func (f *fixture) prepare(spec profile.Spec) backend.Request {
	f.Helper()
	req := f.request(spec)
	require.NoError(f, f.Prepare(f.Context(), req))
	return req
}

// run launches a worker and returns all its output.
func (f *fixture) run(req backend.Request, script string) []string {
	f.Helper()
	require.NoError(f, f.Launch(f.Context(), req, profile.NewSecret(script)))
	var texts []string
	for line, err := range f.Backend.Output(f.Context(), backend.OutputRequest{Name: req.Name}) {
		require.NoError(f, err)
		texts = append(texts, line.Text)
	}
	return texts
}

func (f *fixture) inspect(name string) container.InspectResponse {
	f.Helper()
	found, err := f.api.ContainerInspect(f.Context(), name)
	require.NoError(f, err)
	return found
}

func TestDockerKeepsTheContract(t *testing.T) {
	t.Parallel()
	backendtest.Run(t, backendtest.Subject{
		Image: standintest.Image(t, standin.Options{RunScript: backendtest.RunnerScript()}),
		Open:  func(t *testing.T) backend.Backend { t.Helper(); return open(t, docker.Options{}) },
	})
}

func TestImagesOfEveryShapeRunJobsWithAWritableToolCache(t *testing.T) {
	t.Parallel()
	const script = `echo "$PWD"; echo new >"$RUNNER_TOOL_CACHE/new"; echo "$RUNNER_TOOL_CACHE"/*`
	for name, tc := range map[string]struct {
		opts  docker.Options
		image standin.Options
		want  []string
	}{
		"only a shell, and a user with no name": {
			image: standin.Options{ShellOnly: true, User: "4242"},
			want:  []string{"/home/runner", "/opt/hostedtoolcache/new"},
		},
		"root, with an entrypoint and a command": {
			image: standin.Options{User: "root", RunnerDir: "/actions-runner", Changes: []string{`ENTRYPOINT ["/missing"]`, `CMD ["x"]`}},
			want:  []string{"/actions-runner", "/opt/hostedtoolcache/new"},
		},
		"an odd folder, and tools of its own": {
			opts:  docker.Options{RunnerDir: "/my runner's $dir/"},
			image: standin.Options{RunnerDir: "/my runner's $dir", Files: map[string]string{"/opt/hostedtoolcache/go/1": ""}},
			want:  []string{"/my runner's $dir", "/opt/hostedtoolcache/go /opt/hostedtoolcache/new"},
		},
		"tools behind a link": {
			image: standin.Options{Files: map[string]string{"/tmp/go": ""}, Links: map[string]string{"/opt/hostedtoolcache": "/tmp"}},
			want:  []string{"/home/runner", "/opt/hostedtoolcache/go /opt/hostedtoolcache/new"},
		},
		"a tool cache elsewhere": {
			image: standin.Options{Changes: []string{"ENV RUNNER_TOOL_CACHE=/tmp"}},
			want:  []string{"/home/runner", "/tmp/new"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.opts, tc.image)
			assert.Equal(t, tc.want, f.run(f.prepare(profile.Spec{Prerun: profile.Hook{Script: ":"}}), script))
		})
	}
}

func TestAMissingRunnerNamesTheRemedyUnlessAHookInstallsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{RunnerDir: "/tmp"}, standin.Options{Programs: map[string]string{"/bin/cp": "/bin/cp"}})
	_, err := f.resolve(profile.Spec{})
	require.ErrorContains(t, err, "has no run.sh in /tmp: set docker.runner_dir")

	req := f.request(profile.Spec{Preinstall: profile.Hook{Script: ":"}})
	require.ErrorContains(t, f.Prepare(t.Context(), req), "set docker.runner_dir")

	req = f.prepare(profile.Spec{Preinstall: profile.Hook{Script: "cp /home/runner/run.sh /tmp"}})
	assert.Equal(t, []string{"/tmp"}, f.run(req, "pwd"))
}

// leaveInput writes to a worker's standard input, and returns when the engine has taken the text.
func (f *fixture) leaveInput(name, text string) {
	f.Helper()
	conn, err := f.api.ContainerAttach(f.Context(), name, container.AttachOptions{Stream: true, Stdin: true})
	require.NoError(f, err)
	defer conn.Close()
	_, err = conn.Conn.Write([]byte(text))
	require.NoError(f, err)
	require.NoError(f, conn.CloseWrite())
	_, _ = io.Copy(io.Discard, conn.Reader) // however it ends, the input has been taken
}

func TestF35TheConfigReachesOnlyTheRunnerAndOnlyOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	snoop := profile.Hook{Script: "cat; env\nprintf '%s' 'it'\\''s \"$data\"'"}
	req := f.prepare(profile.Spec{Preinstall: snoop, Prerun: snoop})
	f.leaveInput(req.Name, "<half a line from a writer that died")

	require.ErrorContains(t, f.Launch(t.Context(), req, profile.NewSecret("two\nlines")), "not one line")
	output := f.run(req, `: s3cret; cat; echo "$RUNNER_MANUALLY_TRAP_SIG$RUNNER_ALLOW_RUNASROOT$ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE$PITCREW_PRERUN"`)
	assert.Equal(t, []string{`it's "$data"`, "111"}, output[len(output)-2:])
	metadata, err := json.Marshal(f.inspect(req.Name))
	require.NoError(t, err)
	assert.NotContains(t, strings.Join(output, "\n")+string(metadata), "s3cret")
	require.ErrorContains(t, f.Launch(t.Context(), req, profile.NewSecret("again")), "launched before")
}

func TestHalfALineFromAWriterThatDiedIsSkipped(t *testing.T) {
	t.Parallel()
	for name, image := range map[string]standin.Options{
		"busybox":  {},
		"GNU grep": {ShellOnly: true, Programs: map[string]string{"/bin/grep": "/bin/grep"}},
		"no grep":  {ShellOnly: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, docker.Options{Env: secrets(map[string]string{"COLOR": "red"})}, image)
			for _, left := range []string{"\n{ : && export COLOR='bl", "\n{ : && export COLOR='red'; }\n\n<echo half"} {
				req := f.prepare(profile.Spec{})
				f.leaveInput(req.Name, left)
				assert.Equal(t, []string{"red"}, f.run(req, `echo "$COLOR"`))
			}
		})
	}
}

func TestLaunchingADeadWorkerFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	req := f.prepare(profile.Spec{})
	require.NoError(t, f.api.ContainerKill(t.Context(), req.Name, "KILL"))
	_, err := f.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	require.ErrorContains(t, f.Launch(t.Context(), req, profile.NewSecret("exit 0")), "exited with status 137 before its runner started")
	require.ErrorContains(t, f.Unpark(t.Context(), req.Name), "it has exited with status 137")

	req = f.prepare(profile.Spec{})
	require.NoError(t, f.api.ContainerRemove(t.Context(), req.Name, container.RemoveOptions{Force: true}))
	require.ErrorIs(t, f.Launch(t.Context(), req, profile.NewSecret("exit 0")), backend.ErrNotFound)
}

func TestATimedOutPrerunNeverStartsTheRunner(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{ShellOnly: true})
	req := f.prepare(profile.Spec{Prerun: profile.Hook{Script: "kill -STOP $$", Timeout: 100 * time.Millisecond}})
	require.ErrorContains(t, f.Launch(t.Context(), req, profile.NewSecret("exit 0")), "raise prerun_timeout")
	exit, err := f.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	assert.Equal(t, 137, exit.Code)
}

func TestF24LimitsApplyAndAKillAtTheMemoryLimitIsReported(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{PIDs: 64, ShmSize: 8 << 20}, standin.Options{})
	spec := profile.Spec{Resources: profile.Resources{CPUs: 0.75, Memory: 24 << 20}}
	if resolved, err := f.resolve(spec); err == nil && len(resolved.Warnings) > 0 {
		t.Skip("skipped:", resolved.Warnings)
	}
	req := f.prepare(spec)
	host := f.inspect(req.Name).HostConfig
	assert.Equal(t, []int64{75e7, 24 << 20, 24 << 20, 64, 8 << 20}, []int64{host.NanoCPUs, host.Memory, host.MemorySwap, *host.PidsLimit, host.ShmSize})
	assert.True(t, *host.Init)

	f.run(req, `(x=x; while :; do x=$x$x; done); sleep 0.5; exit 0`)
	exit, err := open(t, docker.Options{}).Wait(t.Context(), req.Name)
	require.NoError(t, err)
	assert.Equal(t, backend.Exit{Code: 0, OutOfMemory: true}, exit)

	_, err = f.resolve(profile.Spec{Resources: profile.Resources{CPUs: 100_000}})
	require.ErrorContains(t, err, "lower it, or give the engine more CPUs")
}

func TestF33DestroyRemovesAnonymousVolumes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{Changes: []string{"VOLUME /data"}})
	req := f.prepare(profile.Spec{})
	mounts := f.inspect(req.Name).Mounts
	require.Len(t, mounts, 1)
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	_, err := f.api.VolumeInspect(t.Context(), mounts[0].Name)
	assert.True(t, cerrdefs.IsNotFound(err), "%v", err)
}

func TestF29ContainersWithoutTheMarkAreLeftAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	worker, req := f.inspect(f.prepare(profile.Spec{}).Name), f.request(profile.Spec{})
	// As if from an image that somebody committed from a worker.
	_, err := f.api.ContainerCreate(t.Context(), &container.Config{Image: f.image, Cmd: []string{"sh"}, Labels: worker.Config.Labels}, nil, nil, nil, req.Name)
	require.NoError(t, err)

	require.ErrorContains(t, f.Prepare(t.Context(), req), "already in use")
	require.ErrorIs(t, f.Launch(t.Context(), req, profile.NewSecret("x")), backend.ErrNotFound)
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	require.NoError(t, f.Destroy(t.Context(), worker.ID[:12]))
	workers, err := f.List(t.Context(), f.owner)
	require.NoError(t, err)
	assert.Len(t, workers, 1)
	require.NoError(t, f.api.ContainerRemove(t.Context(), req.Name, container.RemoveOptions{}), "it is still there")
}

func TestABusyWorkerThatAnOperatorPausedIsNotParked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	req := f.prepare(profile.Spec{})
	require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret("sleep 3600")))
	require.NoError(t, f.api.ContainerPause(t.Context(), req.Name))
	workers, err := open(t, docker.Options{}).List(t.Context(), f.owner)
	require.NoError(t, err)
	assert.Equal(t, backend.Launched, workers[0].Phase)
}

func TestF32APrunedImageIsMadeAgainWithTheSameFingerprint(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{})
	before, err := f.resolve(profile.Spec{})
	require.NoError(t, err)
	req := f.request(profile.Spec{})
	_, err = f.api.ImageRemove(t.Context(), req.Image, image.RemoveOptions{})
	require.NoError(t, err)
	require.ErrorIs(t, f.Prepare(t.Context(), req), backend.ErrImageGone)

	after, err := f.resolve(profile.Spec{})
	require.NoError(t, err)
	assert.Equal(t, before.Fingerprint, after.Fingerprint)
	containers, err := f.api.ContainerList(t.Context(), container.ListOptions{All: true})
	require.NoError(t, err)
	for _, c := range containers {
		assert.NotContains(t, c.Labels["pitcrew.standin"], f.image, "a container is left over")
	}

	for _, opts := range []docker.Options{{Network: "none", PIDs: 5}, {Network: "none", ShmSize: 5}, {Network: "none", RunnerDir: "/home/runner"}, {Network: "bridge"}} {
		f.Backend, err = f.With(opts)
		require.NoError(t, err)
		other, err := f.resolve(profile.Spec{})
		require.NoError(t, err)
		assert.NotEqual(t, before.Fingerprint, other.Fingerprint, "%+v", opts)
	}
}
