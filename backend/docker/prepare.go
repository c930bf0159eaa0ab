package docker

import (
	"context"
	"fmt"
	"sync"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/mount"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

// Prepare creates and starts a worker's containers. It waits for them only if
// there is a sidecar or a preinstall hook.
func (b *Backend) Prepare(ctx context.Context, req backend.Request) error {
	started, err := b.createAndStart(ctx, req)
	if err != nil || started.conn == nil {
		return err
	}
	if b.settings.sidecar != nil {
		if err := b.startSidecar(ctx, req, started); err != nil {
			started.conn.Close()
			return dockerhost.SidecarError{Err: fmt.Errorf("start the Docker daemon of %s: %w", req.Name, err)}
		}
	}
	preinstall := scriptStep{hookName: "preinstall", hook: req.Spec.Preinstall, mark: preparedMark}
	if b.settings.waitsForEnv(req.Spec) {
		preinstall.input = encodeEnv(b.settings.env)
	}
	started.worker.beforeHooks.Store(false)
	if err := b.engine.runStep(ctx, started.worker, *started.conn, preinstall); err != nil {
		return err
	}
	started.worker.preinstalled.Store(true)
	return nil
}

// hasPrepareStep reports whether Prepare must wait for worker.sh, because of a preinstall hook or a sidecar.
func (s workerSettings) hasPrepareStep(spec profile.Spec) bool {
	return spec.Preinstall.Script != "" || s.sidecar != nil
}

// waitsForEnv reports whether worker.sh first waits for its environment, which is sent once any sidecar is ready.
func (s workerSettings) waitsForEnv(spec profile.Spec) bool {
	preinstallNeedsEnv := spec.Preinstall.Script != "" && len(s.env) > 0
	return s.sidecar != nil || preinstallNeedsEnv
}

// sendsEnvWithConfig reports whether there is an environment that worker.sh does not wait for. Launch sends it.
func (s workerSettings) sendsEnvWithConfig(spec profile.Spec) bool {
	return len(s.env) > 0 && !s.waitsForEnv(spec)
}

// A startedWorker is a worker whose runner's container is running.
type startedWorker struct {
	worker *worker
	// conn has missed no output. It is nil unless the worker has a prepare step.
	conn *types.HijackedResponse
	// cacheMounts are the runner's copies of caches, and sidecarMounts the sidecar's own.
	cacheMounts, sidecarMounts []mount.Mount
	layout                     imageLayout
	confined                   bool
}

// createAndStart creates and starts the runner's container, in one turn of the pacer. Launch starts the runner in it.
func (b *Backend) createAndStart(ctx context.Context, req backend.Request) (startedWorker, error) {
	e := b.engine
	info, err := e.cachedInfo(ctx)
	if err != nil {
		return startedWorker{}, err
	}
	// A link may have changed since Resolve.
	if err := b.recheckMounts(info.dataRoot); err != nil {
		return startedWorker{}, err
	}
	network, err := b.confinedNetwork(ctx, poolOf(req))
	if err != nil {
		return startedWorker{}, err
	}
	leave, err := e.pacer.start(ctx)
	if err != nil {
		return startedWorker{}, err
	}
	leave = sync.OnceFunc(leave)
	defer leave()

	started, err := b.createWorker(ctx, req, info, network)
	if err != nil {
		return started, err
	}
	started.worker.beforeHooks.Store(true)
	if len(started.cacheMounts) > 0 {
		// A large cache takes seconds, which other starts need not wait for.
		leave()
		if err := e.chownCopies(ctx, req, started.layout, started.cacheMounts); err != nil {
			return started, err
		}
	}
	started.worker.beforeHooks.Store(b.settings.waitsForEnv(req.Spec))
	if !b.settings.hasPrepareStep(req.Spec) {
		return started, e.startContainer(ctx, started.worker)
	}
	conn, err := e.startAttached(ctx, started.worker, b.settings.waitsForEnv(req.Spec))
	started.conn = &conn
	return started, err
}

func (b *Backend) createWorker(ctx context.Context, req backend.Request, info *engineInfo, network *workerNetwork) (started startedWorker, err error) {
	e, s := b.engine, b.settings
	if s.needsLayout() {
		started.layout, err = e.layoutOf(ctx, req.Image)
		if err != nil {
			return started, err
		}
	}
	started.confined = network != nil
	create := func(g allocation) (*worker, error) {
		limits, _ := s.split(req.Spec.Resources)
		config := s.config(req)
		host := s.hostConfig(limits, info)
		s.applyAllocation(config, host, started.layout, g)
		s.mountMirror(config, host, started.layout, req.Name)
		network.join(host)
		config.Labels[networkLabel] = network.label()
		started.cacheMounts = g.mounts
		started.sidecarMounts = g.sidecarMounts
		id, err := b.createContainer(ctx, req.Name, config, host)
		if err != nil {
			return nil, err
		}
		return e.workers.add(id, config.Labels), nil
	}
	if len(s.devicePools) == 0 && len(s.caches) == 0 {
		started.worker, err = create(allocation{})
	} else {
		started.worker, err = b.createWithAllocation(ctx, req, started.layout, create)
	}
	return started, err
}
