package docker

import (
	"context"
	"fmt"
)

// Park pauses the worker's container, which keeps its memory.
func (b *Backend) Park(ctx context.Context, name string) error {
	return b.engine.setPaused(ctx, name, true)
}

// Unpark resumes the worker's container.
func (b *Backend) Unpark(ctx context.Context, name string) error {
	return b.engine.setPaused(ctx, name, false)
}

func (e *engine) setPaused(ctx context.Context, name string, paused bool) error {
	w, err := e.find(ctx, name)
	if err != nil {
		return err
	}
	verb, call := "unpark", e.api.ContainerUnpause
	if paused {
		verb, call = "park", e.api.ContainerPause
	}
	if err := call(ctx, w.id); err != nil {
		// The engine refuses a change that has been made, as by a call whose answer was lost.
		switch state, inspectErr := e.inspect(ctx, w); {
		case inspectErr == nil && !state.Running:
			return fmt.Errorf("%s %s: it has exited with status %d, as workers do when the engine restarts without live-restore", verb, name, state.ExitCode)
		case inspectErr != nil || state.Paused != paused:
			return e.explainWorker(verb, name, err)
		}
	}
	w.parked.Store(paused)
	return nil
}
