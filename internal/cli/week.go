package cli

import (
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A stretch is a time during which a profile's capacity stays the same.
type stretch struct {
	from, to time.Time
	profile.Capacity
}

// stretches cuts a time into a profile's stretches.
func stretches(p profile.Profile, from, to time.Time) (all []stretch) {
	for from.Before(to) {
		s := stretch{from, to, p.Capacity(from)}
		if s.Until.After(from) && s.Until.Before(to) {
			s.to = s.Until
		}
		all, from = append(all, s), s.to
	}
	return all
}

// warm returns the hot and the stopped workers that a capacity keeps at so many scopes.
func warm(c profile.Capacity, scopes int) (hot, stopped int) {
	if c.Max == 0 {
		return 0, 0
	}
	return min(c.Hot*scopes, c.Max), c.Stopped * scopes
}

// midnights returns the start of now's day, in its zone, and of the next seven.
func midnights(now time.Time) (starts [8]time.Time) {
	year, month, day := now.Date()
	for i := range starts {
		// Where the clocks change at midnight, it may happen twice or not at all.
		noon := time.Date(year, month, day+i, 12, 0, 0, 0, now.Location())
		start := noon
		for start.Add(-quarter).Day() == noon.Day() {
			start = start.Add(-quarter)
		}
		starts[i] = start
	}
	return starts
}

// quarter divides every zone's offset, and every change of it.
const quarter = 15 * time.Minute
