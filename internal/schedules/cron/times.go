package cron

import (
	"iter"
	"time"
)

// ShortestInterval is the least time that GitHub leaves between a schedule's runs.
const ShortestInterval = 5 * time.Minute

const (
	day = 24 * time.Hour
	// horizon is more than the longest wait for a date that comes: eight years, for 29 February around 2100.
	horizon = 9 * 366 * day
)

// Times yields the times at which e fires in a zone, in order, from just after the given one.
//
// A time that a clock change skips moves to the end of the gap, as on GitHub. A time that one repeats
// fires once, on its first pass: GitHub documents no rule, and this one expects no run that may not come.
func (e Expr) Times(after time.Time, zone *time.Location) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		last := after
		for wall := range e.clockReadings(wallClock(after.In(zone))) {
			if t := instant(wall, zone); t.After(last) {
				last = t
				if !yield(t) {
					return
				}
			}
		}
	}
}

// Next returns the first of [Expr.Times], in the zone. It is false for a date that never comes.
func (e Expr) Next(after time.Time, zone *time.Location) (time.Time, bool) {
	for t := range e.Times(after, zone) {
		return t, true
	}
	return time.Time{}, false
}

// Never reports whether e names only dates that do not exist, such as 30 February.
func (e Expr) Never() bool {
	_, ok := e.Next(time.Unix(0, 0), time.UTC)
	return !ok
}

// ShortestGap is the least time between two runs, leaving clock changes aside. It is false if e never fires.
func (e Expr) ShortestGap() (time.Duration, bool) {
	if e.Never() {
		return 0, false
	}
	// In 28 years, every date falls on every day of the week.
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	gap := horizon
	var last time.Time
	for date := start; date.Year() <= 2028 && gap > day; date = date.Add(day) {
		if e.firesOn(date) {
			gap = min(gap, date.Sub(last))
			last = date
		}
	}
	times := e.timesOfDay()
	gap -= times[len(times)-1] - times[0]
	for i := 1; i < len(times); i++ {
		gap = min(gap, times[i]-times[i-1])
	}
	return gap, true
}

// A ClockChange is a time of a schedule that its zone's clock skips or repeats.
type ClockChange struct {
	// Wall is the date and time as the clock would show them. Its zone means nothing.
	Wall time.Time
	// Skipped means that the time does not occur. Otherwise it occurs twice.
	Skipped bool
}

// ClockChanges returns the first time of e that each clock change skips or repeats, in the year after from.
func (e Expr) ClockChanges(from time.Time, zone *time.Location) []ClockChange {
	var changes []ClockChange
	for t := from.In(zone); t.Before(from.AddDate(1, 0, 0)); t = t.Add(day) {
		shift := offset(t.Add(day)) - offset(t)
		if shift == 0 {
			continue
		}
		change, _ := t.Add(day).ZoneBounds()
		first := wallClock(change).Add(-max(shift, 0))
		wall, ok := e.Next(first.Add(-time.Second), time.UTC)
		if ok && wall.Sub(first) < shift.Abs() {
			changes = append(changes, ClockChange{Wall: wall, Skipped: shift > 0})
		}
	}
	return changes
}

// Hourly reports whether e fires in every hour of its days, so that no choice of hour avoids a clock change.
func (e Expr) Hourly() bool { return e.hours == hourField.all() }

// clockReadings yields the clock readings that e matches, from a reading on.
func (e Expr) clockReadings(from time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		times := e.timesOfDay()
		for date, fired := from.Truncate(day), from; date.Sub(fired) < horizon; date = date.Add(day) {
			if !e.firesOn(date) {
				continue
			}
			fired = date
			for _, t := range times {
				if wall := date.Add(t); !wall.Before(from) && !yield(wall) {
					return
				}
			}
		}
	}
}

func (e Expr) timesOfDay() (times []time.Duration) {
	minutes := e.minutes.values()
	for _, h := range e.hours.values() {
		for _, m := range minutes {
			times = append(times, time.Duration(h*60+m)*time.Minute)
		}
	}
	return times
}

func (e Expr) firesOn(date time.Time) bool {
	_, month, d := date.Date()
	byDate := e.days.has(d)
	byWeekday := e.weekdays.has(int(date.Weekday()))
	if !e.months.has(int(month)) {
		return false
	}
	if e.either {
		return byDate || byWeekday
	}
	return byDate && byWeekday
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// wallClock is what the clock in t's zone shows, as a time in UTC, where every day has 24 hours.
func wallClock(t time.Time) time.Time { return t.UTC().Add(offset(t)) }

// instant is the first moment at which the zone's clock shows wall, or has passed it.
// [time.Date] does not promise which moment it picks around a clock change.
func instant(wall time.Time, zone *time.Location) time.Time {
	before := offset(wall.Add(-day).In(zone))
	after := offset(wall.Add(day).In(zone))
	for _, o := range []time.Duration{before, after} {
		if t := wall.Add(-o).In(zone); offset(t) == o {
			return t
		}
	}
	gapEnd, _ := wall.Add(-before).In(zone).ZoneBounds()
	return gapEnd
}
