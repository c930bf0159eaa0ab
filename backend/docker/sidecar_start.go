package docker

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

//go:embed sidecar.sh
var sidecarScript string

// cleanStopSeconds is how long a daemon whose layers are kept has to close its databases.
const cleanStopSeconds = 20

// startSidecar returns once the daemon answers. The runner's container must be
// running, as the network is its own.
func (b *Backend) startSidecar(ctx context.Context, req backend.Request, started startedWorker) error {
	env, err := b.sidecarEnv(ctx, started)
	if err != nil {
		return err
	}
	sidecar, conn, err := b.runSidecar(ctx, req, started)
	if err != nil {
		return err
	}
	started.worker.sidecar.Store(sidecar)
	if b.settings.sidecar.mode == rootless {
		_ = b.engine.openTun(ctx, sidecar) // if it matters, rootless.sh says so, or says why it has exited
	}
	err = b.engine.runStep(ctx, sidecar, conn, scriptStep{input: encodeEnv(env), mark: preparedMark})
	if err == nil {
		return nil
	}
	b.engine.dropUnusable(ctx, started.sidecarMounts)
	if b.settings.sidecar.mode == sandboxed {
		return fmt.Errorf("it runs as root, so docker.runtime must be a runtime that allows this, such as sysbox-runc: %w", err)
	}
	return err
}

// runSidecar creates and starts the sidecar's container, in one turn of the pacer.
func (b *Backend) runSidecar(ctx context.Context, req backend.Request, started startedWorker) (*worker, types.HijackedResponse, error) {
	e, s := b.engine, b.settings
	var none types.HijackedResponse
	info, err := e.cachedInfo(ctx)
	if err != nil {
		return nil, none, err
	}
	leave, err := e.pacer.start(ctx)
	if err != nil {
		return nil, none, err
	}
	defer leave()

	name := sidecarName(req.Name)
	config := s.sidecarConfig(req, started)
	host := s.sidecarHostConfig(req, started, info)
	for {
		id, err := b.createContainer(ctx, name, config, host)
		if err != nil {
			return nil, none, err
		}
		sidecar := newHandle(id, name)
		sidecar.memoryLimited = host.Memory > 0
		conn, err := e.startAttached(ctx, sidecar, true)
		switch {
		case err == nil || ctx.Err() != nil:
			return sidecar, conn, err
		case !fallBackToUnconfined(host, err):
			return nil, none, s.sidecar.mode.explainRefusal(err)
		}
		if removeErr := e.removeContainer(ctx, id); removeErr != nil {
			return nil, none, errors.Join(err, removeErr)
		}
	}
}

// explainRefusal adds what the mode needs to an engine's refusal to start a sidecar.
func (m daemonMode) explainRefusal(err error) error {
	switch m {
	case privileged:
		return fmt.Errorf("%w: check that the engine allows privileged containers, or remove docker.sidecar.privileged", err)
	case rootless:
		return fmt.Errorf("%w: check that the engine's host has %s (`modprobe tun`) and lets a container mount /sys, as docker_in_jobs needs both", err, tunDevice)
	}
	return err
}

func (s workerSettings) sidecarConfig(req backend.Request, started startedWorker) *container.Config {
	config := shellConfig(started.layout.Sidecar, sidecarScript, []string{
		"--host=unix://" + sharedSocket, "--host=unix://" + standardSocket,
		"--group=" + strconv.Itoa(started.layout.GID), "--data-root=" + s.sidecar.layers.Path,
	})
	config.User = "0:0"
	config.StopSignal = "SIGTERM"
	config.StopTimeout = new(0)
	if s.sidecar.keepsLayers() {
		config.StopTimeout = new(cleanStopSeconds)
	}
	config.Labels = dockerhost.PoolLabels(labelFormat, req)
	config.Labels[sidecarLabel] = req.Name
	config.Labels[reservationLabel] = asLabel(started.worker.reserved)
	if s.sidecar.mode == rootless {
		enterUserNamespace(config)
	}
	return config
}

func (s workerSettings) sidecarHostConfig(req backend.Request, started startedWorker, info *engineInfo) *container.HostConfig {
	// Names, devices and folders are set on the runner's container alone.
	host := container.HostConfig{
		Runtime: s.host.Runtime, Privileged: s.sidecar.mode == privileged, CapAdd: s.host.CapAdd,
		Resources:   container.Resources{Ulimits: s.host.Ulimits},
		VolumesFrom: []string{started.worker.id}, Mounts: slices.Clone(started.sidecarMounts),
		// In the host's namespace, inner containers could land outside the sidecar's limits.
		CgroupnsMode: container.CgroupnsModePrivate,
	}
	if !s.sidecar.keepsLayers() {
		// Layers cannot be stacked on the container's own file system.
		host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeVolume, Target: s.sidecar.layers.Path})
	}
	if started.confined {
		host.CapDrop = []string{rawSockets}
	}
	if s.sidecar.mode == rootless {
		allowRootlessDaemon(&host, info.hasAppArmor)
	}
	s.host = host
	s.network = "container:" + started.worker.id
	_, limits := s.split(req.Spec.Resources)
	return s.hostConfig(limits, info)
}
