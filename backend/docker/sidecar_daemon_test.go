package docker_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// The tests of this file run a real Docker daemon in the sidecar.

const (
	daemonImage = "pitcrew.invalid/daemon"
	// hostAddress has a name server and a web server, outside the private engine's host.
	hostAddress = "192.0.2.1"
)

// toolsImage is shell text that builds the image "tools", which is busybox, in the job's daemon.
const toolsImage = `mkdir -p _work/tools && cd _work/tools && cp /bin/busybox . &&
printf 'FROM scratch\nCOPY busybox /bin/\nRUN ["/bin/busybox", "--install", "-s", "/bin"]\n' >Dockerfile &&
{ docker build --tag tools . >/tmp/log 2>&1 || cat /tmp/log; }; cd ..; `

// A daemonHost is a private engine with a runner's image that has sudo, and a daemon's image.
type daemonHost struct {
	*enginetest.Engine
	dockerfile, firewallImage string
}

func newDaemonHost(t *testing.T, start func(testing.TB, enginetest.Options) *enginetest.Engine) daemonHost {
	t.Helper()
	e := start(t, enginetest.Options{Bridge: true, OnDisk: true, Flags: []string{"--dns=" + hostAddress, "--dns-search=corp.test"}})
	outside := e.Outside(hostAddress)
	names, err := outside.ListenUDP(hostAddress + ":53")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, names.Close()) })
	go serveName(names, "web.corp.test.")
	web, err := outside.Listen(hostAddress + ":80")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, web.Close()) })
	go func() {
		_ = http.Serve(web, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("from the host\n")) }))
	}()
	return daemonHost{e, importDaemonImages(t, e), e.FirewallImage()}
}

// importDaemonImages returns the Dockerfile of the runner's image.
func importDaemonImages(t *testing.T, e *enginetest.Engine) string {
	t.Helper()
	require.NoError(t, e.Import(debiantest.Path(t, debiantest.Runner), "pitcrew.invalid/runner", "USER runner"))
	require.NoError(t, e.Import(debiantest.Path(t, debiantest.Daemon), daemonImage))
	program, err := exec.LookPath("busybox")
	require.NoError(t, err)
	busybox, err := os.ReadFile(program)
	require.NoError(t, err)
	dir := t.TempDir()
	for name, content := range map[string]string{
		"busybox":    string(busybox),
		"run.sh":     backendtest.RunnerScript(),
		"Dockerfile": "FROM pitcrew.invalid/runner\nCOPY busybox /usr/bin/\nCOPY run.sh /home/runner/\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
	return filepath.Join(dir, "Dockerfile")
}

// serveName answers for one name, with hostAddress, until conn is closed.
func serveName(conn net.PacketConn, name string) {
	serveAddress(conn, name, func() *string { return new(hostAddress) })
}

// serveAddress is serveName for an address that may change, or be nil.
func serveAddress(conn net.PacketConn, name string, current func() *string) {
	packet := make([]byte, 1500)
	for {
		n, client, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var m dnsmessage.Message
		if m.Unpack(packet[:n]) != nil || len(m.Questions) != 1 {
			continue
		}
		m.Response = true
		m.RecursionAvailable = true
		address := current()
		switch q := m.Questions[0]; {
		case q.Name.String() != name || address == nil:
			m.RCode = dnsmessage.RCodeNameError
		case q.Type == dnsmessage.TypeA:
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
				Body:   &dnsmessage.AResource{A: [4]byte(net.ParseIP(*address).To4())},
			}}
		}
		reply, _ := m.Pack()
		_, _ = conn.WriteTo(reply, client)
	}
}

