package github

import (
	"cmp"
	"maps"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

const (
	// assignmentLife is how long GitHub leaves an assignment that no runner takes.
	assignmentLife = 5 * time.Minute
	// jobMemory is how long, at least, after its last event a job's repeats are recognized.
	jobMemory = 15 * time.Minute
)

// demand counts a set's jobs. Statistics are the main signal, but GitHub has sent
// assignments beside a count of zero, so recent ones are a floor under it.
type demand struct {
	stats scaleset.Statistics
	// floor holds the assignments that count, by job.
	floor map[string]assignment
	// eventsBehind is set after a full message. The floor may then hold jobs that have ended.
	eventsBehind bool
	// Jobs are forgotten a generation at a time, which also gives a burst's memory back.
	recent, older map[string]jobProgress
	recentSince   time.Time
}

type assignment struct {
	until   time.Time
	started bool
}

// A jobProgress is what has been heard of one job.
type jobProgress struct {
	step       int       // the furthest, by JobEventKind.step
	assignedAt time.Time // by GitHub's clock; it tells a job's assignments apart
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

// readEvents takes in a message's events, and reports whether all were heard before.
func (d *demand) readEvents(events []JobEvent, now time.Time) (repeated bool) {
	d.age(now)
	repeated = len(events) > 0
	for _, event := range events {
		id := event.Job.ID
		s, news := cmp.Or(d.recent[id], d.older[id]).after(event)
		if !news {
			continue
		}
		d.recent[id] = s
		repeated = false
		switch a, counts := d.floor[id]; {
		case event.Kind == JobAssigned:
			d.floor[id] = assignment{until: now.Add(assignmentLife)}
		case event.Kind == JobStarted && counts:
			d.floor[id] = assignment{until: a.until, started: true}
		default:
			delete(d.floor, id)
		}
	}
	return repeated
}

func (d *demand) age(now time.Time) {
	if d.floor == nil {
		d.floor = map[string]assignment{}
	}
	maps.DeleteFunc(d.floor, func(_ string, a assignment) bool { return !now.Before(a.until) })
	if age := now.Sub(d.recentSince); age > jobMemory {
		d.older = d.recent
		if age > 2*jobMemory {
			d.older = nil
		}
		d.recent = map[string]jobProgress{}
		d.recentSince = now
	}
}

func (s jobProgress) after(event JobEvent) (_ jobProgress, news bool) {
	at := event.Job.AssignedAt
	reassigned := event.Kind == JobAssigned && !s.assignedAt.IsZero() && at.After(s.assignedAt)
	if reassigned {
		s = jobProgress{} // a lapsed assignment is made again under the same id
	}
	ofEarlierAssignment := !at.IsZero() && at.Before(s.assignedAt) && event.Job.Runner == ""
	if event.Kind.step() <= s.step || ofEarlierAssignment {
		return s, false
	}
	s.step = event.Kind.step()
	if at.After(s.assignedAt) {
		s.assignedAt = at
	}
	return s, true
}

// read takes in statistics. Once they cover a running job it leaves the floor,
// because the message about its end may come late or never.
func (d *demand) read(stats scaleset.Statistics, now time.Time) {
	d.stats = stats
	if !d.undercounted(now) {
		maps.DeleteFunc(d.floor, func(_ string, a assignment) bool { return a.started })
	}
}

func (d *demand) assigned(now time.Time) int {
	floor := 0
	for _, a := range d.floor {
		if now.Before(a.until) {
			floor++
		}
	}
	return max(int(d.stats.Assigned), floor)
}

// undercounted reports that the statistics count fewer jobs than were assigned.
func (d *demand) undercounted(now time.Time) bool { return d.assigned(now) > int(d.stats.Assigned) }
