package docker

import (
	"context"
	"fmt"
	"slices"
)

// Park pauses the worker's containers, which keep their memory.
func (b *Backend) Park(ctx context.Context, name string) error {
	return b.engine.setPaused(ctx, name, true)
}

// Unpark resumes the worker's containers.
func (b *Backend) Unpark(ctx context.Context, name string) error {
	return b.engine.setPaused(ctx, name, false)
}

func (e *engine) setPaused(ctx context.Context, name string, paused bool) error {
	w, err := e.findWorker(ctx, name)
	if err != nil {
		return err
	}
	parts, err := e.containersOf(ctx, w)
	if err != nil {
		return err
	}
	// List reports the state of the runner's container. That is paused first and resumed last, so that an
	// interrupted change never shows a worker with a paused sidecar as ready.
	if !paused {
		slices.Reverse(parts)
	}
	for _, part := range parts {
		if err := e.setContainerPaused(ctx, part, paused); err != nil {
			return err
		}
	}
	w.parked.Store(paused)
	return nil
}

func (e *engine) setContainerPaused(ctx context.Context, w *worker, paused bool) error {
	verb, call := "unpark", e.api.ContainerUnpause
	if paused {
		verb = "park"
		call = e.api.ContainerPause
	}
	err := call(ctx, w.id)
	if err == nil {
		return nil
	}
	state, inspectErr := e.inspect(ctx, w)
	switch {
	case inspectErr != nil:
		return e.explainWorker(verb, w.name, err)
	case !state.Running:
		return fmt.Errorf("%s %s: it has exited with status %d, as workers do when the engine restarts without live-restore", verb, w.name, state.ExitCode)
	case state.Paused == paused:
		return nil // the engine refuses to repeat a change, such as one whose answer was lost
	case paused && e.lacksCgroups():
		return fmt.Errorf("park %s: the Docker engine runs without cgroups, so it cannot pause a container: "+
			"set the profile's stopped to 0, or give the engine cgroup v2 with systemd", w.name)
	}
	return e.explainWorker(verb, w.name, err)
}