func (h daemonHost) fixture(t *testing.T, opts docker.Options) *fixture {
	t.Helper()
	opts.Host = cmp.Or(opts.Host, h.Host)
	opts.Build.Dockerfile = h.dockerfile
	opts.DockerInJobs = true
	opts.Sidecar.Image = daemonImage
	opts.FirewallImage = h.firewallImage
	b, err := docker.New(opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return &fixture{TB: t, Backend: b, api: h.API, owner: uniqueName()}
}

// userNetwork makes a network on which a container's name server is 127.0.0.11.
func (h daemonHost) userNetwork(t *testing.T) string {
	t.Helper()
	name := uniqueName()
	_, err := h.API.NetworkCreate(t.Context(), name, network.CreateOptions{})
	require.NoError(t, err)
	return name
}

// oneLine makes one line of a script, as a JIT config must be.
func oneLine(script string) string { return strings.ReplaceAll(script, "\n", " ") }

const (
	// publishScript prints a page of the workspace, through a container's published port.
	publishScript = `echo served >page; docker run --detach --publish 80:80 --volume "$PWD:/site" tools httpd -f -h /site >/tmp/log;
for i in $(count 100); do curl --silent --fail http://localhost/page && break; sleep 0.2; done; `
	// nameScript prints the host's page twice: from the default network, and from one of the job's.
	nameScript = `docker run --rm tools wget -qO- http://web.corp.test; docker network create mine >/tmp/log;
docker run --rm --network mine tools wget -qO- http://web.corp.test; `
	// kernelScript prints which of the kernel's settings a privileged container can open for writing. It writes nothing.
	// Those that are left out belong to the container's own namespaces.
	kernelScript = `docker run --rm --privileged tools sh -c 'for file in $(find /proc/sys /sys -type f |
grep -vE "^/proc/sys/(net|user|fs/mqueue)/|^/proc/sys/kernel/(msg|sem|shm|auto_msgmni|ns_last_pid|pid_max)|^/sys/devices/virtual/net/");
do true 2>/dev/null >>$file && echo $file; done; true'; `
)

func TestARootlessDaemonServesJobs(t *testing.T) {
	t.Parallel()
	h := newDaemonHost(t, enginetest.New)

	t.Run("a job builds, publishes a port, shares folders and finds the host's names", func(t *testing.T) {
		f := h.fixture(t, docker.Options{})
		req := f.prepare(profile.Spec{})
		for _, name := range []string{req.Name, req.Name + ".docker"} {
			assert.False(t, f.inspect(name).HostConfig.Privileged)
		}
		output := f.finish(req, oneLine(toolsImage+publishScript+nameScript+`
docker run --rm tools wget -qO- http://web;
echo temp >/tmp/file; echo tool >"$RUNNER_TOOL_CACHE/file";
docker run --rm -v /tmp:/t -v "$RUNNER_TOOL_CACHE:/__t" -v "$HOME/externals:/__e:ro" -v "$HOME/.missing:/m" -v /var/run/docker.sock:/s tools
sh -c 'cat /t/file /__t/file; ls /__e; [ -S /s ] && echo socket';
docker run --rm -v "$PWD:/w" --user "$(id -u):$(id -g)" tools touch /w/mine; stat -c %U mine;
docker run --rm -v "$PWD:/w" tools sh -c 'echo by root >/w/page'; cat page`))
		assert.Equal(t, []string{
			"served", "from the host", "from the host", "from the host", "temp", "tool", "node20", "node24", "socket", "runner", "by root",
		}, output)
		f.destroyWithoutTrace(req.Name)
	})

	t.Run("names are found on a network of the user's too", func(t *testing.T) {
		f := h.fixture(t, docker.Options{Network: h.userNetwork(t)})
		assert.Equal(t, []string{"from the host", "from the host"}, f.job(oneLine(toolsImage+nameScript)))
	})

	t.Run("sudo and a privileged container give a job nothing of the host", func(t *testing.T) {
		f := h.fixture(t, docker.Options{})
		disk := strings.TrimSpace(firstDisk(t))
		output := f.job(oneLine(toolsImage + kernelScript + `
echo runner:; sudo find /dev -type b; sudo find /proc/sys /sys -type f -writable 2>/dev/null;
echo devices:; docker run --rm --privileged -v /dev:/outer tools find /dev /outer -type b;
sudo mknod -m 666 disk b ` + strings.Replace(disk, ":", " ", 1) + `;
docker run --rm --privileged -v "$PWD:/w" tools sh -c '(: </w/disk) 2>/dev/null || echo closed';
echo setuid:; sudo install -m 4755 /usr/bin/id id; ./id -u;
docker run --rm --privileged -v "$PWD:/w" -v /usr/lib:/lib -v /usr/lib64:/lib64 --user 1001 tools /w/id -u;
docker run --rm --privileged -v /:/sidecar tools sh -c 'exec 2>/dev/null; find /sidecar -xdev -type f -perm -4000; ls /sidecar/.pitcrew-root; ls /sidecar/usr/bin/su';
echo namespace:; docker run --rm --privileged --pid host tools sh -c 'nsenter -t 1 -m true 2>/dev/null || echo closed; ls /proc/1/root/ 2>/dev/null;
awk "\$2 == 0" /proc/self/uid_map /proc/self/gid_map'`))
		assert.Equal(t, []string{"runner:", "devices:", "closed", "setuid:", "0", "1001", "/sidecar/usr/bin/su", "namespace:", "closed"}, output)
	})

	t.Run("no process in the sidecar has uid 0", func(t *testing.T) {
		f := h.fixture(t, docker.Options{})
		req := f.prepare(profile.Spec{})
		f.run(req, oneLine(toolsImage+`sudo install -m 4755 /bin/sleep nap;
docker run --detach --privileged -v "$PWD:/w" -v /usr:/usr -v /usr/lib:/lib -v /usr/lib64:/lib64 tools /w/nap 600`))
		top, err := f.api.ContainerTop(t.Context(), req.Name+".docker", []string{"-eo", "pid,ruid,euid,comm"})
		require.NoError(t, err)
		var programs []string
		for _, process := range top.Processes {
			assert.NotContains(t, process[1:3], "0", process[3])
			programs = append(programs, process[3])
		}
		assert.Subset(t, programs, []string{"dockerd", "nap"})
	})

	t.Run("layers reach the next job, and containers do not", func(t *testing.T) {
		f := h.fixture(t, docker.Options{Sidecar: docker.Sidecar{Cache: 1 << 30}}).withCaches()
		f.job(oneLine(toolsImage + "docker run --detach --restart always tools sleep 600"))
		assert.Equal(t, []string{"kept"}, f.job("docker ps --all --quiet; docker run --rm tools echo kept"))
	})

	t.Run("the runner borrows idle CPUs and gives them back, within the worker's limit", func(t *testing.T) {
		f := h.fixture(t, docker.Options{})
		req := f.prepare(profile.Spec{Resources: profile.Resources{CPUs: 0.5}})
		require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret(oneLine(
			"until [ -e /tmp/next ]; do :; done; "+toolsImage+"docker run tools sh -c 'while :; do :; done'"))))

		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		changes := make(chan [2]int64, 1000) // the runner's and the sidecar's limits, after each
		proxy := enginetest.NewProxy(t, h.Host)
		proxy.Spoil("/update", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
			reply := httptest.NewRecorder()
			engine.ServeHTTP(reply, r)
			changes <- [2]int64{f.inspect(req.Name).HostConfig.NanoCPUs, f.inspect(req.Name + ".docker").HostConfig.NanoCPUs}
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w)
		})
		// Each stretch is watched by a new process, which starts from the limits that the last one left.
		watchUntil := func(wanted func(runner int64) bool) {
			watching, stop := context.WithCancel(ctx)
			adopter := f.reopen(docker.Options{Host: proxy.Host})
			var waiter sync.WaitGroup
			waiter.Go(func() { _, _ = adopter.Wait(watching, req.Name) }) // it ends with its context
			defer waiter.Wait()
			defer stop()
			for limits := [2]int64{}; limits[0]+limits[1] != 5e8 || !wanted(limits[0]); {
				select {
				case limits = <-changes:
					require.LessOrEqual(t, limits[0]+limits[1], int64(5e8))
				case <-ctx.Done():
					t.Fatalf("the limits stay at %v", limits)
				}
			}
		}
		watchUntil(func(runner int64) bool { return runner > 25e7 })
		next, err := f.api.ContainerExecCreate(t.Context(), req.Name, container.ExecOptions{Cmd: []string{"touch", "/tmp/next"}})
		require.NoError(t, err)
		require.NoError(t, f.api.ContainerExecStart(t.Context(), next.ID, container.ExecStartOptions{Detach: true}))
		watchUntil(func(runner int64) bool { return runner == 25e7 })
	})

	t.Run("a daemon that cannot start is quoted", func(t *testing.T) {
		f := h.fixture(t, docker.Options{Sidecar: docker.Sidecar{DaemonJSON: `{"no-such-setting": 1}`}})
		require.ErrorContains(t, f.Prepare(t.Context(), f.request(profile.Spec{})), "no-such-setting")
	})

	t.Run("a runner can update itself", func(t *testing.T) {
		f := h.fixture(t, docker.Options{})
		resolved, err := f.resolve(profile.Spec{})
		require.NoError(t, err)
		assert.Empty(t, resolved.NoSelfUpdate)
		assert.Equal(t, []string{"moved"}, f.job("mv externals externals.old && echo moved"))
	})

	t.Run("a sidecar's image that has been deleted is made again, and Prune removes it", func(t *testing.T) {
		f := h.fixture(t, docker.Options{RootCAs: []byte(certificate())})
		before, err := f.api.ImageList(t.Context(), image.ListOptions{})
		require.NoError(t, err)
		ask := backend.ResolveRequest{Owner: f.owner}
		resolved, err := f.Resolve(t.Context(), ask)
		require.NoError(t, err)
		req := backend.Request{Name: uniqueName(), Owner: f.owner, Image: resolved.Image}
		require.NoError(t, f.Prepare(t.Context(), req))
		made := f.inspect(req.Name + ".docker").Image
		require.NoError(t, f.Destroy(t.Context(), req.Name))
		_, err = f.api.ImageRemove(t.Context(), made, image.RemoveOptions{Force: true})
		require.NoError(t, err)
		require.ErrorIs(t, f.Prepare(t.Context(), req), backend.ErrImageGone)
		require.NoError(t, f.Destroy(t.Context(), req.Name))

		again, err := f.Resolve(t.Context(), ask)
		require.NoError(t, err)
		assert.Equal(t, resolved.Fingerprint, again.Fingerprint)
		req.Image = again.Image
		require.NoError(t, f.Prepare(t.Context(), req))
		require.NoError(t, f.Destroy(t.Context(), req.Name))

		require.NoError(t, f.Prune(t.Context(), backend.PruneRequest{Owner: f.owner}))
		after, err := f.api.ImageList(t.Context(), image.ListOptions{})
		require.NoError(t, err)
		assert.Len(t, after, len(before))
	})

	t.Run("a daemon starts under AppArmor, with or without Ubuntu's profile", func(t *testing.T) {
		for _, loaded := range []bool{true, false} {
			proxy := enginetest.NewProxy(t, h.Host)
			proxy.Spoil("", withAppArmor(loaded))
			f := h.fixture(t, docker.Options{Host: proxy.Host})
			options := f.inspect(f.prepare(profile.Spec{}).Name + ".docker").HostConfig.SecurityOpt
			assert.Equal(t, loaded, slices.Contains(options, "apparmor=rootlesskit"))
			assert.Equal(t, !loaded, slices.Contains(options, "apparmor=unconfined"))
		}
	})

	t.Run("an image that cannot share its files is refused", func(t *testing.T) {
		f := h.fixture(t, docker.Options{}).reopen(docker.Options{Host: h.Host, DockerInJobs: true, Sidecar: docker.Sidecar{Image: daemonImage}})
		f.image = h.Image(standin.Options{RunScript: "#!/bin/sh", User: "root"})
		_, err := f.resolve(profile.Spec{})
		require.ErrorContains(t, err, "it runs as user 0 and group 0")
	})
}

