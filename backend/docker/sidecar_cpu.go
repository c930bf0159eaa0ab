package docker

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/profile"
)

// No API limits two containers together, and the daemon is idle for most of a job.
// So the runner borrows the CPUs that the daemon does not use. It never lends its
// own half, as cargo and the JVM size their threads by the limit that they start under.

const (
	// The time between samples, when they come from local files and when they come from the engine.
	localBalanceInterval  = 500 * time.Millisecond
	remoteBalanceInterval = time.Second
	// updateTimeout bounds a change of a limit, for which a worker's exit may have to wait.
	updateTimeout = 5 * time.Second
	// throttledAbove is the fraction of the time at its limit above which a container needs more.
	throttledAbove = 0.25
	// headroom is how many times its use the sidecar keeps.
	headroom = 1.5
	// minShare is the least of the CPUs that the sidecar keeps, and the least that is worth borrowing.
	minShare = 0.1
	// minBalancedCPUs keeps the smallest part within what an engine accepts.
	minBalancedCPUs = 0.1
)

// balancedCPUs returns the CPUs that move between a worker's containers. It is zero if their limits are fixed.
func (s workerSettings) balancedCPUs(total profile.Resources) float64 {
	switch {
	case s.sidecar == nil || s.sidecar.resources.CPUs > 0 || total.CPUs < minBalancedCPUs:
		return 0
	case s.sidecar.mode != rootless:
		// A root daemon gives its containers limits, which cgroup v1 keeps within the sidecar's.
		return 0
	case slices.ContainsFunc(s.devicePools, func(p devicePool) bool { return len(p.groups[0].gpus) > 0 }):
		// A container can lose its NVIDIA GPU when its limits change.
		return 0
	}
	return total.CPUs
}

// runnerShare returns the fraction of a worker's CPUs that its runner should have
// next, given the fraction that it has. The sidecar gets the rest.
func runnerShare(has, cpus float64, runner, sidecar backend.Sample) float64 {
	if sidecar.Throttled > throttledAbove {
		return 0.5
	}
	sidecarNeeds := max(sidecar.CPUs/cpus*headroom, minShare)
	if runner.Throttled > throttledAbove && 1-sidecarNeeds >= has+minShare {
		return 1 - sidecarNeeds
	}
	return has
}

// balance moves CPUs between a worker's runner and its sidecar as they need them, until stop is called.
func (e *engine) balance(ctx context.Context, w *worker) (stop func()) {
	if w.balancedCPUs == 0 {
		return func() {}
	}
	alreadyBalancing := w.balancing.Swap(true)
	if alreadyBalancing {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var balancer sync.WaitGroup
	balancer.Go(func() {
		defer w.balancing.Store(false)
		for {
			// A failure leaves limits that are within the worker's, so it only costs speed.
			_ = e.balanceUntilFailure(ctx, w)
			if !timing.Sleep(ctx, 5*remoteBalanceInterval) {
				return
			}
		}
	})
	return func() {
		cancel()
		balancer.Wait()
	}
}

func (e *engine) balanceUntilFailure(ctx context.Context, w *worker) error {
	info, err := e.cachedInfo(ctx)
	if err != nil || !info.limitsCPU {
		return err
	}
	sidecarHandle, err := e.sidecarOf(ctx, w)
	if sidecarHandle == nil {
		return err
	}
	runner, err := e.watchCPU(ctx, w)
	if err != nil {
		return err
	}
	sidecar, err := e.watchCPU(ctx, sidecarHandle)
	if err != nil {
		return err
	}
	interval := remoteBalanceInterval
	if w.cgroup.Load() != nil {
		interval = localBalanceInterval
	}

	total := nanoCPUs(w.balancedCPUs)
	// An operator may have changed the limit.
	part := min(max(float64(runner.limit)/float64(total), 0.5), 1-minShare)
	for timing.Sleep(ctx, interval) {
		runnerUse, err := runner.sample(ctx)
		if err != nil {
			return err
		}
		sidecarUse, err := sidecar.sample(ctx)
		if err != nil {
			return err
		}
		part = runnerShare(part, w.balancedCPUs, runnerUse, sidecarUse)
		runnerLimit := nanoCPUs(part * w.balancedCPUs)
		// Lower one limit before raising the other, so that the sum never exceeds the worker's limit.
		if err := runner.setLimit(ctx, min(runner.limit, runnerLimit)); err != nil {
			return err
		}
		if err := sidecar.setLimit(ctx, total-runnerLimit); err != nil {
			return err
		}
		if err := runner.setLimit(ctx, runnerLimit); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// A cpuWatch follows one container's use of the CPU, and its limit.
type cpuWatch struct {
	engine    *engine
	container *worker
	limit     int64 // in billionths of a CPU
	last      cgroupCounters
}

func (e *engine) watchCPU(ctx context.Context, w *worker) (*cpuWatch, error) {
	found, err := e.api.ContainerInspect(ctx, w.id)
	if err != nil {
		return nil, err
	}
	watch := &cpuWatch{engine: e, container: w, limit: found.HostConfig.NanoCPUs}
	watch.last, err = e.readCounters(ctx, w)
	return watch, err
}

// sample returns the use since the last one.
func (c *cpuWatch) sample(ctx context.Context) (backend.Sample, error) {
	now, err := c.engine.readCounters(ctx, c.container)
	use := now.since(c.last)
	c.last = now
	return use, err
}

func (c *cpuWatch) setLimit(ctx context.Context, limit int64) error {
	if limit == c.limit {
		return nil
	}
	// A change that is cut short may still be made, after the next balancer has read the limit.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), updateTimeout)
	defer cancel()
	c.limit = limit
	_, err := c.engine.api.ContainerUpdate(ctx, c.container.id, container.UpdateConfig{Resources: container.Resources{NanoCPUs: limit}})
	return err
}

func nanoCPUs(cpus float64) int64 { return int64(math.Round(cpus * 1e9)) }
