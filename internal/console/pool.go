package console

import (
	"cmp"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// listed is how many workers a card shows before it is unfolded.
const listed = 4

// A card shows one pool.
type card struct {
	lifecycle.PoolStatus
	Explanation
	Counts []part
	// Slots has a cell for each worker that the profile may have. It is nil while the workers are unknown.
	Slots *bar
	// Listed are the first few workers, busy ones first, and Folded the rest.
	Listed, Folded []workerRow
	// Retry is how long it is to the next try, and Warmth why warm workers are withheld. Either may be empty.
	Retry, Warmth string
	// Failure is nil unless it may be why the pool is failing.
	Failure *lifecycle.Failure
}

type workerRow struct {
	Name, Label, Class string
	// Path is empty if it has no page.
	Path  string
	State lifecycle.State
	For   time.Duration
}

func (c *console) card(p lifecycle.PoolStatus, status lifecycle.Status) card {
	group := func(class, name string, states ...lifecycle.State) part {
		return part{Class: class, Name: name, Text: workersIn([]lifecycle.PoolStatus{p}, states...), Width: float64(p.Count(states...))}
	}
	busy, idle := group("busy", "Busy", lifecycle.Busy), group("idle", "Idle", lifecycle.Idle)
	starting := group("starting", "Starting", lifecycle.Preparing, lifecycle.Starting)
	k := card{PoolStatus: p, Explanation: c.Explain(p), Counts: []part{
		busy, idle, starting, group("stopped", "Stopped", lifecycle.Stopped),
		{Class: "withheld", Name: "Waiting", Text: total([]lifecycle.PoolStatus{p}, waiting)},
	}}
	if p.Workers != nil {
		k.Slots = new(stacked(float64(p.Max), busy, idle, starting))
		k.Slots.Cuts = cuts(max(p.Max, int(busy.Width+idle.Width+starting.Width)))
	}
	rows := c.workerRows(p.Workers, status.Time)
	k.Listed, k.Folded = rows[:min(len(rows), listed)], rows[min(len(rows), listed):]

	if wait := p.RetryAt.Sub(status.Time); wait > 0 {
		k.Retry = duration(max(wait.Round(time.Second), time.Second))
	}
	if p.Condition == lifecycle.Failing {
		k.Failure = p.LastFailure
	}
	if p.Condition == lifecycle.Ready && p.Withheld.Reason != "" && p.Withheld.Reason != p.Reason {
		k.Warmth = p.Withheld.Describe(status.Budget)
	}
	return k
}

// workerRows lists busy workers, and then the others. Each is a link to its page, if history is kept.
func (c *console) workerRows(workers []lifecycle.WorkerStatus, now time.Time) []workerRow {
	var busy, others []workerRow
	for _, w := range workers {
		row := workerRow{Name: w.Name, Label: cmp.Or(w.Job.Name, w.Name), Class: string(w.State), State: w.State, For: now.Sub(w.Since).Truncate(time.Second)}
		if w.State == lifecycle.Retiring || w.State == lifecycle.Removing {
			row.Class = "leaving"
		}
		if c.History != nil {
			row.Path = jobPath(w.Name)
		}
		if w.State == lifecycle.Busy {
			busy = append(busy, row)
		} else {
			others = append(others, row)
		}
	}
	return append(busy, others...)
}

// total adds up a count over pools. One that is unknown makes the sum a lower bound, or unknown too.
func total(pools []lifecycle.PoolStatus, count func(lifecycle.PoolStatus) (n int, known bool)) string {
	sum, exact := 0, true
	for _, p := range pools {
		n, known := count(p)
		sum, exact = sum+n, exact && known
	}
	switch {
	case exact:
		return strconv.Itoa(sum)
	case sum > 0:
		return "≥ " + strconv.Itoa(sum)
	}
	return unknown
}

func workersIn(pools []lifecycle.PoolStatus, states ...lifecycle.State) string {
	return total(pools, func(p lifecycle.PoolStatus) (int, bool) { return p.Count(states...), p.Workers != nil })
}

func waiting(p lifecycle.PoolStatus) (n int, known bool) {
	if p.Waiting == nil {
		return 0, false
	}
	return *p.Waiting, true
}
