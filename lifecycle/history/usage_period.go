package history

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// A grain is how much one row of usage sums up. The values are stored.
type grain int

const (
	perJob grain = iota
	perDay
	perMonth
)

// floor returns the start of the day or month of a time, in UTC.
func (g grain) floor(t time.Time) time.Time {
	year, month, day := t.UTC().Date()
	if g == perMonth {
		day = 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// ceil returns the first start of a day or month that is not before a time.
func (g grain) ceil(t time.Time) time.Time {
	start := g.floor(t)
	switch {
	case start.Equal(t):
		return start
	case g == perMonth:
		return start.AddDate(0, 1, 0)
	}
	return start.AddDate(0, 0, 1)
}

// usageDetail says how finely the past is still known.
type usageDetail struct {
	// firstJob is when the first job that was ever counted was seen. It is zero if there was none.
	firstJob time.Time
	// Every job that was seen after lastDropped has its own row, and every day from daysFrom on has its sums.
	lastDropped, daysFrom time.Time
}

// finestSums returns the finest grain that a time still has sums of.
func (d usageDetail) finestSums(t time.Time) grain {
	if t.Before(d.daysFrom) {
		return perMonth
	}
	return perDay
}

// start returns the nearest start of a period that can be summed up.
func (d usageDetail) start(since time.Time) time.Time {
	if since.After(d.lastDropped) {
		return since
	}
	since = sameDateInUTC(since)
	return d.finestSums(since).floor(since)
}

// end returns the nearest end of a period that can be summed up, given its start.
func (d usageDetail) end(start, until time.Time) time.Time {
	lastPart := timing.Latest(start, d.finestSums(until).floor(until))
	if lastPart.After(d.lastDropped) {
		return until
	}
	until = sameDateInUTC(until)
	return d.finestSums(until).ceil(until)
}

// sameDateInUTC moves a local midnight to that date's midnight in UTC. Without that, the first
// of a month east of Greenwich would bring in all of the month before. Any other time stays.
func sameDateInUTC(t time.Time) time.Time {
	year, month, day := t.Date()
	if !t.Equal(time.Date(year, month, day, 0, 0, 0, 0, t.Location())) {
		return t
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// A usageRange selects the rows of one grain that start in a period.
type usageRange struct {
	grain    grain
	from, to time.Time
}

// ranges covers a period with the fewest rows that are no coarser than a grain.
func (d usageDetail) ranges(coarsest grain, from, to time.Time) []usageRange {
	if !from.Before(to) {
		return nil
	}
	if coarsest == perJob {
		return []usageRange{{perJob, from, to}}
	}
	whole := usageRange{coarsest, coarsest.ceil(from), coarsest.floor(to)}
	if coarsest == perDay {
		whole.from = timing.Latest(whole.from, d.daysFrom)
	}
	finer := coarsest - 1
	if !whole.from.Before(whole.to) {
		return d.ranges(finer, from, to)
	}
	return slices.Concat(d.ranges(finer, from, whole.from), []usageRange{whole}, d.ranges(finer, whole.to, to))
}

// endOfTime is the start of the last year that a job's key can lie in.
var endOfTime = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)

// longestByDay is the longest period that is told day by day.
const longestByDay = 93 * 24 * time.Hour

// plan returns a query's result with no sums yet, and the rows to sum up.
func (d usageDetail) plan(q UsageQuery, now time.Time) (Usage, []usageRange) {
	u := Usage{By: q.By, Since: q.Since, Until: now, FirstJob: d.firstJob, Monthly: true}
	if d.firstJob.IsZero() {
		u.Until = earliest(q.Until, now)
		u.Since = earliest(q.Since, u.Until)
		return u, nil
	}
	from := perMonth.floor(d.firstJob)
	if q.Since.After(d.firstJob) {
		from = d.start(q.Since)
		u.Rounded = !from.Equal(q.Since)
	}
	to := endOfTime
	if !q.Until.IsZero() {
		to = q.Until
		if to.After(d.firstJob) {
			to = d.end(from, to)
		}
		u.Rounded = u.Rounded || !to.Equal(q.Until)
		u.Until = earliest(to, now)
	}
	u.Since = earliest(timing.Latest(from, d.firstJob), u.Until)
	u.Monthly = from.Before(d.daysFrom) || u.Until.Sub(u.Since) > longestByDay
	if u.Monthly {
		return u, d.ranges(perMonth, from, to)
	}
	return u, d.ranges(perDay, from, to)
}
