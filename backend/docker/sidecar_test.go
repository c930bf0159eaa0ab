package docker_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

// In a stand-in image, the test binary is a daemon that runs shell commands, and its client.
func init() {
	var err error
	switch filepath.Base(os.Args[0]) {
	case "standin-daemon":
		err = serveCommands(os.Args[1:])
	case "standin-client":
		err = sendCommand(os.Args[1], os.Args[2], os.Args[3])
	default:
		return
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveCommands(args []string) error {
	socket := strings.TrimPrefix(args[0], "--host=unix://")
	group, _ := strconv.Atoi(strings.TrimPrefix(args[2], "--group="))
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		script, _ := io.ReadAll(r.Body)
		output, _ := exec.Command("/bin/sh", "-c", string(script)).CombinedOutput()
		_, _ = w.Write(output)
	})
	port, err := net.Listen("tcp", "127.0.0.1:5432")
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(port, handler) }()
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	if err := os.Chown(socket, 0, group); err != nil {
		return err
	} else if err := os.Chmod(socket, 0o660); err != nil {
		return err
	}
	return http.Serve(listener, handler)
}

func sendCommand(network, address, script string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	if err := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(script)).Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, err = io.Copy(os.Stdout, reply.Body)
	return err
}

// pairedFixture has one image for both containers. Naming a runtime leaves the sidecar unprivileged.
func pairedFixture(t *testing.T, opts *docker.Options) *fixture {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	f := newFixture(t, docker.Options{}, standin.Options{
		Programs: map[string]string{"/bin/standin-daemon": self},
		Links:    map[string]string{"/bin/standin-client": "standin-daemon", "/var/run": "/run"},
		Files: map[string]string{
			"/run/keep": "", "/home/runner/externals/node": "externals\n",
			"/bin/dockerd": "#!/bin/sh\n[ $1 != --help ] || { echo --default-network-opt; exit; }\necho \"$@\" >/tmp/args\ncase $(cat /run/daemon.json) in *broken*) echo bad settings; exit 7; esac\n" +
				"[ ! -e /var/lib/docker/damaged ] || { echo cannot open the database; exit 1; }\nsleep 1; exec standin-daemon \"$@\"",
			"/bin/docker": "#!/bin/sh\nexec standin-client unix \"${DOCKER_HOST#unix://}\" \"echo $* >>/tmp/calls\"",
			"/bin/inner":  "#!/bin/sh\nexec standin-client unix /var/run/docker.sock \"$1\"",
		},
		Changes: []string{"ENV GORACE=atexit_sleep_ms=0"},
	})
	opts.DockerInJobs, opts.Runtime, opts.Sidecar.Image = true, "runc", f.image
	return f.reopen(*opts).withCaches()
}

func (f *fixture) listed() (phases []backend.Phase) {
	f.Helper()
	workers, err := f.List(f.Context(), f.owner)
	require.NoError(f, err)
	for _, w := range workers {
		phases = append(phases, w.Phase)
	}
	return phases
}

// destroyWithoutTrace checks that the volumes of both containers go with them.
func (f *fixture) destroyWithoutTrace(name string) {
	f.Helper()
	mounts := f.inspect(name + ".docker").Mounts
	require.NoError(f, f.Destroy(f.Context(), name))
	assert.Empty(f, f.leftovers())
	assert.GreaterOrEqual(f, len(mounts), 5, "the socket, _work, /tmp, the tool cache and the layers")
	for _, m := range mounts {
		if m.Type != mount.TypeVolume {
			continue
		}
		_, err := f.api.VolumeInspect(f.Context(), m.Name)
		assert.True(f, cerrdefs.IsNotFound(err), "the volume at %s is left: %v", m.Destination, err)
	}
}

