package docker

import (
	"context"
	"fmt"
	"slices"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

func sidecarName(worker string) string { return worker + ".docker" }

// newSidecar returns the handle of a worker's sidecar, which the worker keeps.
func newSidecar(id string, of *worker, memoryLimited bool) *worker {
	sidecar := newHandle(id, sidecarName(of.name))
	sidecar.memoryLimited = memoryLimited
	of.sidecar.CompareAndSwap(nil, sidecar)
	return of.sidecar.Load()
}

// sidecarsIn returns the sidecars in a listing, by their workers' names.
func sidecarsIn(containers []container.Summary) map[string]container.Summary {
	sidecars := map[string]container.Summary{}
	for _, c := range containers {
		if name := c.Labels[sidecarLabel]; name != "" && slices.Contains(c.Names, "/"+sidecarName(name)) {
			sidecars[name] = c
		}
	}
	return sidecars
}

// sidecarOf returns nil if a worker has no sidecar, or none yet.
func (e *engine) sidecarOf(ctx context.Context, w *worker) (*worker, error) {
	if sidecar := w.sidecar.Load(); sidecar != nil || !w.hasSidecar {
		return sidecar, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, sidecarName(w.name))
	switch {
	case err != nil && !cerrdefs.IsNotFound(err):
		return nil, e.explain("find the sidecar of "+w.name, err)
	case err == nil && found.Config.Labels[sidecarLabel] == w.name:
		return newSidecar(found.ID, w, found.HostConfig.Memory > 0), nil
	}
	return nil, nil
}

// containersOf returns a worker's containers, the runner's first.
func (e *engine) containersOf(ctx context.Context, w *worker) ([]*worker, error) {
	sidecar, err := e.sidecarOf(ctx, w)
	if sidecar == nil {
		return []*worker{w}, err
	}
	return []*worker{w, sidecar}, nil
}

// checkSidecar fails if the worker's daemon has died since it started, so that its runner does not connect.
func (e *engine) checkSidecar(ctx context.Context, w *worker) error {
	if !w.hasSidecar {
		return nil
	}
	sidecar, err := e.sidecarOf(ctx, w)
	if err != nil {
		return err
	}
	if sidecar == nil {
		return fmt.Errorf("launch %s: its sidecar is gone", w.name)
	}
	state, err := e.inspect(ctx, sidecar)
	if err == nil && !state.Running {
		exited := fmt.Errorf("launch %s: its Docker daemon has exited with status %d%s", w.name, state.ExitCode, e.outputTail(ctx, sidecar))
		return dockerhost.SidecarError{Err: exited}
	}
	return err
}

// stopSidecar returns once any sidecar has stopped, and tells whether it ran out of memory.
func (e *engine) stopSidecar(ctx context.Context, w *worker) (outOfMemory bool, err error) {
	sidecar, err := e.sidecarOf(ctx, w)
	if sidecar == nil {
		return false, err
	}
	if err := e.api.ContainerStop(ctx, sidecar.id, container.StopOptions{}); err != nil && !cerrdefs.IsNotFound(err) {
		return false, e.explain("stop "+sidecar.name, err)
	}
	exit, err := e.wait(ctx, sidecar)
	if isGone(err) {
		return false, nil
	}
	return exit.OutOfMemory, err
}