// withAppArmor plays an engine on a host with AppArmor, which fails to start a container whose profile is not loaded.
func withAppArmor(hasRootlessKit bool) enginetest.Fault {
	var refuseStart atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		switch path.Base(r.URL.Path) {
		case "info":
			reply := httptest.NewRecorder()
			engine.ServeHTTP(reply, r)
			_, _ = io.WriteString(w, strings.Replace(reply.Body.String(), `"SecurityOptions":[`, `"SecurityOptions":["name=apparmor",`, 1))
			return
		case "create":
			body, _ := io.ReadAll(r.Body) // the engine refuses one that is cut short
			refuseStart.Store(!hasRootlessKit && bytes.Contains(body, []byte("apparmor=rootlesskit")))
			r.Body = io.NopCloser(bytes.NewReader(body))
		case "start":
			if refuseStart.Load() {
				http.Error(w, "runc create failed: unable to start container process: error during container init: unable to apply apparmor profile", http.StatusBadRequest)
				return
			}
		}
		engine.ServeHTTP(w, r)
	}
}

// firstDisk returns the MAJOR:MINOR of one of the machine's block devices.
func firstDisk(t *testing.T) string {
	t.Helper()
	disks, err := filepath.Glob("/sys/class/block/*/dev")
	require.NoError(t, err)
	require.NotEmpty(t, disks)
	number, err := os.ReadFile(disks[0])
	require.NoError(t, err)
	return string(number)
}

// Docker 20.10 starts no privileged container on a host that withholds any capability.
func TestAPrivilegedDaemonServesJobsAndExposesTheHost(t *testing.T) {
	t.Parallel()
	h := newDaemonHost(t, enginetest.NewCurrent)
	f := h.fixture(t, docker.Options{Network: h.userNetwork(t), Sidecar: docker.Sidecar{Privileged: true}})
	output := f.job(oneLine(toolsImage + publishScript + nameScript + kernelScript))
	require.Greater(t, len(output), 3)
	assert.Equal(t, []string{"served", "from the host", "from the host"}, output[:3])
	assert.Contains(t, output, "/proc/sys/kernel/core_pattern", "the script that finds nothing in a rootless daemon can find something")
}
