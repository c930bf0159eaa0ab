package docker

import (
	"context"
	"fmt"
	"math"
	"strconv"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// Prepare creates and starts a worker's container. It waits for the container
// only if there is a preinstall hook to run.
func (b *Backend) Prepare(ctx context.Context, req backend.Request) error {
	w, conn, err := b.start(ctx, req)
	if err != nil || conn == nil {
		return err
	}
	if err := b.engine.await(ctx, w, *conn, step{hookName: "preinstall", hook: req.Spec.Preinstall, mark: preparedMark}); err != nil {
		return err
	}
	w.preinstalled.Store(true)
	return nil
}

// Launch hands the JIT config to the worker's shell, which runs the prerun
// hook and confirms that it is starting the runner.
func (b *Backend) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	line, err := frameConfig(jit)
	if err != nil {
		return fmt.Errorf("launch %s: %w", req.Name, err)
	}
	w, err := b.engine.find(ctx, req.Name)
	if err != nil {
		return err
	}
	conn, err := b.engine.attach(ctx, w, true)
	if err != nil {
		return err
	}
	// A second config would stay in the pipe, where the job could read it.
	if w.launched.Swap(true) {
		conn.Close()
		return fmt.Errorf("launch %s: it has been launched before", req.Name)
	}
	return b.engine.await(ctx, w, conn, step{input: line, hookName: "prerun", hook: req.Spec.Prerun, mark: launchedMark})
}

// start makes a running container, in one turn at the gate. For a worker with
// a preinstall hook it also returns a connection that has missed no output.
func (b *Backend) start(ctx context.Context, req backend.Request) (*worker, *types.HijackedResponse, error) {
	e := b.engine
	can, err := e.lastProbe(ctx)
	if err != nil {
		return nil, nil, err
	}
	leave, err := e.gate.start(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer leave()

	w, err := b.create(ctx, req, can)
	if err != nil {
		return nil, nil, err
	}
	var conn *types.HijackedResponse
	if req.Spec.Preinstall.Script != "" {
		attached, err := e.attach(ctx, w, false)
		if err != nil {
			return nil, nil, err
		}
		conn = &attached
	}
	if err := e.api.ContainerStart(ctx, w.id, container.StartOptions{}); err != nil {
		if conn != nil {
			conn.Close()
		}
		return nil, nil, e.explain("start "+req.Name, err)
	}
	return w, conn, nil
}

func (b *Backend) create(ctx context.Context, req backend.Request, can *abilities) (*worker, error) {
	ctx, cancel := linger(ctx)
	defer cancel()
	config := b.shape.config(req)
	created, err := b.engine.api.ContainerCreate(ctx, config, b.shape.hostConfig(req.Spec.Resources, can), nil, b.shape.platform, req.Name)
	if cerrdefs.IsNotFound(err) {
		err = fmt.Errorf("%w: %w", backend.ErrImageGone, err)
	}
	if err != nil {
		return nil, b.engine.explain("create "+req.Name, err)
	}
	return b.engine.workers.add(created.ID, config.Labels), nil
}

func (s shape) config(req backend.Request) *container.Config {
	return &container.Config{
		Image:      req.Image,
		Labels:     labelsOf(req),
		Entrypoint: []string{"/bin/sh", "-c", workerScript, "pitcrew"},
		Cmd:        s.runnerDirs,
		Env:        []string{"PITCREW_PREINSTALL=" + req.Spec.Preinstall.Script, "PITCREW_PRERUN=" + req.Spec.Prerun.Script},
		// With StdinOnce a dropped attach would end the input for good, and a
		// TTY would echo the config into the log.
		OpenStdin: true,
		// An image's health check is for the command that the script replaces.
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
}

func (s shape) hostConfig(limits profile.Resources, can *abilities) *container.HostConfig {
	config := &container.HostConfig{
		Init:        new(true),
		NetworkMode: container.NetworkMode(s.network),
		ShmSize:     s.shmSize,
		// The engine's default driver may be unreadable, and its default mode
		// lossy. The local driver drops the newline that ends a long line.
		LogConfig: container.LogConfig{Type: "json-file", Config: map[string]string{
			"mode": "blocking", "max-size": strconv.Itoa(logFileSize), "max-file": "2",
		}},
		Resources: container.Resources{Memory: limits.Memory, MemorySwap: limits.Memory, PidsLimit: &s.pids},
	}
	// An engine drops the other limits that it cannot enforce, but refuses this one.
	if can.limitsCPU {
		config.NanoCPUs = int64(math.Round(limits.CPUs * 1e9))
	}
	return config
}
