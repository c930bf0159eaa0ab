package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
)

// cpuPeriod is the time over which the engine has the kernel apply a CPU limit.
const cpuPeriod = 100 * time.Millisecond

// cgroupCounters are what the kernel has counted for a container.
type cgroupCounters struct {
	at        time.Time
	memory    int64
	cpu       time.Duration
	throttled int64 // periods
}

// Sample measures a worker and its sidecar together. It reads their cgroups if
// those are on this machine, and otherwise asks the engine, which takes a
// second for each container on Docker 20.10.
func (b *Backend) Sample(ctx context.Context, name string) (backend.Sample, error) {
	e := b.engine
	w, err := e.findWorker(ctx, name)
	if err != nil {
		return backend.Sample{}, err
	}
	parts, err := e.containersOf(ctx, w)
	if err != nil {
		return backend.Sample{}, err
	}
	total, err := e.sample(ctx, w)
	if err != nil || len(parts) == 1 {
		return total, err
	}
	sidecar, err := e.sample(ctx, parts[1])
	if err != nil && !parts[1].exited.Load() {
		return backend.Sample{}, err
	}
	total.Memory += sidecar.Memory
	total.CPUs += sidecar.CPUs
	total.Throttled = max(total.Throttled, sidecar.Throttled)
	return total, nil
}

func (e *engine) sample(ctx context.Context, w *worker) (backend.Sample, error) {
	now, err := e.readCounters(ctx, w)
	if err != nil {
		return backend.Sample{}, err
	}
	last := w.lastCounters.Swap(&now)
	if last == nil {
		return backend.Sample{Memory: now.memory}, nil
	}
	return now.since(*last), nil
}

// readCounters reads a container's cgroup, or else asks the engine.
func (e *engine) readCounters(ctx context.Context, w *worker) (cgroupCounters, error) {
	g, err := e.cgroupOf(ctx, w)
	if err != nil {
		return cgroupCounters{}, err
	}
	if c, ok := g.read(); ok {
		return c, nil
	}
	return e.stats(ctx, w)
}

func (c cgroupCounters) since(last cgroupCounters) backend.Sample {
	span := c.at.Sub(last.at)
	if span <= 0 || c.cpu < last.cpu {
		return backend.Sample{Memory: c.memory}
	}
	return backend.Sample{
		Memory: c.memory, Span: span,
		CPUs:      float64(c.cpu-last.cpu) / float64(span),
		Throttled: min(float64(c.throttled-last.throttled)*float64(cpuPeriod)/float64(span), 1),
	}
}

func (e *engine) stats(ctx context.Context, w *worker) (cgroupCounters, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	reply, err := e.api.ContainerStatsOneShot(ctx, w.id)
	if err != nil {
		return cgroupCounters{}, e.explainWorker("sample", w.name, err)
	}
	defer reply.Body.Close()
	var stats container.StatsResponse
	if err := json.NewDecoder(reply.Body).Decode(&stats); err != nil {
		return cgroupCounters{}, e.explain("sample "+w.name, err)
	}
	// The engine answers with zeros if the container has ended, or if it has no cgroups.
	if stats.Read.IsZero() || stats.MemoryStats.Usage == 0 {
		if _, err := e.inspect(ctx, w); err != nil {
			return cgroupCounters{}, err
		}
		return cgroupCounters{}, fmt.Errorf("sample %s: it is not running, or the engine has no memory cgroup", w.name)
	}
	return cgroupCounters{
		at:        stats.Read,
		memory:    withoutCaches(stats.MemoryStats.Usage, stats.MemoryStats.Stats),
		cpu:       time.Duration(stats.CPUStats.CPUUsage.TotalUsage),
		throttled: int64(stats.CPUStats.ThrottlingData.ThrottledPeriods),
	}, nil
}

// withoutCaches takes the file cache from a cgroup's memory. Under v1 only the totals include child groups.
func withoutCaches(used uint64, stat map[string]uint64) int64 {
	cache := max(stat["total_active_file"]+stat["total_inactive_file"], stat["active_file"]+stat["inactive_file"])
	return int64(used - min(cache, used))
}
