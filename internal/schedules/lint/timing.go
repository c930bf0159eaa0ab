package lint

import (
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/schedules/draft"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

func timing(e workflow.Entry, name string, now time.Time) (found []Finding) {
	gap, fires := e.Expr.ShortestGap()
	switch {
	case !fires:
		return []Finding{fail("never-fires", e.Line, "cron %q names a date that does not exist: check its day and month", e.Cron)}
	case gap < cron.ShortestInterval:
		found = append(found, fail("too-frequent", e.Line,
			"cron %q has runs %.0f min apart, which is more often than GitHub allows: leave 5 minutes", e.Cron, gap.Minutes()))
	case draft.Round(e.Expr):
		advice := "choose another minute"
		if spread := draft.Spread(e.Expr, name); spread != e.Expr.String() {
			advice = `try "` + spread + `"`
		}
		found = append(found, warn("round-minute", e.Line,
			"cron %q fires on a round minute, when GitHub delays and drops the most runs: %s", e.Cron, advice))
	}
	if gap >= cron.ShortestInterval {
		found = append(found, misleading(e)...)
	}
	if changes := e.Expr.ClockChanges(now, e.Zone); len(changes) > 0 && !e.Expr.Hourly() {
		effect := "repeats %s, so it may run twice"
		if changes[0].Skipped {
			effect = "skips %s, so it runs late"
		}
		found = append(found, warn("daylight-saving", e.Line, "the clock in %s "+effect+": choose another hour, or UTC",
			e.Timezone, changes[0].Wall.Format("15:04 on 2006-01-02")))
	}
	return found
}

// maxCompared bounds the entries that are held against each other, as each can have 100,000 runs a year.
const maxCompared = 50

// runsTooClose finds each entry that, in the next year, has a run too close to one of an entry above it.
// Runs in the same minute pass: that is how a file adds weekly work to its nightly run.
func runsTooClose(entries []workflow.Entry, now time.Time) (found []Finding) {
	if len(entries) < 2 {
		return nil
	}
	const apart = int64(cron.ShortestInterval / time.Minute)
	lines := map[int64]int{} // by the minute of a run
	end := now.AddDate(1, 0, 0)
	for _, e := range entries[:min(len(entries), maxCompared)] {
		if gap, _ := e.Expr.ShortestGap(); gap < cron.ShortestInterval {
			continue // it has a finding of its own
		}
		var minutes []int64
		for t := range e.Expr.Times(now, e.Zone) {
			if t.After(end) {
				break
			}
			minutes = append(minutes, t.Unix()/60)
		}
		if gap, line := nearest(minutes, lines, apart); line != 0 {
			found = append(found, warn("too-frequent", e.Line,
				"cron %q fires within %d min of the cron on line %d, and GitHub may fire only one: leave 5 minutes", e.Cron, gap, line))
		}
		for _, minute := range minutes {
			lines[minute] = e.Line
		}
	}
	return found
}

// nearest returns the first gap under a limit between one of the minutes and a different one that has a line.
func nearest(minutes []int64, lines map[int64]int, limit int64) (gap int64, line int) {
	for _, minute := range minutes {
		for gap := int64(1); gap < limit; gap++ {
			if line := max(lines[minute-gap], lines[minute+gap]); line != 0 {
				return gap, line
			}
		}
	}
	return 0, 0
}
