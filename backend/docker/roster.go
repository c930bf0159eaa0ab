package docker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// A worker is a container that is known to carry PitCrew's mark. Calls on it go
// by its id, so they cannot reach another container that takes its name.
type worker struct {
	id, name, owner string
	memoryLimited   bool
	paired          bool    // it has a sidecar, or is about to
	balancedCPUs    float64 // those that move between it and its sidecar
	holding         holding
	sidecar         atomic.Pointer[worker]      // nil until that has been seen
	usage           atomic.Pointer[usage]       // nil until it has been sampled
	memoryGroup     atomic.Pointer[memoryGroup] // nil until it has been looked for

	// These never change back.
	preinstalled, launched, exited atomic.Bool
	// finished is set once its sidecar, if any, is known to have stopped too.
	finished atomic.Bool
	// sawOOMKill is set once its cgroup has been seen to count a process that was killed for memory.
	sawOOMKill atomic.Bool
	// copiesChecked is set once its copies of caches have been found whole, or dropped.
	copiesChecked atomic.Bool
	// beforeHooks is set while this process knows that nothing has run in the worker.
	beforeHooks atomic.Bool
	// balancing is set while a call of Wait moves its CPUs.
	balancing atomic.Bool
	// parked is set while the worker is known to have been paused before any launch.
	parked atomic.Bool

	// life ends when the container is known to have exited or gone.
	life context.Context
	end  context.CancelFunc
}

// newWorker returns the handle of any container, such as a sidecar. It is on no roster.
func newWorker(id, name string) *worker {
	w := &worker{id: id, name: name}
	w.life, w.end = context.WithCancel(context.Background())
	return w
}

// streamGrace is how long a stream may stay open after its container is known to have ended.
const streamGrace = 2 * time.Second

// whileAlive returns the context for a call that lasts as long as the
// container. Such a call can have no deadline, and one that hangs looks like a
// quiet job, so it is cut off once another call has seen the container end.
func (w *worker) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(w.life, func() {
		timing.Sleep(ctx, streamGrace)
		cancel()
	})
	return ctx, func() { stop(); cancel() }
}

// A roster remembers workers, which saves an engine call on most things that are done to them.
type roster struct {
	mu     sync.Mutex
	byName map[string]*worker
}

// add returns the entry for a marked container, and makes one if need be.
func (r *roster) add(id string, labels map[string]string) *worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := labels[dockerhost.WorkerLabel]
	if w := r.byName[name]; w != nil && w.id == id {
		return w
	}
	w := newWorker(id, name)
	w.owner = labels[dockerhost.OwnerLabel]
	w.memoryLimited = labels[memoryLabel] != "0"
	w.paired = labels[pairedLabel] == "true"
	w.holding = holdingOf(labels)
	if w.paired {
		w.balancedCPUs, _ = strconv.ParseFloat(labels[balancedLabel], 64) // no label is zero
	}
	w.preinstalled.Store(labels[preinstallLabel] == "false")
	if r.byName == nil {
		r.byName = map[string]*worker{}
	}
	r.byName[name] = w
	return w
}

func (r *roster) get(name string) *worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byName[name]
}

func (r *roster) ownedBy(owner string) map[string]*worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	owned := maps.Clone(r.byName)
	maps.DeleteFunc(owned, func(_ string, w *worker) bool { return w.owner != owner })
	return owned
}

// uncheckedCopies returns the copies of caches that launched workers may still be writing to, but for one container's.
func (r *roster) uncheckedCopies(exceptID string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	for _, w := range r.byName {
		if w.id != exceptID && w.launched.Load() && !w.copiesChecked.Load() {
			names = slices.AppendSeq(names, maps.Keys(w.holding.Copies))
		}
	}
	return names
}

func (r *roster) forget(w *worker) {
	w.end()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName[w.name] == w {
		delete(r.byName, w.name)
	}
}

// find returns the worker of a name. A container without the mark is not found.
func (e *engine) find(ctx context.Context, name string) (*worker, error) {
	if w := e.workers.get(name); w != nil {
		return w, nil
	}
	if _, err := e.lastProbe(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, name)
	if err != nil {
		return nil, e.explainWorker("find", name, err)
	}
	// The engine also takes a name for the start of an id.
	if found.Name != "/"+name || !marked(found.Config.Labels, found.Name) {
		return nil, fmt.Errorf("find %s: %w", name, backend.ErrNotFound)
	}
	return e.workers.add(found.ID, found.Config.Labels), nil
}

func (e *engine) inspect(ctx context.Context, w *worker) (*container.State, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, w.id)
	if err != nil {
		return nil, e.explainWorker("inspect", w.name, err)
	}
	w.observe(found.State.Status)
	return found.State, nil
}

// observe takes note of a state that the engine reported.
func (w *worker) observe(state container.ContainerState) {
	switch state {
	case container.StateExited, container.StateDead, container.StateRemoving:
		w.exited.Store(true)
		w.end()
	case container.StateRunning:
		w.parked.Store(false)
	}
}
