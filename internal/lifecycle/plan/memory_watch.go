package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	maxMemoryReserve = 512 << 20
	// memoryLead is about how long it takes to kill a job.
	memoryLead = time.Second
	// fastestAllocation is in bytes a second. Looks are timed for a job that takes memory so fast.
	fastestAllocation                    = 4 << 30
	minMemoryInterval, maxMemoryInterval = 100 * time.Millisecond, 2 * time.Second
)

// A MemoryReading is what one job uses.
type MemoryReading struct {
	Worker *Worker
	// Limited reports that the worker has a limit of its own.
	Limited bool
	Use     backend.MemoryUse
}

// A MemoryWatch finds the job that is about to take a host's memory from the others.
//
// The kernel would kill the largest process. That may be a neighbour's, if the
// job's memory is in many small processes or in /dev/shm, or if the neighbour
// is large but steady. So the job that has grown most is the one to end.
type MemoryWatch struct {
	level   level
	reserve int64
	// base is from the last look at which half of the memory was free. It is empty if there was none.
	base memoryUsage
}

// A memoryUsage is who has how much of a host's memory.
type memoryUsage struct {
	jobs map[*Worker]int64
	// outside is what everything else uses.
	outside int64
}

func usageOf(readings []MemoryReading) memoryUsage {
	host := readings[len(readings)-1].Use
	u := memoryUsage{jobs: map[*Worker]int64{}, outside: host.Total - host.Free}
	for _, r := range readings {
		u.jobs[r.Worker] = r.Use.Worker
		u.outside -= r.Use.Worker
	}
	return u
}

// Check takes in a reading of each of the host's jobs. It returns the one that must end, or nil.
func (m *MemoryWatch) Check(readings []MemoryReading, now time.Time) *Verdict {
	if len(readings) == 0 {
		m.level = level{}
		return nil
	}
	host := readings[len(readings)-1].Use
	m.level = m.level.after(host.Free, now, memoryLead/3)
	m.reserve = min(host.Total/20, maxMemoryReserve)
	current := usageOf(readings)
	if host.Free >= host.Total/2 {
		m.base = current
	}
	// A job that is alone may have all there is. The kernel chooses it before the engine or the manager.
	if len(readings) == 1 || !m.level.runningOut(m.reserve, memoryLead) {
		return nil
	}

	unlimited := slices.DeleteFunc(slices.Clone(readings), func(r MemoryReading) bool { return r.Limited })
	if len(unlimited) == 0 {
		return nil
	}
	growth := func(r MemoryReading) int64 { return r.Use.Worker - m.base.jobs[r.Worker] }
	grower := slices.MaxFunc(unlimited, func(a, b MemoryReading) int { return cmp.Compare(growth(a), growth(b)) })
	if grower.Use.Worker < current.outside || growth(grower) <= max(current.outside-m.base.outside, 0) {
		return nil
	}
	return &Verdict{grower.Worker, lifecycle.CauseOutOfMemory, fmt.Sprintf(
		"the host was running out of memory, and this worker had grown the most (to %s of %s) among those with no limit: set resources.memory, or run fewer jobs at once",
		size(grower.Use.Worker), size(host.Total))}
}

// CheckInterval returns how long the next look can wait.
func (m *MemoryWatch) CheckInterval() time.Duration {
	if !m.level.known() {
		return maxMemoryInterval
	}
	return timeToUse(m.level.free-earlyReserves*m.reserve, fastestAllocation, minMemoryInterval, maxMemoryInterval)
}

func size(bytes int64) string { return units.BytesSize(float64(bytes)) }

// outOfMemoryMessage explains an exit for which the kernel killed a process.
func outOfMemoryMessage(rev *Revision) string {
	switch {
	case rev.Backend == nil: // only its hash is known
		return "a process in the worker was killed for lack of memory: check resources.memory"
	case rev.Spec.Resources.Memory == 0:
		return "a process in the worker, which has no memory limit, was killed for lack of memory: set resources.memory, or run fewer jobs at once"
	}
	return "a process in the worker was killed at the memory limit: raise resources.memory"
}
