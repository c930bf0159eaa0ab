package console

import (
	"cmp"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// listed is how many workers a card shows before it is unfolded.
const listed = 4

// A card shows one pool.
type card struct {
	lifecycle.PoolStatus
	// Promise is what the profile can count on, and on what terms. Until says what ends the pool's wait, and may be empty.
	Promise, Until string
	Counts         []part
	// Slots has a cell for each worker that the profile may have. It is nil while the workers are unknown.
	Slots *bar
	// Listed are the first few workers, busy ones first, and Folded the rest.
	Listed, Folded []workerRow
	// Retry is how long it is to the next try, and Warmth why warm workers are withheld. Either may be empty.
	Retry, Warmth string
	// Queue says how long the pool has been full. It is empty if it is not.
	Queue string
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

func (c *Handler) card(p lifecycle.PoolStatus, status lifecycle.Status) card {
	group := func(class, name string, states ...lifecycle.State) part {
		return part{Class: class, Name: name, Text: workersIn([]lifecycle.PoolStatus{p}, states...), Width: float64(p.Count(states...))}
	}
	busy := group("busy", "Busy", lifecycle.Busy)
	idle := group("idle", "Idle", lifecycle.Idle)
	starting := group("starting", "Starting", lifecycle.Preparing, lifecycle.Starting)
	k := card{PoolStatus: p, Promise: promise(p), Until: waiting.Until(p.Reason, p), Counts: []part{
		busy, idle, starting, group("stopped", "Stopped", lifecycle.Stopped),
		{Class: "withheld", Name: "Waiting", Text: waiting.Count(p)},
	}}
	k.Queue = waiting.OnGitHub(p, status.Time)
	if p.Workers != nil {
		k.Slots = new(stacked(float64(p.Max), busy, idle, starting))
		k.Slots.Cuts = cuts(max(p.Max, int(busy.Width+idle.Width+starting.Width)))
	}
	rows := c.workerRows(p.Workers, status.Time)
	k.Listed = rows[:min(len(rows), listed)]
	k.Folded = rows[min(len(rows), listed):]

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

// promise words a pool's guarantee with its terms.
func promise(p lifecycle.PoolStatus) string {
	what, terms := waiting.Guarantee(p)
	switch {
	case what == unknown:
		return "unknown"
	case terms == "":
		return what
	}
	return what + ": " + terms
}

// workerRows lists busy workers, and then the others. Each is a link to its page, if history is kept.
func (c *Handler) workerRows(workers []lifecycle.WorkerStatus, now time.Time) []workerRow {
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

// workersIn counts the workers of some pools that are in any of the states.
func workersIn(pools []lifecycle.PoolStatus, states ...lifecycle.State) string {
	sum, anyUnknown := 0, false
	for _, p := range pools {
		sum += p.Count(states...)
		anyUnknown = anyUnknown || p.Workers == nil
	}
	if anyUnknown && sum == 0 {
		return unknown
	}
	return waiting.Mark(strconv.Itoa(sum), anyUnknown)
}

// jobsWaitingIn counts the waiting jobs of some pools.
func jobsWaitingIn(pools []lifecycle.PoolStatus) string {
	sum := 0
	lowerBound := false
	anyUnknown := false
	for _, p := range pools {
		if p.Waiting == nil {
			anyUnknown = true
			continue
		}
		sum += *p.Waiting
		lowerBound = lowerBound || waiting.IsLowerBound(p)
	}
	if anyUnknown && sum == 0 {
		return unknown
	}
	return waiting.Mark(strconv.Itoa(sum), lowerBound || anyUnknown)
}
