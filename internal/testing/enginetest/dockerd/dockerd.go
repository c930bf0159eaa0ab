// Package dockerd runs a private Docker engine, for tests and benchmarks. It needs Linux and root.
//
// The engine has its own network, mount and process namespaces. It sees the
// machine's files, but cannot reach the machine's engine or networks. All that
// it started ends with this process, however that ends.
package dockerd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
)

// DiskSize is the size in bytes of an engine's disk, unless [Options.OnDisk] is set.
const DiskSize = 1 << 30

// patience bounds a program's start, and its stop.
const patience = time.Minute

// ErrUnavailable means that this machine or user cannot run a private engine.
var ErrUnavailable = errors.New("no private Docker engine can run")

// Options describes an engine. The zero value is the machine's own dockerd, with no bridge.
type Options struct {
	// Root is a Debian root file system that holds the engine's programs. Its
	// /usr and /etc take the place of the machine's. Empty means the machine's.
	Root string
	// ContainerdStore keeps images in containerd. It needs Docker 24 or later.
	ContainerdStore bool
	// Bridge gives the engine its default bridge and its iptables rules.
	// Without it, containers have no network unless they join the one called host.
	Bridge bool
	// OnDisk keeps the engine's data in the temporary folder. Otherwise it has [DiskSize] bytes of memory.
	OnDisk bool
	// LiveRestore lets containers outlive the engine.
	LiveRestore bool
	// Flags are more arguments for dockerd, such as --insecure-registry=192.0.2.1:5000.
	Flags []string
}

// An Engine is a private dockerd. Start, Stop, Kill, StartRegistry and Close are for one goroutine at a time.
type Engine struct {
	// Host is its address, for docker.Options or DOCKER_HOST.
	Host string
	// API is a client of it.
	API *client.Client

	opts   Options
	dir    string
	holder *holder
	daemon *server // nil while it is stopped
}

// New starts an engine, and returns once it answers. The caller must Close it.
func New(ctx context.Context, opts Options) (*Engine, error) {
	dir, err := os.MkdirTemp("", "engine")
	if err != nil {
		return nil, err
	}
	e := &Engine{opts: opts, dir: dir}
	e.Host = "unix://" + e.path("docker.sock")
	e.API, err = client.NewClientWithOpts(client.WithHost(e.Host), client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	e.holder, err = newHolder(opts, e.path("data"))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrUnavailable, err), os.RemoveAll(dir))
	}
	if err := e.Start(ctx); err != nil {
		return nil, errors.Join(err, e.discard())
	}
	return e, nil
}

func (e *Engine) path(name string) string { return filepath.Join(e.dir, name) }

// Start starts a stopped engine, and returns once it answers.
func (e *Engine) Start(ctx context.Context) error {
	if e.daemon != nil {
		return errors.New("the private Docker engine is already running")
	}
	config, err := json.Marshal(map[string]map[string]bool{"features": {"containerd-snapshotter": e.opts.ContainerdStore}})
	if err != nil {
		return err
	}
	if err := os.WriteFile(e.path("daemon.json"), config, 0o600); err != nil {
		return err
	}
	args := []string{
		"--config-file", e.path("daemon.json"), "--host", e.Host, "--pidfile", e.path("pid"),
		"--data-root", e.path("data"), "--exec-root", e.path("exec"), "--exec-opt", "native.cgroupdriver=cgroupfs",
		"--ip6tables=false", "--live-restore=" + strconv.FormatBool(e.opts.LiveRestore),
	}
	if !e.opts.Bridge {
		args = append(args, "--bridge=none", "--iptables=false")
	}
	args = append(args, e.opts.Flags...)
	e.daemon, err = serve(ctx, e.Command("dockerd", args...), e.path("log"), func(ctx context.Context) error {
		_, err := e.API.Info(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("start the private Docker engine: %w", err)
	}
	return nil
}

// Stop shuts the engine down, as a service manager does.
func (e *Engine) Stop() error { return e.signal("TERM") }

// Kill ends the engine as a crash does. Its containers run on.
func (e *Engine) Kill() error { return e.signal("KILL") }

func (e *Engine) signal(name string) error {
	if e.daemon == nil {
		return errors.New("the private Docker engine is already stopped")
	}
	// The process id means something only inside the namespace.
	if err := run(e.Command("sh", "-c", `kill -s "$1" "$(cat "$2")"`, "signal", name, e.path("pid"))); err != nil {
		return err
	}
	select {
	case <-e.daemon.exited:
		e.daemon = nil
		return nil
	case <-time.After(patience):
		return fmt.Errorf("the private Docker engine still runs %v after SIG%s", patience, name)
	}
}

// Log returns what dockerd has printed since it last started.
func (e *Engine) Log() string { return readLog(e.path("log")) }

// Close ends the engine and all that runs in its namespaces, and deletes its data.
func (e *Engine) Close() error {
	err := e.removeContainers()
	return errors.Join(err, e.discard())
}

// removeContainers removes their cgroups too, which would outlast the namespaces.
func (e *Engine) removeContainers() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	if e.daemon == nil {
		if err := e.Start(ctx); err != nil {
			return err
		}
	}
	containers, err := e.API.ContainerList(ctx, container.ListOptions{All: true})
	if err != nil {
		return fmt.Errorf("list the private Docker engine's containers: %w", err)
	}
	for _, c := range containers {
		_ = e.API.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true}) // it may be on its way out
	}
	return nil
}

func (e *Engine) discard() error {
	e.holder.end()
	return errors.Join(e.API.Close(), os.RemoveAll(e.dir))
}
