package loop

import (
	"context"
	"slices"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// hostMemory is the watch on a host's memory.
type hostMemory struct {
	watch plan.MemoryWatch
	timer checkTimer
	ended lastKill
}

// limited reports whether a job's worker has a memory limit. Of an earlier spec's worker, only the hash and the cost are known.
func (j *job) limited() bool {
	if rev := j.worker.Revision; rev.Backend != nil {
		return rev.Spec.Resources.Memory > 0
	}
	return j.worker.Cost[profile.Memory] > 0
}

func (l *Loop) watchMemory(h *host) {
	l.checkWithin(&h.memory.timer, min(h.memory.watch.Rest(), firstCheck), func() { l.checkMemory(h) })
}

// checkMemory reads what each job uses, for as long as any has no limit.
func (l *Loop) checkMemory(h *host) {
	m := &h.memory
	jobs := h.running()
	if !slices.ContainsFunc(jobs, func(j *job) bool { return !j.limited() }) {
		m.timer.stop()
		return
	}
	asked := make([]plan.MemoryReading, len(jobs))
	for i, j := range jobs {
		asked[i] = plan.MemoryReading{Worker: j.worker, Limited: j.limited()}
	}
	// A reading that began before the last one had let go of its memory would condemn a second job.
	settled := !m.ended.recent(l.now) || !m.ended.worker.Running()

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
		l.post(func() {
			verdict := m.watch.Saw(readings, l.now)
			if settled && l.kill(h, verdict) {
				m.ended = lastKill{verdict.Worker, l.now}
			}
			l.checkAfter(&m.timer, m.watch.Rest(), func() { l.checkMemory(h) })
		})
	})
}