func TestF34AWorkerAndItsSidecarLiveAsOne(t *testing.T) {
	t.Parallel()
	ca := certificate()
	opts := docker.Options{
		RootCAs: []byte(ca), Env: secrets(map[string]string{"TOKEN": "the runner's"}), Proxy: docker.Proxy{HTTP: profile.NewSecret("http://proxy.invalid")},
		Sidecar: docker.Sidecar{DaemonJSON: `{"debug": true}`},
	}
	f := pairedFixture(t, &opts)
	req := f.prepare(profile.Spec{Resources: profile.Resources{CPUs: 1, Memory: 1 << 30}, Preinstall: profile.Hook{Script: "inner 'echo answered'"}})
	names := []string{req.Name, req.Name + ".docker"}
	for _, name := range names {
		host := f.inspect(name).HostConfig
		assert.Equal(t, []int64{5e8, 512 << 20, 4096}, []int64{host.NanoCPUs, host.Memory, *host.PidsLimit})
		assert.False(t, host.Privileged)
	}
	assert.Equal(t, []backend.Phase{backend.Prepared}, f.reopen(opts).listed())

	require.NoError(t, f.Park(t.Context(), req.Name))
	assert.True(t, f.inspect(names[1]).State.Paused)
	f = f.reopen(opts)
	assert.Equal(t, []backend.Phase{backend.Parked}, f.listed())
	require.NoError(t, f.Unpark(t.Context(), req.Name))

	both, err := f.Sample(t.Context(), req.Name)
	require.NoError(t, err)
	assert.Greater(t, both.Memory, int64(3<<20), "a waiting shell alone has less")

	output := f.run(req, `echo work >_work/file; inner "cat $PWD/_work/file $PWD/externals/node"; standin-client tcp 127.0.0.1:5432 'id -u'; `+
		`inner 'echo "$HTTP_PROXY [$TOKEN] $(cat /run/daemon.json)"; cat /etc/ssl/certs/ca-certificates.crt'`)
	assert.Equal(t, "answered\nwork\nexternals\n0\nhttp://proxy.invalid [] {\"debug\": true}\n"+ca, strings.Join(output, "\n")+"\n")

	f = f.reopen(docker.Options{})
	assert.Equal(t, []backend.Phase{backend.Launched}, f.listed(), "the sidecar still uses the host")
	exit, err := f.Wait(t.Context(), req.Name)
	require.NoError(t, err)
	assert.Equal(t, backend.Exit{}, exit)
	assert.False(t, f.inspect(names[1]).State.Running)
	assert.Equal(t, []backend.Phase{backend.Exited}, f.listed())
	f.reopen(docker.Options{}).destroyWithoutTrace(req.Name)
}

