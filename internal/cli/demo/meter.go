package demo

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/memory"
	"github.com/pitcrew/pitcrew/profile"
)

// metered is a backend that measures its workers' processes.
type metered struct {
	*memory.Backend
	// names holds a worker's name by its JIT config, which is all that its runner
	// is told, and gauges holds its *gauge by its name.
	names, gauges sync.Map
}

// A gauge is a runner's process, with the CPU seconds that it and its step had used when they were last read.
type gauge struct {
	pid  int
	at   time.Time
	used map[int32]float64 // by process
}

func (m *metered) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	m.names.Store(jit.Reveal(), req.Name)
	return m.Backend.Launch(ctx, req, jit)
}

// watch measures the process of a runner, until forget.
func (m *metered) watch(jitConfig string, pid int) (forget func()) {
	name, _ := m.names.LoadAndDelete(jitConfig)
	m.gauges.Store(name, &gauge{pid: pid, at: time.Now()})
	return func() { m.gauges.Delete(name) }
}

// Sample implements [backend.Sampler].
func (m *metered) Sample(ctx context.Context, name string) (backend.Sample, error) {
	stored, _ := m.gauges.Load(name)
	before, ok := stored.(*gauge)
	if !ok {
		return backend.Sample{}, fmt.Errorf("measure %s: %w", name, backend.ErrNotFound)
	}
	runner := &process.Process{Pid: int32(before.pid)}
	steps, _ := runner.ChildrenWithContext(ctx) // between steps there is none
	now := &gauge{pid: before.pid, at: time.Now(), used: map[int32]float64{}}
	sample := backend.Sample{Span: now.at.Sub(before.at)}
	for _, p := range append(steps, runner) {
		bytes, used, err := measure(ctx, p)
		if err != nil && p == runner {
			return backend.Sample{}, err
		}
		if err != nil {
			continue // the step has just ended
		}
		now.used[p.Pid] = used
		sample.Memory += bytes
		sample.CPUs += (used - before.used[p.Pid]) / sample.Span.Seconds()
	}
	m.gauges.CompareAndSwap(name, before, now)
	return sample, nil
}

func measure(ctx context.Context, p *process.Process) (bytes int64, cpuSeconds float64, err error) {
	info, err := p.MemoryInfoWithContext(ctx)
	if err != nil {
		return 0, 0, err
	}
	times, err := p.TimesWithContext(ctx)
	if err != nil {
		return 0, 0, err
	}
	return int64(info.RSS), times.User + times.System, nil
}
