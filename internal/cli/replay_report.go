package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
)

// text has three rows for each profile: what happened, what would have, and the difference.
func (c replayResult) text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "From %s to %s.\n\n", formatTime(c.From), formatTime(c.Until))
	table := newTable(&out)
	fmt.Fprintln(table, "PROFILE\tJOBS\t\tWAIT P50\tP95\tWORST\tALL WAITS\tWARM STARTS\tIDLE HOURS\tIDLE COST")
	for _, p := range c.Profiles {
		fmt.Fprintf(table, "%s\t%d\trecorded\t%s\n", inert.Flat(p.Name), p.Jobs, outcomeCells(p.Recorded, p.LowerBounds > 0))
		fmt.Fprintf(table, "\t\treplayed\t%s\n", outcomeCells(p.Replayed, p.LowerBounds > 0))
		fmt.Fprintf(table, "\t\tchange\t%s\n", changeCells(p.Recorded, p.Replayed))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	out.WriteString("\nAssumptions:\n")
	writeLines(&out, "- ", c.Assumptions)
	return out.String()
}

// noFigure stands where there is nothing to measure: no job, or no hourly_cost.
const noFigure = "-"

// The columns of a row that follow the four waits.
const (
	warmColumn = iota + 4
	idleHoursColumn
	idleCostColumn
	replayColumns
)

func outcomeCells(o replay.Outcome, lowerBounds bool) string {
	cells := slices.Repeat([]string{noFigure}, replayColumns)
	for i, wait := range outcomeWaits(o) {
		if wait != nil {
			cells[i] = waiting.Mark(formatDuration(wait), lowerBounds)
		} else if o.NeverStarted > 0 {
			cells[i] = "never"
		}
	}
	if o.Warm != nil {
		cells[warmColumn] = fmt.Sprintf("%.0f%%", *o.Warm*100)
	} else if o.P50 != nil {
		cells[warmColumn] = unknown
	}
	cells[idleHoursColumn] = fmt.Sprintf("%.2f", o.IdleHours)
	if o.IdleCost != nil {
		cells[idleCostColumn] = fmt.Sprintf("%.2f", *o.IdleCost)
	}
	return strings.Join(cells, "\t")
}

func changeCells(was, is replay.Outcome) string {
	cells := slices.Repeat([]string{noFigure}, replayColumns)
	before := outcomeWaits(was)
	for i, after := range outcomeWaits(is) {
		if before[i] == nil || after == nil {
			continue
		}
		change := (*after - *before[i]).Round(time.Second / 10)
		sign := "+"
		if change < 0 {
			sign = "-"
		}
		cells[i] = sign + formatDuration(new(change.Abs()))
	}
	hundredths := func(n float64) float64 { return math.Round(n * 100) }
	if was.Warm != nil && is.Warm != nil {
		cells[warmColumn] = fmt.Sprintf("%+.0f points", hundredths(*is.Warm)-hundredths(*was.Warm))
	}
	cells[idleHoursColumn] = fmt.Sprintf("%+.2f", (hundredths(is.IdleHours)-hundredths(was.IdleHours))/100)
	if was.IdleCost != nil && is.IdleCost != nil {
		cells[idleCostColumn] = fmt.Sprintf("%+.2f", (hundredths(*is.IdleCost)-hundredths(*was.IdleCost))/100)
	}
	return strings.Join(cells, "\t")
}

func outcomeWaits(o replay.Outcome) []*time.Duration {
	var total *time.Duration
	if o.TotalHours != nil {
		const longest = 250 * 365 * 24 // hours: about all that a Duration holds
		total = new(time.Duration(min(*o.TotalHours, longest) * float64(time.Hour)))
	}
	return []*time.Duration{o.P50, o.P95, o.Worst, total}
}

var untimedSteps = map[replay.Step]string{
	replay.Preparing:  "preparing a worker",
	replay.Unparking:  "waking a stopped worker",
	replay.Connecting: "connecting a new runner",
	replay.PickingUp:  "starting a job on a hot worker",
}

// replayAssumptions lists the assumptions that apply to a report, one line each.
func replayAssumptions(r replay.Report, config pitcrew.Config) []string {
	all := []string{
		"Jobs arrive at their recorded times and run for their recorded lengths. Workers take as long to start as the recorded ones did.",
		"The manager runs throughout, is never paused, and no worker fails to start.",
	}
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	var jobs, known int
	for _, p := range r.Profiles {
		jobs += p.Jobs
		known += p.QueueTimeKnown
	}
	switch {
	case jobs == 0:
	case known == jobs:
		add("Waits include time in GitHub's queue, which it reported for every job.")
	default:
		add("GitHub reported time in its queue for %d of %s. For the others, the wait starts when the job was assigned, so extra capacity may help more than shown.", known, plural.Of(jobs, "job"))
	}
	if config.AutoBudget {
		add("The automatic budget is assumed to be %v, from this machine's recorded size. Set admission.budget if the engine's size differs.", r.Budget)
	}
	if config.Admitter != nil {
		add("No other process uses the budget that admission.lock_dir shares.")
	}
	for _, name := range slices.Sorted(maps.Keys(r.LeftOut)) {
		add("%s: this profile is not in the config, so the replay leaves out %s.", name, plural.Of(r.LeftOut[name], "job"))
	}
	for _, p := range r.Profiles {
		for _, n := range []struct {
			jobs int
			text string
		}{
			{p.Replayed.NeverStarted, "would never start under this config: GitHub cancels a job that has waited 24 hours"},
			{p.LowerBounds, "may have waited on GitHub for longer than was recorded, so the waits marked + are lower bounds"},
			{p.Unfinished, "with no recorded end got the median length, or more if history shows a longer run"},
			{p.Unmeasured, "with no recorded wait (cancelled before starting, lapsed, still waiting, or seen late) counted toward the load, but not toward the waits"},
			{p.Moved, "from a scope that the profile no longer serves went to its first scope"},
		} {
			if n.jobs > 0 {
				add("%s: %s %s.", p.Name, plural.Of(n.jobs, "job"), n.text)
			}
		}
		for _, step := range p.Untimed {
			add("%s: history has no timing for %s. The replay assumes that it takes no time, so those waits are too short.", p.Name, untimedSteps[step])
		}
	}
	return all
}
