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
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/containerd/platforms"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultImage is the image of a profile that names none.
const DefaultImage = "ghcr.io/actions/actions-runner:latest"

const defaultPIDs = 8192

// Backend runs workers on one engine. It is safe for concurrent use.
type Backend struct {
	engine *engine
	shape  shape
}

var (
	_ backend.Backend   = (*Backend)(nil)
	_ backend.DiskMeter = (*Backend)(nil)
	_ backend.Parker    = (*Backend)(nil)
	_ backend.Pruner    = (*Backend)(nil)
	_ backend.Sizer     = (*Backend)(nil)
)

// New returns a backend. It does not contact the engine. Its error joins one
// for each bad option, which starts with the option's key, such as docker.pids.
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
	build      Build
}

func shapeOf(opts Options) (shape, error) {
	s := shape{
		pids:       cmp.Or(opts.PIDs, defaultPIDs),
		shmSize:    opts.ShmSize,
		runnerDirs: []string{"/home/runner", "/actions-runner"},
		network:    opts.Network,
	}
	var problems []error
	refuseIf := func(bad bool, key string, value any, remedy string) {
		if bad {
			problems = append(problems, fmt.Errorf("%s is %#v: %s", key, value, remedy))
		}
	}
	refuseIf(opts.PIDs < -1, "docker.pids", opts.PIDs, "use a number above 0, or -1 for no limit")
	refuseIf(opts.ShmSize < 0, "docker.shm_size", opts.ShmSize, "use a size such as 1GiB")
	if dir := opts.RunnerDir; dir != "" {
		refuseIf(!path.IsAbs(dir), "docker.runner_dir", dir, "use an absolute path in the image, such as /home/runner")
		s.runnerDirs = []string{path.Clean(dir)}
	}
	if opts.Platform != "" {
		platform, err := platforms.Parse(opts.Platform)
		refuseIf(err != nil || platform.OS != "linux", "docker.platform", opts.Platform, "use a Linux platform, such as linux/amd64 or linux/arm64")
		s.platform = &platform
	}
	if build := opts.Build; build != (Build{}) {
		refuseIf(!filepath.IsAbs(build.Dockerfile), "build.dockerfile", build.Dockerfile, "use the absolute path of a Dockerfile")
		refuseIf(build.Context != "" && !filepath.IsAbs(build.Context), "build.context", build.Context, "use the absolute path of a folder")
		s.build = Build{build.Dockerfile, cmp.Or(build.Context, filepath.Dir(build.Dockerfile))}
	}
	return s, errors.Join(problems...)
}

func (s shape) platformName() string {
	if s.platform == nil {
		return ""
	}
	return platforms.Format(*s.platform)
}
