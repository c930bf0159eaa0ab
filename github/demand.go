package github

import (
	"maps"
	"time"

	"github.com/pitcrew/pitcrew/internal/scaleset"
)

const (
	// assignmentLife is how long GitHub leaves an assignment that no runner takes.
	assignmentLife = 5 * time.Minute
	// jobMemory is how long after its last event a job's repeats are recognized.
	jobMemory = 15 * time.Minute
)

// demand counts a set's jobs. Statistics are the main signal, but GitHub has sent
// assignments beside a count of zero, so recent ones are a floor under it.
type demand struct {
	stats scaleset.Statistics
	jobs  map[string]sighting
}

// A sighting is what has been heard of one job.
type sighting struct {
	step       int       // the furthest, by JobEventKind.step
	assignedAt time.Time // by GitHub's clock; it tells a job's assignments apart
	heardAt    time.Time
	floorUntil time.Time // zero if it is no part of the floor
}

func (k JobEventKind) step() int {
	switch k {
	case JobAssigned:
		return 1
	case JobStarted:
		return 2
	}
	return 3
}

// hear takes in a message's events, and reports whether all were heard before.
func (d *demand) hear(events []JobEvent, now time.Time) (repeated bool) {
	if d.jobs == nil {
		d.jobs = map[string]sighting{}
	}
	maps.DeleteFunc(d.jobs, func(_ string, s sighting) bool { return now.Sub(s.heardAt) > jobMemory })
	repeated = len(events) > 0
	for _, event := range events {
		if s, news := d.jobs[event.Job.ID].after(event, now); news {
			d.jobs[event.Job.ID], repeated = s, false
		}
	}
	return repeated
}

func (s sighting) after(event JobEvent, now time.Time) (_ sighting, news bool) {
	at := event.Job.AssignedAt
	if !at.IsZero() && !s.assignedAt.IsZero() && event.Kind == JobAssigned && at.After(s.assignedAt) {
		s = sighting{} // a lapsed assignment is made again under the same id
	}
	if event.Kind.step() <= s.step || !at.IsZero() && at.Before(s.assignedAt) && event.Job.Runner == "" {
		return s, false
	}
	s.step, s.heardAt = event.Kind.step(), now
	if at.After(s.assignedAt) {
		s.assignedAt = at
	}
	switch event.Kind {
	case JobAssigned:
		s.floorUntil = now.Add(assignmentLife)
	case JobCompleted:
		s.floorUntil = time.Time{}
	}
	return s, true
}

// read takes in statistics. Once they cover a running job it leaves the floor,
// because the message about its end may come late or never.
func (d *demand) read(stats scaleset.Statistics, now time.Time) {
	d.stats = stats
	if d.disputed(now) {
		return
	}
	for id, s := range d.jobs {
		if s.step == JobStarted.step() {
			s.floorUntil = time.Time{}
			d.jobs[id] = s
		}
	}
}

func (d *demand) assigned(now time.Time) int {
	floor := 0
	for _, s := range d.jobs {
		if now.Before(s.floorUntil) {
			floor++
		}
	}
	return max(int(d.stats.Assigned), floor)
}

// disputed reports that the statistics count fewer jobs than were assigned.
func (d *demand) disputed(now time.Time) bool { return d.assigned(now) > int(d.stats.Assigned) }
