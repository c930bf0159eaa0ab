package docker

import (
	"context"
	"slices"
)

// Destroy removes the worker's containers and their anonymous volumes. For a worker that has exited, it first
// waits up to five seconds for other workers to start, and afterwards brings the worker's caches within their
// size limits.
func (b *Backend) Destroy(ctx context.Context, name string) error {
	e := b.engine
	w, err := e.findWorker(ctx, name)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	// A live worker goes at once, as a job may be waiting for its room.
	hasExited := w.exited.Load()
	if err := e.checkCopies(ctx, w); err != nil {
		return err
	}
	if err := e.removeContainers(ctx, w, hasExited); err != nil {
		return err
	}
	if err := e.removeDroppedCopies(ctx, w); err != nil {
		return err
	}
	e.workers.forget(w)
	e.disk.changed.Store(true)
	if err := e.trimCaches(ctx, w, hasExited); err != nil {
		return e.explain("enforce max_size on the caches of "+name, err)
	}
	return nil
}

// removeContainers removes the sidecar first, so that a worker stays in the listing until all of it has gone.
func (e *engine) removeContainers(ctx context.Context, w *worker, afterStarts bool) error {
	if afterStarts {
		leave, err := e.pacer.removal(ctx)
		if err != nil {
			return err
		}
		defer leave()
	}
	parts, err := e.containersOf(ctx, w)
	if err != nil {
		return err
	}
	for _, part := range slices.Backward(parts) {
		if err := e.removeContainer(ctx, part.id); err != nil {
			return e.explain("remove "+part.name, err)
		}
	}
	return nil
}
