package profile

import (
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/listlimit"
)

const day = 24 * time.Hour

// A Schedule changes a profile's capacity with the day and the time of day.
type Schedule struct {
	// Location is the time zone of the windows. Nil means the host's.
	Location *time.Location
	// Windows are tried in order, and the first that matches applies. One with
	// neither days nor times applies last, wherever it stands.
	Windows []Window
}

// A Window is a weekly stretch of wall-clock time. So on the night when clocks
// go forward it may be cut short or skipped, and when they go back, longer or repeated.
type Window struct {
	// Name is shown in status.
	Name string
	// Days are those on which it starts. Empty means every day.
	Days []time.Weekday
	// From and To are whole minutes after midnight, up to 24 hours. From is
	// inside the window and To is not. If To is not after From, the window ends
	// on the next day, so both zero means the whole day.
	From, To time.Duration
	// Max, Hot and Stopped replace the profile's own, unless they are nil.
	Max, Hot, Stopped *int
}

// Scheduled returns a profile whose capacity is base, but for what the schedule changes.
func Scheduled(spec Spec, base Capacity, schedule Schedule) Profile {
	if schedule.Location == nil {
		schedule.Location = time.Local
	}
	schedule.Windows = slices.Clone(schedule.Windows)
	return scheduled{spec, base, schedule}
}

type scheduled struct {
	spec Spec
	base Capacity
	Schedule
}

func (s scheduled) Spec() Spec { return s.spec }

func (s scheduled) Capacity(at time.Time) Capacity {
	at = at.In(s.Location)
	current := s.match(at)
	capacity := s.base
	if current >= 0 {
		capacity = s.Windows[current].apply(s.base)
	}
	// A window that the clocks skip this week comes again in the next.
	capacity.Until = time.Time{}
	for t := s.nextEdge(at); t.Sub(at) < 15*day; t = s.nextEdge(t) {
		if s.match(t) != current {
			capacity.Until = t
			break
		}
	}
	return capacity
}

// match returns the index of the window that applies, or -1.
func (s scheduled) match(t time.Time) int {
	if i := slices.IndexFunc(s.Windows, func(w Window) bool { return !w.isDefault() && w.covers(t) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.Windows, Window.isDefault)
}

// nextEdge returns the first moment after t at which a window opens or closes,
// a day begins, or the clocks change.
func (s scheduled) nextEdge(t time.Time) time.Time {
	now := timeOfDay(t)
	next := day
	for _, w := range s.Windows {
		for _, edge := range [...]time.Duration{w.From, w.To} {
			if edge > now {
				next = min(next, edge)
			}
		}
	}
	edge := t.Add(next - now)
	if _, change := t.ZoneBounds(); change.After(t) && change.Before(edge) {
		return change
	}
	return edge
}

func timeOfDay(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(t.Nanosecond())
}

func (w Window) isDefault() bool { return len(w.Days) == 0 && w.From == 0 && w.To == 0 }

func (w Window) covers(t time.Time) bool {
	startsOn := func(d time.Weekday) bool { return len(w.Days) == 0 || slices.Contains(w.Days, d) }
	now := timeOfDay(t)
	today := t.Weekday()
	if w.From < w.To {
		return startsOn(today) && now >= w.From && now < w.To
	}
	// The window runs past midnight.
	yesterday := (today + 6) % 7
	return (startsOn(today) && now >= w.From) || (startsOn(yesterday) && now < w.To)
}

func (w Window) apply(c Capacity) Capacity {
	c.Window = w.Name
	if w.Max != nil {
		c.Max = *w.Max
	}
	if w.Hot != nil {
		c.Hot = *w.Hot
	}
	if w.Stopped != nil {
		c.Stopped = *w.Stopped
	}
	return c
}

func (c *checker) schedule(s scheduled) {
	c.capacity("", s.base)
	if !c.length("schedule", len(s.Windows), listlimit.Windows) {
		return
	}
	for i, w := range s.Windows {
		field := fmt.Sprintf("schedule[%d]", i)
		c.capacity(field+".", w.apply(Capacity{}))
		c.length(field+".match.day", len(w.Days), listlimit.Default)
		onTheMinute := func(d time.Duration) bool { return d >= 0 && d <= day && d%time.Minute == 0 }
		c.require(onTheMinute(w.From) && w.From < day && onTheMinute(w.To), field+".match.time", "must start before 24:00, end at or before 24:00, and use whole minutes")
		c.require(!slices.ContainsFunc(w.Days, func(d time.Weekday) bool { return d < time.Sunday || d > time.Saturday }), field+".match.day", "is not a day of the week")
		c.require(!w.isDefault() || slices.IndexFunc(s.Windows, Window.isDefault) == i, field, "is a second window with no match, and would never apply: give it a match, or remove it")
	}
}
