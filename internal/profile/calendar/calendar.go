// Package calendar lays a profile's capacity out over days, for the command and the console.
package calendar

import (
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A Stretch is a time during which a profile's capacity stays the same.
type Stretch struct {
	From, To time.Time
	profile.Capacity
}

// Stretches cuts a time into a profile's stretches.
func Stretches(p profile.Profile, from, to time.Time) (all []Stretch) {
	for from.Before(to) {
		s := Stretch{from, to, p.Capacity(from)}
		if s.Until.After(from) && s.Until.Before(to) {
			s.To = s.Until
		}
		all = append(all, s)
		from = s.To
	}
	return all
}

// Warm returns the hot and the stopped workers that a capacity keeps at so many scopes.
func Warm(c profile.Capacity, scopes int) (hot, stopped int) {
	if c.Max == 0 {
		return 0, 0
	}
	return min(c.Hot*scopes, c.Max), c.Stopped * scopes
}

// Midnights returns the start of now's day, in its zone, and of the next seven.
func Midnights(now time.Time) (starts [8]time.Time) {
	year, month, day := now.Date()
	for i := range starts {
		// Where the clocks change at midnight, it may happen twice or not at all.
		noon := time.Date(year, month, day+i, 12, 0, 0, 0, now.Location())
		start := noon
		for start.Add(-Quarter).Day() == noon.Day() {
			start = start.Add(-Quarter)
		}
		starts[i] = start
	}
	return starts
}

// Quarter divides every zone's offset, and every change of it.
const Quarter = 15 * time.Minute
