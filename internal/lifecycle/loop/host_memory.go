package loop

import (
	"context"
	"slices"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// hostMemory is the watch on a host's memory.
type hostMemory struct {
	watch  plan.MemoryWatch
	timer  checkTimer
	killed lastKill
}

// hasMemoryLimit reports whether a job's worker has one. Of an earlier spec's worker, only the hash and the cost are known.
func (j *job) hasMemoryLimit() bool {
	if rev := j.worker.Revision; rev.Backend != nil {
		return rev.Spec.Resources.Memory > 0
	}
	return j.worker.Cost[profile.Memory] > 0
}

func (l *Loop) watchMemory(h *host) {
	l.checkWithin(&h.memory.timer, min(h.memory.watch.CheckInterval(), firstCheck), memoryCheckDue{h})
}

type memoryCheckDue struct{ host *host }

func (f memoryCheckDue) apply(l *Loop) { l.checkMemory(f.host) }

// checkMemory reads what each job uses, for as long as any has no limit.
func (l *Loop) checkMemory(h *host) {
	m := &h.memory
	jobs := h.runningJobs()
	if !slices.ContainsFunc(jobs, func(j *job) bool { return !j.hasMemoryLimit() }) {
		m.timer.stop()
		return
	}
	asked := make([]plan.MemoryReading, len(jobs))
	for i, j := range jobs {
		asked[i] = plan.MemoryReading{Worker: j.worker, Limited: j.hasMemoryLimit()}
	}
	// A reading that began before the last killed job had freed its memory would have a second job killed.
	settled := !m.killed.recent(l.now) || !m.killed.worker.Running()

	l.effects.Go(func() {
		ctx, cancel := context.WithTimeout(l.ctx, callTimeout)
		defer cancel()
		var readings []plan.MemoryReading
		for i, r := range asked {
			use, err := jobs[i].meter.MemoryUse(ctx, r.Worker.Name)
			if err == nil { // otherwise it has ended, or only the kernel can guard this host
				r.Use = use
				readings = append(readings, r)
			}
		}
		l.post(hostMemoryRead{h, readings, settled})
	})
}

type hostMemoryRead struct {
	host     *host
	readings []plan.MemoryReading
	settled  bool // no killed job was still freeing memory when the readings began
}

func (f hostMemoryRead) apply(l *Loop) {
	m := &f.host.memory
	verdict := m.watch.Check(f.readings, l.now)
	if f.settled {
		l.kill(f.host, verdict, &m.killed)
	}
	l.checkAfter(&m.timer, m.watch.CheckInterval(), memoryCheckDue{f.host})
}
