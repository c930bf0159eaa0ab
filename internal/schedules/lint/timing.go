package lint

import (
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/draft"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

func timing(e workflow.Entry, name string, now time.Time) (found []Finding) {
	gap, fires := e.Expr.ShortestGap()
	switch {
	case !fires:
		return []Finding{fail("never-fires", e.Line, "cron %q names a date that never comes: check its day and month", e.Cron)}
	case gap < draft.ShortestInterval:
		found = append(found, fail("too-frequent", e.Line,
			"cron %q has runs %.0f min apart, and GitHub fires less often than that: leave 5 minutes", e.Cron, gap.Minutes()))
	case draft.Round(e.Expr):
		advice := "choose another minute"
		if spread := draft.Spread(e.Expr, name); spread != e.Expr.String() {
			advice = `try "` + spread + `"`
		}
		found = append(found, warn("round-minute", e.Line,
			"cron %q fires on a round minute, when GitHub delays and drops the most runs: %s", e.Cron, advice))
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
