package schedules

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// Slots compares a schedule's slots with its runs. GitHub does not record which
// slot a run is for, so each run is taken to be for the latest free slot before it.
type Slots struct {
	// Since is where the comparison starts: the start of the days asked for, or
	// else when the workflow was added or enabled, or its crons last changed.
	Since time.Time `json:"since"`
	// Truncated is whether Since is later still, as GitHub lists only 1,000 runs.
	Truncated bool `json:"truncated,omitempty"`
	// Due counts the slots since then, and Ran those that have a run.
	Due int `json:"due"`
	Ran int `json:"ran"`
	// Dropped counts the slots past the grace that have no run, although a later one has.
	Dropped int `json:"dropped"`
	// Overdue counts the slots after the last run that are past the grace.
	Overdue int `json:"overdue"`
	// LastMissed is the latest slot that is dropped or overdue.
	LastMissed time.Time `json:"last_missed,omitzero"`
	// Delay is nil if no slot has a run.
	Delay *Delay `json:"delay,omitempty"`
}

// Delay is the time from a slot until GitHub made its run, by nearest rank.
type Delay struct {
	P50Seconds int `json:"p50_seconds"`
	P90Seconds int `json:"p90_seconds"`
	MaxSeconds int `json:"max_seconds"`
}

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
			if t.Sub(last) >= cron.ShortestInterval {
				slots = append(slots, t.UTC())
				last = t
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
			free = append(free, slots[0])
			slots = slots[1:]
		}
		if n := len(free) - 1; n >= 0 {
			runs[i].Slot = free[n]
			free = free[:n]
			delays = append(delays, run.Created.Sub(runs[i].Slot))
		}
	}
	missed := func(slots []time.Time) (n int) {
		for _, slot := range slots {
			if over.now.Sub(slot) > over.grace {
				n++
				out.LastMissed = slot
			}
		}
		return n
	}
	out.Dropped = missed(free)
	out.Overdue = missed(slots)
	out.Ran = len(delays)
	if out.Ran > 0 {
		slices.Sort(delays)
		rank := func(percent int) int { return int(delays[(len(delays)*percent+99)/100-1].Seconds()) }
		out.Delay = &Delay{P50Seconds: rank(50), P90Seconds: rank(90), MaxSeconds: rank(100)}
	}
	return out
}
