package demo

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/profile"
)

// metered is a backend that measures its workers' processes.
type metered struct {
	*backendtest.Memory
	// names holds a worker's name by its JIT config, which is all that its runner
	// is told, and gauges holds its *gauge by its name.
	names, gauges sync.Map
}

// A gauge is a process, with the CPU seconds that it had used when it was last read.
type gauge struct {
	pid  int
	at   time.Time
	used float64
}

func (m *metered) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	m.names.Store(jit.Reveal(), req.Name)
	return m.Memory.Launch(ctx, req, jit)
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
	child := &process.Process{Pid: int32(before.pid)}
	memory, err := child.MemoryInfoWithContext(ctx)
	if err != nil {
		return backend.Sample{}, err
	}
	times, err := child.TimesWithContext(ctx)
	if err != nil {
		return backend.Sample{}, err
	}
	now := &gauge{before.pid, time.Now(), times.User + times.System}
	m.gauges.CompareAndSwap(name, before, now)
	span := now.at.Sub(before.at)
	return backend.Sample{Memory: int64(memory.RSS), Span: span, CPUs: (now.used - before.used) / span.Seconds()}, nil
}
