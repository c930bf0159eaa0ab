// Package docker runs workers as containers on a Docker engine.
//
// A worker's container starts a small POSIX shell script in place of the
// image's own command. The script runs the hooks, waits for the JIT config on
// standard input and then becomes the runner, so that a container can boot
// while its runner is being registered.
//
// [New] makes a backend from [Options], whose zero value uses the engine that the
// docker command would. For profiles with other options on the same engine, use
// [Backend.With]. By default a worker is not privileged and sees no folder of the
// host, and no option gives it the engine's socket. It reaches only the public
// internet, and what its spec's Allow lists.
package docker

import (
	"context"
	"errors"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// DefaultImage is the image of a profile that names none.
const DefaultImage = "ghcr.io/actions/actions-runner:latest"

// Backend runs workers on one engine. It is safe for concurrent use.
type Backend struct {
	engine   *engine
	settings workerSettings
}

var (
	_ backend.Backend   = (*Backend)(nil)
	_ backend.DiskMeter = (*Backend)(nil)
	_ backend.Parker    = (*Backend)(nil)
	_ backend.Pruner    = (*Backend)(nil)
	_ backend.Sampler   = (*Backend)(nil)
	_ backend.Sizer     = (*Backend)(nil)
	_ backend.Surveyor  = (*Backend)(nil)
)

// New returns a backend. It does not contact the engine. Its error joins one
// for each bad option, which starts with the option's key, such as docker.pids.
func New(opts Options) (*Backend, error) {
	engine, err := newEngine(opts.Host)
	if err != nil {
		return nil, err
	}
	return (&Backend{engine: engine}).With(opts)
}

// With returns a backend with other worker options. It shares b's connection,
// and its limit on concurrent starts. Host is ignored.
func (b *Backend) With(opts Options) (*Backend, error) {
	if err := opts.checkLengths(); err != nil {
		return nil, err
	}
	settings, problems := settingsOf(opts)
	if err := errors.Join(append(problems, settings.checkMounts(b.engine.host, "")...)...); err != nil {
		return nil, err
	}
	return &Backend{b.engine, settings}, nil
}

// Size returns the engine's CPUs and memory. On Docker Desktop and Colima those are its VM's.
func (b *Backend) Size(ctx context.Context) (profile.Quantities, error) {
	info, err := b.engine.fetchInfo(ctx)
	if err != nil {
		return nil, err
	}
	return profile.Quantities{profile.CPUs: float64(info.cpus), profile.Memory: float64(info.memory)}, nil
}

// Close drops the idle connections to the engine, and removes a firewall's container
// that it started or took over and that no worker needs. Workers run on, confined as before,
// and backends that share the connection stay usable.
func (b *Backend) Close() error {
	b.engine.closeFirewalls()
	return b.engine.api.Close()
}