func TestASidecarsLayersAndFaults(t *testing.T) {
	t.Parallel()
	opts := docker.Options{Sidecar: docker.Sidecar{Cache: 1 << 20}}
	f := pairedFixture(t, &opts)

	t.Run("layers reach the next worker", func(t *testing.T) {
		f.job("inner 'echo layer >/var/lib/docker/x'")
		assert.Equal(t, []string{"layer", "version", "ps --all --quiet", "volume ls --quiet", "network prune --force"}, f.job("inner 'cat /var/lib/docker/x /tmp/calls'"))
	})
	t.Run("layers on which the daemon cannot start are dropped", func(t *testing.T) {
		f.job("inner 'touch /var/lib/docker/damaged'")
		req := f.request(profile.Spec{})
		require.ErrorContains(t, f.Prepare(t.Context(), req), "cannot open the database")
		require.NoError(t, f.Destroy(t.Context(), req.Name))
		assert.Equal(t, []string{"/var/lib/docker/*"}, f.job("inner 'echo /var/lib/docker/*'"))
	})
	t.Run("the runner is not put off container jobs by its cgroup", func(t *testing.T) {
		groups := f.job("cat /proc/1/cgroup")
		require.NotEmpty(t, groups)
		assert.NotContains(t, strings.Join(groups, "\n"), ":/docker/")
	})
	t.Run("a runner does not connect once its daemon has died", func(t *testing.T) {
		req := f.prepare(profile.Spec{})
		require.NoError(t, f.api.ContainerStop(t.Context(), req.Name+".docker", container.StopOptions{}))
		err := f.Launch(t.Context(), req, profile.NewSecret(":"))
		require.ErrorContains(t, err, "its Docker daemon has exited with status 143")
		require.ErrorAs(t, err, new(dockerhost.SidecarError))

		require.NoError(t, f.api.ContainerRemove(t.Context(), req.Name, container.RemoveOptions{Force: true}))
		assert.Empty(t, f.listed())
		assert.Empty(t, f.leftovers(), "a sidecar does not outlive its worker")
	})
	t.Run("a daemon that cannot start is quoted", func(t *testing.T) {
		opts.Sidecar.Cache, opts.Sidecar.DaemonJSON = 0, `{"broken": 1}`
		f := f.reopen(opts)
		req := f.request(profile.Spec{})
		err := f.Prepare(t.Context(), req)
		require.ErrorContains(t, err, "exited with status 7")
		require.ErrorContains(t, err, "bad settings")
		assert.Equal(t, []backend.Phase{backend.Preparing}, f.listed())
		f.destroyWithoutTrace(req.Name)
	})
	t.Run("the daemon inherits the MTU", func(t *testing.T) {
		opts := docker.Options{DockerInJobs: true, Runtime: "runc", Sidecar: docker.Sidecar{Image: f.image}, Network: uniqueName()}
		_, err := f.api.NetworkCreate(t.Context(), opts.Network, network.CreateOptions{Internal: true, Options: map[string]string{"com.docker.network.driver.mtu": "1400"}})
		require.NoError(t, err)
		f := *f
		f.TB = t
		t.Cleanup(func() { assert.NoError(t, f.api.NetworkRemove(context.WithoutCancel(t.Context()), opts.Network)) })
		f.Backend, err = f.With(opts)
		require.NoError(t, err)
		assert.Contains(t, f.job("inner 'cat /tmp/args'")[0], "--mtu=1400 --default-network-opt=bridge=com.docker.network.driver.mtu=1400")
	})
	t.Run("the runner gets what the sidecar does not", func(t *testing.T) {
		opts := opts
		opts.Sidecar.DaemonJSON = ""
		opts.Sidecar.Resources = profile.Resources{CPUs: 0.5, Memory: 256 << 20}
		f := f.reopen(opts)
		req := f.prepare(profile.Spec{Resources: profile.Resources{CPUs: 1.25, Memory: 1 << 30}})
		runner, sidecar := f.inspect(req.Name).HostConfig, f.inspect(req.Name+".docker").HostConfig
		assert.Equal(t, []int64{75e7, 768 << 20}, []int64{runner.NanoCPUs, runner.Memory})
		assert.Equal(t, []int64{5e8, 256 << 20}, []int64{sidecar.NanoCPUs, sidecar.Memory})

		_, err := f.resolve(profile.Spec{Resources: profile.Resources{Memory: 256 << 20}})
		require.ErrorContains(t, err, "docker.sidecar.resources.memory is 256MiB, which leaves the runner too little of the 256MiB in resources.memory")
	})
	t.Run("a runner that a hook installs cannot update itself", func(t *testing.T) {
		f := f.reopen(opts)
		f.image = standintest.Image(t, standin.Options{})
		resolved, err := f.resolve(profile.Spec{Preinstall: profile.Hook{Script: "install-runner"}})
		require.NoError(t, err)
		assert.Contains(t, resolved.NoSelfUpdate, "/home/runner/externals is a volume")
	})
	t.Run("an image with only a root daemon names both ways out", func(t *testing.T) {
		_, err := f.reopen(docker.Options{DockerInJobs: true, Sidecar: docker.Sidecar{Image: f.image}}).resolve(profile.Spec{})
		require.ErrorContains(t, err, "it has no rootlesskit, which a rootless daemon needs: use a dind-rootless image, or set docker.sidecar.privileged")
	})
	t.Run("a privileged sidecar is warned of", func(t *testing.T) {
		opts.Runtime, opts.Sidecar.Privileged = "", true
		resolved, err := f.reopen(opts).resolve(profile.Spec{})
		require.NoError(t, err)
		assert.Contains(t, strings.Join(resolved.Warnings, "\n"), "lets any job become root on the Docker engine's host")
	})
}
