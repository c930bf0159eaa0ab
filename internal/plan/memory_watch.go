package plan

import (
	"fmt"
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
	fastestAllocation            = 4 << 30
	minMemoryLook, maxMemoryLook = 100 * time.Millisecond, 2 * time.Second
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
// job's memory is in many small processes or in /dev/shm.
type MemoryWatch struct {
	level   level
	reserve int64
}

// Saw takes in a reading of each of the host's jobs. It returns the one that must end, or nil.
func (m *MemoryWatch) Saw(readings []MemoryReading, now time.Time) *Verdict {
	if len(readings) == 0 {
		m.level = level{}
		return nil
	}
	host := readings[len(readings)-1].Use
	m.level = m.level.then(host.Free, now, memoryLead/3)
	m.reserve = min(host.Total/20, maxMemoryReserve)
	// A job that is alone may have all there is. The kernel chooses it before the engine or the manager.
	if len(readings) == 1 || !m.level.runningOut(m.reserve, memoryLead) {
		return nil
	}

	var largest MemoryReading
	outside := host.Total - host.Free
	for _, r := range readings {
		outside -= r.Use.Worker
		if !r.Limited && r.Use.Worker > largest.Use.Worker {
			largest = r
		}
	}
	if largest.Worker == nil || largest.Use.Worker < outside {
		return nil
	}
	return &Verdict{largest.Worker, lifecycle.CauseOutOfMemory, fmt.Sprintf(
		"the host was running out of memory, and this worker used the most of those with no limit (%s of %s): set resources.memory, or run fewer jobs at once",
		size(largest.Use.Worker), size(host.Total))}
}

// Rest returns how long the next look can wait.
func (m *MemoryWatch) Rest() time.Duration {
	if !m.level.known() {
		return maxMemoryLook
	}
	return timeToUse(m.level.free-earlyReserves*m.reserve, fastestAllocation, minMemoryLook, maxMemoryLook)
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
