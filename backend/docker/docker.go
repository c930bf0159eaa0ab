// Package docker runs workers as containers on a Docker engine.
//
// A worker's container starts a small POSIX shell script in place of the
// image's own command. The script runs the hooks, waits for the JIT config on
// standard input and then becomes the runner, so that a container can boot
// while its runner is being registered.
package docker

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/containerd/platforms"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultImage is the image of a profile that names none.
const DefaultImage = "ghcr.io/actions/actions-runner:latest"

const defaultPIDs = 8192

// Options says where the engine is, and shapes the workers. The zero value is usable.
type Options struct {
	// Host is the engine's address, such as unix:///run/docker.sock or
	// ssh://me@host. Empty means DOCKER_HOST, then the current Docker context,
	// then the default socket.
	Host string
	// Platform selects an image's variant, such as linux/amd64. Empty means the engine's own.
	Platform string
	// PIDs limits a worker's processes and threads. Zero means 8192, and -1 no limit.
	PIDs int64
	// ShmSize is the size of /dev/shm in bytes. Zero means the engine's default, usually 64 MiB.
	ShmSize int64
	// RunnerDir is the folder in the image that holds run.sh. Empty means
	// /home/runner, or else /actions-runner.
	RunnerDir string
	// Network is the Docker network that workers join. Empty means the engine's default bridge.
	Network string
}

// Backend runs workers on one engine. It is safe for concurrent use.
type Backend struct {
	engine *engine
	shape  shape
}

var (
	_ backend.Backend = (*Backend)(nil)
	_ backend.Parker  = (*Backend)(nil)
	_ backend.Sizer   = (*Backend)(nil)
)

// New returns a backend. It does not contact the engine.
func New(opts Options) (*Backend, error) {
	shape, err := shapeOf(opts)
	if err != nil {
		return nil, err
	}
	engine, err := newEngine(opts.Host)
	if err != nil {
		return nil, err
	}
	return &Backend{engine, shape}, nil
}

// With returns a backend with other worker options. It shares b's connection,
// and its limit on concurrent starts. Host is ignored.
func (b *Backend) With(opts Options) (*Backend, error) {
	shape, err := shapeOf(opts)
	if err != nil {
		return nil, err
	}
	return &Backend{b.engine, shape}, nil
}

// Size returns the engine's CPUs and memory. On Docker Desktop and Colima those are its VM's.
func (b *Backend) Size(ctx context.Context) (profile.Quantities, error) {
	can, err := b.engine.probe(ctx)
	if err != nil {
		return nil, err
	}
	return profile.Quantities{profile.CPUs: float64(can.cpus), profile.Memory: float64(can.memory)}, nil
}

// Close drops the idle connections to the engine. Workers run on, and backends
// that share the connection stay usable.
func (b *Backend) Close() error { return b.engine.api.Close() }

// shape is the options that make a worker what it is, checked and with their defaults.
type shape struct {
	platform   *ocispec.Platform // nil for the engine's own
	pids       int64
	shmSize    int64
	runnerDirs []string
	network    string
}

func shapeOf(opts Options) (shape, error) {
	s := shape{
		pids:       cmp.Or(opts.PIDs, defaultPIDs),
		shmSize:    opts.ShmSize,
		runnerDirs: []string{"/home/runner", "/actions-runner"},
		network:    opts.Network,
	}
	switch {
	case opts.PIDs < -1:
		return shape{}, fmt.Errorf("docker.pids is %d: use a number above 0, or -1 for no limit", opts.PIDs)
	case opts.ShmSize < 0:
		return shape{}, fmt.Errorf("docker.shm_size is %d: use a size such as 1GiB", opts.ShmSize)
	case opts.RunnerDir != "" && !path.IsAbs(opts.RunnerDir):
		return shape{}, fmt.Errorf("docker.runner_dir is %q: use an absolute path in the image, such as /home/runner", opts.RunnerDir)
	case opts.RunnerDir != "":
		s.runnerDirs = []string{path.Clean(opts.RunnerDir)}
	}
	if opts.Platform != "" {
		platform, err := platforms.Parse(opts.Platform)
		if err != nil || platform.OS != "linux" {
			return shape{}, fmt.Errorf("docker.platform is %q: use a Linux platform, such as linux/amd64 or linux/arm64", opts.Platform)
		}
		s.platform = &platform
	}
	return s, nil
}

func (s shape) platformName() string {
	if s.platform == nil {
		return ""
	}
	return platforms.Format(*s.platform)
}
