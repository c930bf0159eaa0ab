package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Advertised adjusts the capacity that admission allows for what only the pool knows.
func (p *Pool) Advertised(allowed int, now time.Time) int {
	switch {
	case p.takesOnlyWhatCanStart(&clock{now: now}):
		allowed = max(1, p.connectedWorkers())
	case p.Failing() || p.Hold.Failures > 0 || p.Disk == Low:
		// Leave new jobs to a host that can start them.
		allowed = min(allowed, p.connectedWorkers()+1)
	}
	// Jobs that will never run here would otherwise take real ones' places.
	for _, w := range p.Workers {
		if w.process == unreachable && w.State == lifecycle.Busy {
			allowed++
		}
	}
	for _, e := range p.Demand.exited {
		if e.lost && e.counted(now) {
			allowed++
		}
	}
	return allowed + p.Demand.Phantom + p.inheritedJobs()
}

// takesOnlyWhatCanStart reports that the pool may be assigned no job without an idle worker for it.
func (p *Pool) takesOnlyWhatCanStart(c *clock) bool {
	return p.HandedBack() || (p.awaitsJobNews(c) && !p.hasSpareRoom())
}

// hasSpareRoom reports that more jobs could start now. Room for one more
// proves nothing: admission allows that on a full host, in order to get in line.
func (p *Pool) hasSpareRoom() bool { return p.allowed > len(p.workersIn(lifecycle.Busy))+1 }

// connectedWorkers counts those that hold one of the scale set's jobs, or can take one at once.
func (p *Pool) connectedWorkers() int {
	n := 0
	for _, w := range p.workersIn(lifecycle.Idle, lifecycle.Busy) {
		if !w.progress.completed && !p.inFormerScaleSet(w) {
			n++
		}
	}
	return n
}
