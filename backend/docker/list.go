package docker

import (
	"context"
	"slices"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// List returns an owner's workers. It takes one call, and a look at the marker
// files of each worker that is not yet known to be launched, parked or exited.
// It removes any sidecar whose worker has gone, and now and then checks the owner's firewall.
func (b *Backend) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	e := b.engine
	if _, err := e.cachedInfo(ctx); err != nil {
		return nil, err
	}
	vanished := e.workers.ownedBy(owner)
	containers, err := e.api.ContainerList(ctx, container.ListOptions{
		All: true, Filters: filters.NewArgs(filters.Arg("label", dockerhost.OwnerLabel+"="+owner)),
	})
	if err != nil {
		return nil, e.explain("list workers", err)
	}

	sidecars := sidecarsIn(containers)
	var workers []backend.Worker
	for _, c := range containers {
		if !slices.ContainsFunc(c.Names, func(name string) bool { return isWorker(c.Labels, name) }) {
			continue
		}
		if err := dockerhost.CheckFormat(labelFormat, "container", c.Labels); err != nil {
			return nil, err
		}
		w := e.workers.add(c.ID, c.Labels)
		sidecar := sidecars[w.name]
		delete(sidecars, w.name)
		phase, err := e.phase(ctx, w, c.State)
		if isGone(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		sidecarRuns := sidecar.State == container.StateRunning && !w.finished.Load()
		if phase == backend.Exited && sidecarRuns {
			phase = backend.Launched // it uses the host until Wait has stopped its sidecar
		}
		delete(vanished, w.name)
		workers = append(workers, backend.Worker{Name: w.name, Phase: phase, Created: time.Unix(c.Created, 0), Metadata: dockerhost.Metadata(c.Labels)})
	}
	for _, orphan := range sidecars {
		_ = e.removeContainer(ctx, orphan.ID) // the listing is still correct, and the next one tries again
	}
	for _, w := range vanished {
		if err := e.checkCopies(ctx, w); err != nil {
			return nil, err
		}
		e.workers.forget(w)
	}
	b.maintainFirewall(ctx, owner, containers)
	return workers, nil
}

func (e *engine) phase(ctx context.Context, w *worker, state container.ContainerState) (backend.Phase, error) {
	w.observe(state)
	if state == container.StateCreated {
		return backend.Preparing, nil
	}
	if !w.exited.Load() && !w.launched.Load() && !w.parked.Load() {
		if err := e.readMarkers(ctx, w); err != nil {
			// A container on its way out has no files to look at.
			if _, inspectErr := e.inspect(ctx, w); inspectErr != nil {
				return "", inspectErr
			}
			if !w.exited.Load() {
				return "", e.explain("read the phase of "+w.name, err)
			}
		}
	}
	switch {
	case w.exited.Load():
		return backend.Exited, nil
	case w.launched.Load(): // even if an operator has paused it
		return backend.Launched, nil
	case !w.preinstalled.Load():
		return backend.Preparing, nil
	case state == container.StatePaused:
		w.parked.Store(true)
		return backend.Parked, nil
	}
	return backend.Prepared, nil
}

func (e *engine) readMarkers(ctx context.Context, w *worker) error {
	launched, err := e.hasFile(ctx, w.id, launchedFile)
	if launched {
		w.launched.Store(true)
	}
	if launched || err != nil || w.preinstalled.Load() {
		return err
	}
	prepared, err := e.hasFile(ctx, w.id, preparedFile)
	if prepared {
		w.preinstalled.Store(true)
	}
	return err
}
