package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/profile/calendar"
	"github.com/pitcrew/pitcrew/profile"
)

// A week draws a profile's capacity on the wall clock, for seven days from today.
type week struct {
	Days    []day
	Windows []*window
	// HotHours and StoppedHours are the worker-hours that are kept warm.
	HotHours, StoppedHours float64
}

type day struct {
	Name string
	Bar  bar
}

// A window is a capacity, and for how long it holds.
type window struct {
	profile.Capacity
	Name, Class string
	Hours       float64
}

// windowColours is how many the style sheet has.
const windowColours = 6

// newWeek draws the week in now's zone, for a profile that is served at so many scopes.
func newWeek(p profile.Profile, scopes int, now time.Time) week {
	var w week
	days := calendar.Midnights(now)
	for i, start := range days[:7] {
		d := day{Name: start.Format("Mon 2")}
		// A quarter at a time, so that no stretch crosses a change of the clocks.
		for t := start; t.Before(days[i+1]); t = t.Add(calendar.Quarter) {
			for _, s := range calendar.Stretches(p, t, t.Add(calendar.Quarter)) {
				length := s.To.Sub(s.From)
				d.draw(w.spend(s.Capacity, length.Hours(), scopes), sinceMidnight(s.From.In(now.Location())), length)
			}
		}
		d.Bar.Cuts = cuts(8)
		w.Days = append(w.Days, d)
	}
	w.Days[0].Bar.Mark = sinceMidnight(now).Hours() / 24
	return w
}

// spend counts hours at a capacity, and returns its window.
func (w *week) spend(c profile.Capacity, hours float64, scopes int) *window {
	hot, stopped := calendar.Warm(c, scopes)
	w.HotHours += hours * float64(hot)
	w.StoppedHours += hours * float64(stopped)
	c.Until = time.Time{}
	i := slices.IndexFunc(w.Windows, func(known *window) bool { return known.Capacity == c })
	if i < 0 {
		i = len(w.Windows)
		w.Windows = append(w.Windows, &window{Capacity: c, Name: cmp.Or(c.Window, "No window"), Class: "no-window"})
		if c.Window != "" {
			before := slices.DeleteFunc(slices.Clone(w.Windows[:i]), func(known *window) bool { return known.Window == "" })
			w.Windows[i].Class = fmt.Sprint("window-", len(before)%windowColours)
		}
	}
	w.Windows[i].Hours += hours
	return w.Windows[i]
}

// draw adds a stretch of a window to the day, as one part with the last if it continues that.
func (d *day) draw(w *window, from, length time.Duration) {
	const whole = 24 * time.Hour
	clock := func(at time.Duration) string { return fmt.Sprintf("%02d:%02d", at/time.Hour, at%time.Hour/time.Minute) }
	at := func(position float64) time.Duration {
		return time.Duration(position * float64(whole)).Round(time.Second)
	}
	if n := len(d.Bar.Parts) - 1; n >= 0 {
		if last := d.Bar.Parts[n]; last.Class == w.Class && last.Name == w.Name && at(last.Start+last.Width) == from {
			d.Bar.Parts = d.Bar.Parts[:n]
			from = at(last.Start)
			length = at(last.Width) + length
		}
	}
	d.Bar.Parts = append(d.Bar.Parts, part{
		Class: w.Class, Name: w.Name, Text: clock(from) + " to " + clock(from+length),
		Start: float64(from) / float64(whole), Width: float64(length) / float64(whole),
	})
}

// sinceMidnight reads the wall clock.
func sinceMidnight(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration(hour*3600+minute*60+second) * time.Second
}
