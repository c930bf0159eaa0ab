package docker

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
)

var _ backend.Stopper = (*Backend)(nil)

// Stop sends SIGTERM to the runner's container, and SIGKILL after grace. A sidecar
// runs on until Wait or Destroy, as the runner needs it to end the job's containers.
// With a grace of zero, both are killed at once.
func (b *Backend) Stop(ctx context.Context, name string, grace time.Duration) error {
	e := b.engine
	w, err := e.findWorker(ctx, name)
	if err != nil {
		return err
	}
	if grace <= 0 {
		return e.kill(ctx, w)
	}
	state, err := e.inspect(ctx, w)
	if err != nil || !state.Running {
		return err
	}
	if state.Paused { // it could not act on the signal
		if err := e.setPaused(ctx, name, false); err != nil {
			return err
		}
	}

	// The engine's own stop would send the image's STOPSIGNAL, which run.sh may not handle.
	if err := e.sendSignal(ctx, w, "TERM"); err != nil {
		return err
	}
	graceful, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if _, err := e.waitExit(graceful, w); err == nil || graceful.Err() == nil {
		return err
	}

	if err := e.sendSignal(ctx, w, "KILL"); err != nil {
		return err
	}
	_, err = e.waitExit(ctx, w)
	return err
}

// kill ends a worker's containers, and returns once the runner's has exited.
func (e *engine) kill(ctx context.Context, w *worker) error {
	parts, err := e.containersOf(ctx, w)
	if err != nil {
		return err
	}
	// The engine answers a kill only once the container has exited, and either may be the one that does harm.
	var kills errgroup.Group
	for _, part := range parts {
		kills.Go(func() error { return e.sendSignal(ctx, part, "KILL") })
	}
	if err := kills.Wait(); err != nil {
		return err
	}
	_, err = e.waitExit(ctx, w)
	return err
}

// sendSignal signals a container. It is no error that the container has just exited.
func (e *engine) sendSignal(ctx context.Context, w *worker, signal string) error {
	killErr := e.api.ContainerKill(ctx, w.id, signal)
	if killErr == nil {
		return nil
	}
	state, err := e.inspect(ctx, w)
	if err != nil || !state.Running {
		return err
	}
	return e.explainWorker("signal", w.name, killErr)
}
