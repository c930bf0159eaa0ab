package docker

import (
	"context"
	"fmt"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
)

// Wait returns once the worker's container has exited, and stops its sidecar. If the engine's answer
// never comes, the next List that sees the exit ends the wait. Meanwhile it lends the
// runner the CPUs that a rootless sidecar does not use, unless Sidecar.Resources fixes them.
func (b *Backend) Wait(ctx context.Context, name string) (backend.Exit, error) {
	w, err := b.engine.findWorker(ctx, name)
	if err != nil {
		return backend.Exit{}, err
	}
	stopBalancing := b.engine.balance(ctx, w)
	exit, err := b.engine.wait(ctx, w)
	stopBalancing()
	if err != nil && !isGone(err) {
		return exit, err
	}
	sidecarOutOfMemory, stopErr := b.engine.stopSidecar(ctx, w)
	if stopErr != nil {
		return backend.Exit{}, stopErr
	}
	exit.OutOfMemory = exit.OutOfMemory || sidecarOutOfMemory
	if checkErr := b.engine.checkCopies(ctx, w); checkErr != nil {
		return backend.Exit{}, checkErr
	}
	wasFinished := w.finished.Swap(true)
	if !wasFinished {
		b.engine.caches.markUsed(w.reserved)
	}
	return exit, err
}

func (e *engine) wait(ctx context.Context, w *worker) (backend.Exit, error) {
	code, err := e.waitExit(ctx, w)
	if err != nil {
		return backend.Exit{}, err
	}
	if w.sawOOMKill.Load() {
		return backend.Exit{Code: code, OutOfMemory: true}, nil
	}
	if !e.trustsOOMFlag(w, code) {
		return backend.Exit{Code: code}, nil
	}
	// A process may have been killed for memory whatever the exit status is.
	state, err := e.inspect(ctx, w)
	if isGone(err) {
		return backend.Exit{Code: code}, nil
	}
	if err != nil {
		return backend.Exit{}, err
	}
	return backend.Exit{Code: code, OutOfMemory: state.OOMKilled}, nil
}

// trustsOOMFlag reports whether the engine's OOMKilled is about the container itself. Under cgroup v1
// it is set for every container below a cgroup that has run out, whichever of them lost a process.
func (e *engine) trustsOOMFlag(w *worker, code int) bool {
	if w.memoryLimited || !e.usesCgroupV1() {
		return true
	}
	isSidecar := w.owner == "" // which is always killed in the end
	return code != 0 && !isSidecar
}

func (e *engine) waitExit(ctx context.Context, w *worker) (code int, err error) {
	alive, cancel := w.whileAlive(ctx)
	defer cancel()
	result, err := e.waitFor(alive, w.id, container.WaitConditionNotRunning)
	switch {
	case err != nil && alive.Err() != nil && ctx.Err() == nil:
		return e.recordedExit(ctx, w)
	case err != nil:
		return 0, e.explainWorker("wait for", w.name, err)
	case result.Error != nil:
		return 0, fmt.Errorf("wait for %s: %s", w.name, result.Error.Message)
	}
	w.observe(container.StateExited)
	return int(result.StatusCode), nil
}

// recordedExit reads the exit status from the container's state, for when the wait call has hung.
func (e *engine) recordedExit(ctx context.Context, w *worker) (code int, err error) {
	state, err := e.inspect(ctx, w)
	if err != nil {
		return 0, err
	}
	if state.Running {
		e.workers.forget(w) // all that is known of it is out of date
		return 0, fmt.Errorf("wait for %s: it ended, but is running again", w.name)
	}
	return state.ExitCode, nil
}

func (e *engine) waitFor(ctx context.Context, id string, condition container.WaitCondition) (container.WaitResponse, error) {
	// The end of ctx arrives as a failure. Leaving sooner would strand the client's goroutine.
	results, failures := e.api.ContainerWait(ctx, id, condition)
	select {
	case result := <-results:
		return result, nil
	case err := <-failures:
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return container.WaitResponse{}, err
	}
}
