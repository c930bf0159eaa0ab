package docker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// A worker is a container that is known to have PitCrew's labels. Calls on it use its id, so they cannot reach
// another container that takes its name. Sidecars and helper containers use the type too, with fewer fields set.
type worker struct {
	id, name, owner string
	memoryLimited   bool
	hasSidecar      bool    // it has a sidecar, or is about to
	balancedCPUs    float64 // those that move between it and its sidecar
	reserved        reservation
	sidecar         atomic.Pointer[worker]         // nil until that has been seen
	lastCounters    atomic.Pointer[cgroupCounters] // nil until it has been sampled
	cgroup          atomic.Pointer[cgroup]         // nil unless it has been found on this machine

	// These never change back.
	preinstalled, launched, exited atomic.Bool
	// cgroupSought is set once its cgroup has been looked for.
	cgroupSought atomic.Bool
	// finished is set once its sidecar, if any, is known to have stopped too.
	finished atomic.Bool
	// sawOOMKill is set once its cgroup has been seen to count a process that was killed for memory.
	sawOOMKill atomic.Bool
	// copiesChecked is set once its copies of caches have been found intact, or evicted.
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

// newHandle returns a handle for any container, such as a sidecar. It is not in the workerTable.
func newHandle(id, name string) *worker {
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

// observe records a state that the engine reported.
func (w *worker) observe(state container.ContainerState) {
	switch state {
	case container.StateExited, container.StateDead, container.StateRemoving:
		w.exited.Store(true)
		w.end()
	case container.StateRunning:
		w.parked.Store(false)
	}
}
