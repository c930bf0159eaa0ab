package main

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// releases is a profile that keeps hot workers on the days of releases, which
// are dates and so are beyond a weekly [profile.Schedule].
type releases struct {
	spec profile.Spec
	// days holds dates in the form of [time.DateOnly], in UTC.
	days []string
}

func (r releases) Spec() profile.Spec { return r.spec }

// Capacity is called from the manager's loop, so it does no I/O.
func (r releases) Capacity(at time.Time) profile.Capacity {
	const day = 24 * time.Hour
	capacity := profile.Capacity{Max: 4}
	if slices.Contains(r.days, at.UTC().Format(time.DateOnly)) {
		capacity = profile.Capacity{Max: 12, Hot: 3, Window: "release day"}
	}
	capacity.Until = at.Truncate(day).Add(day) // when to ask again
	return capacity
}
