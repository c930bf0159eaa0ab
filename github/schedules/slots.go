package schedules

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// shortestInterval is the least time that GitHub leaves between a cron's runs.
const shortestInterval = 5 * time.Minute

// A span is the time over which a schedule is judged, and how late a run may be.
type span struct {
	from, now time.Time
	grace     time.Duration
}

// slotsIn returns the times at which runs were due, in order. A time that two entries name counts once.
func slotsIn(entries []workflow.Entry, over span) []time.Time {
	var slots []time.Time
	for _, e := range entries {
		var last time.Time
		for t := range e.Expr.Times(over.from, e.Zone) {
			if t.After(over.now) {
				break
			}
			if t.Sub(last) >= shortestInterval {
				slots, last = append(slots, t.UTC()), t
			}
		}
	}
	slices.SortFunc(slots, time.Time.Compare)
	return slices.CompactFunc(slots, time.Time.Equal)
}

// matchSlots gives each run, oldest first, the latest free slot before it, and
// notes that in the run. So a late run that arrives with the next one still has
// its slot. The runs are newest first.
func matchSlots(slots []time.Time, runs []Run, over span) Slots {
	out := Slots{Since: over.from.UTC().Truncate(time.Second), Due: len(slots)}
	var free []time.Time
	var delays []time.Duration
	for i, run := range slices.Backward(runs) {
		for len(slots) > 0 && !slots[0].After(run.Created) {
			free, slots = append(free, slots[0]), slots[1:]
		}
		if n := len(free) - 1; n >= 0 {
			runs[i].Slot, free = free[n], free[:n]
			delays = append(delays, run.Created.Sub(runs[i].Slot))
		}
	}
	missed := func(slots []time.Time) (n int) {
		for _, slot := range slots {
			if over.now.Sub(slot) > over.grace {
				n, out.LastMissed = n+1, slot
			}
		}
		return n
	}
	out.Dropped = missed(free)
	out.Overdue = missed(slots)
	if out.Ran = len(delays); out.Ran > 0 {
		slices.Sort(delays)
		rank := func(percent int) int { return int(delays[(len(delays)*percent+99)/100-1].Seconds()) }
		out.Delay = &Delay{P50Seconds: rank(50), P90Seconds: rank(90), MaxSeconds: rank(100)}
	}
	return out
}
