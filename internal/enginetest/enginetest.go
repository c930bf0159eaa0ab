// Package enginetest gives a test a Docker engine of its own, which it may
// stop, kill and start again, a swarm of such engines, and a proxy that spoils
// calls to an engine.
//
// Each engine has its own network, mount and process namespaces. It cannot
// reach the machine's engine or networks, and all that it started ends with
// the test's process, however that ends.
package enginetest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/standin"
)

// DiskSize is the size in bytes of an engine's disk, which is held in memory.
const DiskSize = 1 << 30

// patience bounds an engine's start, and its stop.
const patience = time.Minute

// holderScript is the first process of the namespaces. It hides the folders in
// which dockerd looks for the machine's containerd, plugins and key. The shell
// reaps orphans while it waits for cat, and its exit ends every other process.
const holderScript = `
mount -t tmpfs tmpfs /run
[ ! -d /etc/docker ] || mount -t tmpfs tmpfs /etc/docker
mount -t tmpfs -o size="$2" tmpfs "$1"
ip link set lo up
echo ready
cat
exit`

// Options describes an engine. The zero value is one with Docker's defaults and no bridge.
type Options struct {
	// LiveRestore lets containers outlive the engine.
	LiveRestore bool
}

// An Engine is a private dockerd. Its methods are for the test's own goroutine.
type Engine struct {
	// Host is its address, for docker.Options.
	Host string
	// API is a client of it.
	API *client.Client

	tb     testing.TB
	opts   Options
	dir    string
	holder int           // the process whose namespaces it runs in
	exited chan struct{} // nil while it is stopped
}

// New starts an engine that lasts as long as the test. Where none can run it
// skips the test, or fails it under CI=true.
func New(tb testing.TB, opts Options) *Engine {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("skipped: a private Docker engine needs a Linux host")
	}
	e := &Engine{tb: tb, opts: opts, dir: socketDir(tb)}
	switch err := e.isolate(); {
	case err != nil && os.Getenv("CI") == "true":
		tb.Fatalf("CI=true, and no private Docker engine can run: %v", err)
	case err != nil:
		tb.Skipf("skipped: no private Docker engine can run: %v", err)
	}
	require.NoError(tb, os.WriteFile(e.path("daemon.json"), []byte("{}"), 0o600))
	e.Host = "unix://" + e.path("docker.sock")
	var err error
	e.API, err = client.NewClientWithOpts(client.WithHost(e.Host), client.WithAPIVersionNegotiation())
	require.NoError(tb, err)
	e.Start()
	tb.Cleanup(e.clear)
	return e
}

// socketDir is tb.TempDir with a short name, as a socket's path has at most 104 bytes.
func socketDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "engine") //nolint:usetesting // see above
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, os.RemoveAll(dir)) })
	return dir
}

func (e *Engine) path(name string) string { return filepath.Join(e.dir, name) }

// isolate makes the namespaces, which outlast any one run of dockerd.
func (e *Engine) isolate() error {
	if os.Geteuid() != 0 {
		return errors.New("dockerd needs root")
	}
	for _, program := range []string{"dockerd", "unshare", "nsenter", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			return err
		}
	}
	require.NoError(e.tb, os.Mkdir(e.path("data"), 0o700))
	holder := exec.Command("unshare", "--net", "--mount", "--propagation=private", "--pid", "--fork", "--mount-proc",
		"sh", "-ec", holderScript, "holder", e.path("data"), strconv.Itoa(DiskSize))
	lifeline, err := holder.StdinPipe()
	require.NoError(e.tb, err)
	output, err := holder.StdoutPipe()
	require.NoError(e.tb, err)
	holder.Stderr = holder.Stdout
	require.NoError(e.tb, holder.Start())
	e.tb.Cleanup(func() {
		_ = lifeline.Close()
		_ = holder.Wait() // a failure has been reported below
	})
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		return fmt.Errorf("make its namespaces: %q", line)
	}
	e.holder = holder.Process.Pid
	return nil
}

// NetworkNamespace is the path of the engine's network namespace, which has
// only loopback until a test links it to another.
func (e *Engine) NetworkNamespace() string { return e.namespace("net") }

func (e *Engine) namespace(kind string) string { return fmt.Sprintf("/proc/%d/ns/%s", e.holder, kind) }

// Command returns a command that runs in the engine's namespaces.
func (e *Engine) Command(program string, args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{
		"--net=" + e.namespace("net"), "--mount=" + e.namespace("mnt"), "--pid=" + e.namespace("pid_for_children"), "--", program,
	}, args...)...)
}

// Start starts a stopped engine, and returns once it answers.
func (e *Engine) Start() {
	e.tb.Helper()
	require.Nil(e.tb, e.exited, "the engine is running")
	log, err := os.Create(e.path("log"))
	require.NoError(e.tb, err)
	defer log.Close()
	daemon := e.Command("dockerd", "--config-file", e.path("daemon.json"), "--host", e.Host, "--pidfile", e.path("pid"),
		"--data-root", e.path("data"), "--exec-root", e.path("exec"), "--exec-opt", "native.cgroupdriver=cgroupfs",
		"--bridge=none", "--iptables=false", "--ip6tables=false", "--live-restore="+strconv.FormatBool(e.opts.LiveRestore))
	daemon.Stdout, daemon.Stderr = log, log
	require.NoError(e.tb, daemon.Start())
	exited := make(chan struct{})
	e.exited = exited
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	go func() {
		_ = daemon.Wait() // a kill is no failure
		close(exited)
		cancel()
	}()

	for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
		if _, err = e.API.Info(ctx); err == nil {
			return
		}
	}
	said, _ := os.ReadFile(log.Name())
	e.tb.Fatalf("the private Docker engine did not start: %v\n%s", err, said)
}

// Stop shuts the engine down, as a service manager does.
func (e *Engine) Stop() { e.tb.Helper(); e.signal("TERM") }

// Kill ends the engine as a crash does. Its containers run on.
func (e *Engine) Kill() { e.tb.Helper(); e.signal("KILL") }

func (e *Engine) signal(name string) {
	e.tb.Helper()
	require.NotNil(e.tb, e.exited, "the engine is stopped")
	// The process id means something only inside the namespace.
	said, err := e.Command("sh", "-c", `kill -s "$1" "$(cat "$2")"`, "signal", name, e.path("pid")).CombinedOutput()
	require.NoError(e.tb, err, "%s", said)
	select {
	case <-e.exited:
		e.exited = nil
	case <-time.After(patience):
		e.tb.Fatalf("the private Docker engine still runs %v after SIG%s", patience, name)
	}
}

// Image loads a stand-in image, and returns its tag.
func (e *Engine) Image(opts standin.Options) string {
	e.tb.Helper()
	opts.Host = e.Host
	image, err := standin.Build(e.tb.Context(), opts)
	require.NoError(e.tb, err)
	e.tb.Cleanup(func() { assert.NoError(e.tb, image.Close()) })
	return image.Tag
}

// clear removes the containers, whose cgroups would outlast the namespaces.
func (e *Engine) clear() {
	defer e.API.Close()
	if e.exited == nil {
		e.Start()
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	containers, err := e.API.ContainerList(ctx, container.ListOptions{All: true})
	require.NoError(e.tb, err)
	for _, c := range containers {
		_ = e.API.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true}) // it may be on its way out
	}
	e.Kill()
}
