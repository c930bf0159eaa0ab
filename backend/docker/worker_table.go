package docker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// A workerTable remembers workers, which saves a call to the engine in most operations on them.
type workerTable struct {
	mu     sync.Mutex
	byName map[string]*worker
}

// add returns the entry for a worker's container, and creates it if there is none.
func (r *workerTable) add(id string, labels map[string]string) *worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := labels[dockerhost.WorkerLabel]
	if w := r.byName[name]; w != nil && w.id == id {
		return w
	}
	w := newHandle(id, name)
	w.owner = labels[dockerhost.OwnerLabel]
	w.memoryLimited = labels[memoryLabel] != "0"
	w.hasSidecar = labels[hasSidecarLabel] == "true"
	w.reserved = reservationOf(labels)
	if w.hasSidecar {
		w.balancedCPUs, _ = strconv.ParseFloat(labels[balancedLabel], 64) // no label is zero
	}
	w.preinstalled.Store(labels[preinstallLabel] == "false")
	if r.byName == nil {
		r.byName = map[string]*worker{}
	}
	r.byName[name] = w
	return w
}

func (r *workerTable) get(name string) *worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byName[name]
}

func (r *workerTable) ownedBy(owner string) map[string]*worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	owned := maps.Clone(r.byName)
	maps.DeleteFunc(owned, func(_ string, w *worker) bool { return w.owner != owner })
	return owned
}

// uncheckedCopies returns the cache copies that launched workers may still be writing to, except for one
// container's.
func (r *workerTable) uncheckedCopies(exceptID string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	for _, w := range r.byName {
		if w.id != exceptID && w.launched.Load() && !w.copiesChecked.Load() {
			names = slices.AppendSeq(names, maps.Keys(w.reserved.Copies))
		}
	}
	return names
}

func (r *workerTable) forget(w *worker) {
	w.end()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName[w.name] == w {
		delete(r.byName, w.name)
	}
}

// findWorker returns the worker with a name. A container without PitCrew's labels is not found.
func (e *engine) findWorker(ctx context.Context, name string) (*worker, error) {
	if w := e.workers.get(name); w != nil {
		return w, nil
	}
	if _, err := e.cachedInfo(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, name)
	if err != nil {
		return nil, e.explainWorker("find", name, err)
	}
	// The engine also takes a name for the start of an id.
	if found.Name != "/"+name || !isWorker(found.Config.Labels, found.Name) {
		return nil, fmt.Errorf("find %s: %w", name, backend.ErrNotFound)
	}
	return e.workers.add(found.ID, found.Config.Labels), nil
}
