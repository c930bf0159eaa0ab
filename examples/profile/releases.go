package main

import (
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// releases is a profile that keeps hot workers on the days of releases, which
// are dates and so are beyond a weekly [profile.Schedule].
type releases struct {
	spec    profile.Spec
	changed chan struct{}
	// days has a key for each release: its date in the form of [time.DateOnly], in UTC.
	days sync.Map
}

func newReleases(spec profile.Spec) *releases {
	return &releases{spec: spec, changed: make(chan struct{}, 1)}
}

// add puts a release in the calendar. It may be called while a manager runs.
func (r *releases) add(day time.Time) {
	r.days.Store(day.UTC().Format(time.DateOnly), true)
	select {
	case r.changed <- struct{}{}:
	default: // the manager has yet to take the last notice, which covers this change too
	}
}

// Changed makes the profile a [profile.Notifier].
func (r *releases) Changed() <-chan struct{} { return r.changed }

func (r *releases) Spec() profile.Spec { return r.spec }

// Capacity is called from the manager's loop, so it does no I/O.
func (r *releases) Capacity(at time.Time) profile.Capacity {
	const day = 24 * time.Hour
	capacity := profile.Capacity{Max: 4}
	if _, release := r.days.Load(at.UTC().Format(time.DateOnly)); release {
		capacity = profile.Capacity{Max: 12, Hot: 3, Window: "release day"}
	}
	capacity.Until = at.Truncate(day).Add(day) // when to ask again
	return capacity
}
