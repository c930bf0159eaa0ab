package lint

import (
	"regexp"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

var offsetZone = regexp.MustCompile(`^Etc/GMT([+-])([1-9]\d?)$`)

// misleading finds where an entry does not mean what it seems to. Each finding says what it does mean.
func misleading(e workflow.Entry) (found []Finding) {
	if e.Expr.BothDayFields() {
		found = append(found, warn("either-day", e.Line,
			"cron %q fires %s, because a day only has to match one of the two day fields: to require both, set one to * and check the date in the job; to allow either, write two entries",
			e.Cron, e.Expr.Words()))
	}
	for _, s := range cron.UnevenSteps(e.Cron) {
		found = append(found, warn("uneven-step", e.Line,
			"cron %q does not keep a gap of %d %ss, because %s starts over each %s. It fires %s: list the values that you mean",
			e.Cron, s.Step, s.Unit, s.Text, s.Period, e.Expr.Words()))
	}
	if field := e.Expr.WildcardUnderStep(); field != "" {
		found = append(found, warn("wildcard-under-step", e.Line,
			"cron %q fires %s, because its %s is *: give one %[3]s to fire once at each step", e.Cron, e.Expr.Words(), field))
	}
	if months := e.Expr.ShortMonths(); months != "" {
		found = append(found, warn("short-month", e.Line,
			"cron %q has no run in %s: choose a day from 1 to 28, or list only the months that have the day", e.Cron, months))
	}
	if m := offsetZone.FindStringSubmatch(e.Timezone); m != nil {
		sign := map[string]string{"+": "-", "-": "+"}[m[1]]
		found = append(found, warn("reversed-offset", e.Line,
			"timezone %s is UTC%s%s, because these names have the opposite sign: name a place, such as Europe/Berlin", e.Timezone, sign, m[2]))
	}
	return found
}
