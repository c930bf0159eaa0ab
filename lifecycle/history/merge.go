package history

import (
	"cmp"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Events are missed and repeated, and an adopted worker's status lacks what an
// earlier process saw. So news only ever adds to a row.

// earliest returns the earliest of the known times, or zero.
func earliest(times ...time.Time) (t time.Time) {
	for _, other := range times {
		if t.IsZero() || (!other.IsZero() && other.Before(t)) {
			t = other
		}
	}
	return t
}

// alive takes in that a manager knew of the worker at a time.
func (w *workerRow) alive(at time.Time) {
	w.heard = timing.Latest(w.heard, at)
	if w.presumed {
		w.Ended = time.Time{}
		w.presumed = false
	}
}

// hear takes in an event about the worker.
func (w *workerRow) hear(e *lifecycle.Event) {
	s := &e.Worker
	w.alive(e.Time)
	w.Created = earliest(w.Created, s.Created)
	w.JobStarted = earliest(w.JobStarted, s.JobStarted)
	w.Exited = earliest(w.Exited, s.Exited)
	w.Leased = timing.Latest(w.Leased, s.Leased)
	w.Launched = timing.Latest(w.Launched, s.Launched)
	if s.State == lifecycle.Stopped && !s.Leased.IsZero() { // an adopted one has had no lease
		w.Parked = earliest(w.Parked, s.Since)
	}
	w.SpecHash = cmp.Or(s.SpecHash, w.SpecHash)
	w.Tier = cmp.Or(w.Tier, s.Tier)
	w.ExitCode = cmp.Or(s.ExitCode, w.ExitCode)
	w.Problem = cmp.Or(s.Problem, w.Problem)
	if len(s.Cost) > 0 && s.Cost.Validate() == nil {
		w.Cost = s.Cost
	}
	if s.Resources != nil && s.Resources.Validate() == nil {
		w.Resources = s.Resources
	}
	switch {
	case s.State != lifecycle.Removing && s.Cause == "" && w.Ended.IsZero():
		w.Cause = "" // GitHub refused its retirement
	case s.Cause != lifecycle.CauseAbandoned || w.Cause == "":
		w.Cause = cmp.Or(s.Cause, w.Cause)
	}
	w.State = s.State
	if e.Kind == lifecycle.WorkerEnded {
		w.Ended = earliest(w.Ended, e.Time)
	}
}

// hear takes in what GitHub says about the job.
func (j *jobRow) hear(e *lifecycle.Event) {
	told := e.Job
	if told.Result == github.ResultLapsed {
		j.Profile = cmp.Or(j.Profile, e.Profile)
		j.hearLapse(told)
		return
	}
	if !j.follow(told, e.Kind == lifecycle.JobAssigned) {
		return
	}
	j.Profile = e.Profile
	j.Job.Job = fill(told, j.Job.Job)
	switch e.Kind {
	case lifecycle.JobAssigned:
		if j.assigned.IsZero() {
			firstMissed := told.AssignedAt.After(j.AssignedAt)
			j.Wait.LowerBound = e.MayHaveQueued || firstMissed
		}
		j.assigned = earliest(j.assigned, e.Time)
	case lifecycle.JobStarted:
		if j.Ended.IsZero() {
			j.Started = earliest(j.Started, e.Time)
		}
	default:
		j.Ended = earliest(j.Ended, e.Time)
	}
}

// hearLapse takes in that an assignment has lapsed. That does not end the job.
func (j *jobRow) hearLapse(told github.Job) {
	if told.FinishedAt.After(j.LapsedAt) {
		j.Lapses++
		j.LapsedAt = told.FinishedAt
		if j.Runner == "" && j.Ended.IsZero() {
			j.Result = github.ResultLapsed
		}
	}
	told.Result = ""
	told.FinishedAt = time.Time{}
	j.Job.Job = fill(j.Job.Job, told)
}

// hearOfWorker takes in what a worker's status says about its job. Some of that
// comes from the job's own output, so it never replaces what GitHub has said.
func (j *jobRow) hearOfWorker(e *lifecycle.Event) {
	told := e.Worker.Job
	told.Runner = e.Worker.Name
	if !j.follow(told, false) {
		return
	}
	j.Profile = e.Profile
	j.Job.Job = fill(j.Job.Job, told)
	if told.Result != "" {
		j.Ended = earliest(j.Ended, e.Time)
	}
}

// follow starts the job over if GitHub has, as it does when an assignment lapses
// or a runner does not pick it up. It reports false for news of an earlier try.
func (j *jobRow) follow(told github.Job, assignment bool) (current bool) {
	switch {
	case j.Runner == told.Runner && j.Runner != "":
		return true
	case j.Runner != "" && told.Runner == "":
		return assignment
	case j.Runner != "" && !told.StartedAt.After(j.StartedAt):
		return false
	case told.Runner == "" && (!assignment || !told.AssignedAt.After(j.AssignedAt) || told.AssignedAt.Before(timing.Latest(j.FinishedAt, j.LapsedAt))):
		return true
	}
	j.Runner = told.Runner
	j.Result = ""
	j.Tier = ""
	j.StartedAt = time.Time{}
	j.FinishedAt = time.Time{}
	j.Started = time.Time{}
	j.Ended = time.Time{}
	return true
}

// fill returns j with its blanks filled from other. It keeps the first assignment, from which the wait counts.
func fill(j, other github.Job) github.Job {
	j.ID = cmp.Or(j.ID, other.ID)
	j.Name = cmp.Or(j.Name, other.Name)
	j.Repository = cmp.Or(j.Repository, other.Repository)
	j.Workflow = cmp.Or(j.Workflow, other.Workflow)
	j.RunID = cmp.Or(j.RunID, other.RunID)
	j.Trigger = cmp.Or(j.Trigger, other.Trigger)
	j.Runner = cmp.Or(j.Runner, other.Runner)
	j.Result = strings.ToLower(cmp.Or(j.Result, other.Result))
	j.QueuedAt = earliest(j.QueuedAt, other.QueuedAt)
	j.AssignedAt = earliest(j.AssignedAt, other.AssignedAt)
	j.StartedAt = earliest(j.StartedAt, other.StartedAt)
	j.FinishedAt = earliest(j.FinishedAt, other.FinishedAt)
	if len(j.Labels) == 0 {
		j.Labels = other.Labels
	}
	return j
}

// settle works out what follows from the job's worker, which is zero if there is none.
func (j *jobRow) settle(w Worker) {
	j.Tier = cmp.Or(w.Tier, j.Tier)
	j.Started = earliest(j.Started, w.JobStarted)
	j.Ended = earliest(j.Ended, w.Exited)
	j.Started = unlessLate(j.Started, j.assigned, j.AssignedAt, j.StartedAt)
	j.Ended = unlessLate(j.Ended, j.Started, j.StartedAt, j.FinishedAt)
	j.Wait = j.withQueueTime(splitWait(j.waitBegan(), w.Leased, w.Launched, j.Started))
}

// withQueueTime adds what is known of the time before the first assignment to a wait that counts from it.
func (j *jobRow) withQueueTime(w Wait) Wait {
	if j.AssignedAt.IsZero() || j.QueuedAt.IsZero() {
		assignmentMissed := j.assigned.IsZero() && !j.AssignedAt.IsZero()
		w.LowerBound = j.Wait.LowerBound || assignmentMissed
		return w
	}
	w.Queued = new(max(0, j.AssignedAt.Sub(j.QueuedAt)))
	if w.Total != nil {
		w.Total = new(*w.Total + *w.Queued)
	}
	return w
}

// lateness is more than a runner takes to begin or to wind up a job.
const lateness = 30 * time.Second

// unlessLate returns when this host heard of something. If the news waited for a
// manager, it returns an earlier step's time plus GitHub's span between the two.
func unlessLate(heard, step, from, to time.Time) time.Time {
	if step.IsZero() || from.IsZero() || to.IsZero() {
		return heard
	}
	if happened := step.Add(max(0, to.Sub(from))); heard.Sub(happened) > lateness {
		return happened
	}
	return heard
}

// waitBegan returns when the job was assigned, by this host's clock, or zero.
// The news may have come late, and GitHub's clock may differ from ours, so only
// the span between two of its times is used. Both ways err late.
func (j *jobRow) waitBegan() time.Time {
	if j.AssignedAt.IsZero() || j.StartedAt.IsZero() || j.Started.IsZero() {
		return j.assigned
	}
	return earliest(j.assigned, j.Started.Add(-max(0, j.StartedAt.Sub(j.AssignedAt))))
}

// splitWait divides the time between assigned and started. Any of the times may be unknown.
func splitWait(assigned, leased, launched, started time.Time) (w Wait) {
	if assigned.IsZero() || started.IsZero() || started.Before(assigned) {
		return Wait{}
	}
	total := started.Sub(assigned)
	w.Total = &total
	into := func(t time.Time) time.Duration { return min(max(t.Sub(assigned), 0), total) }
	if leased.IsZero() && !launched.After(assigned) {
		leased = launched
	}
	if !leased.IsZero() {
		w.Withheld = new(into(leased))
	}
	if !launched.IsZero() {
		ready := into(timing.Latest(leased, launched))
		w.Connecting = new(total - ready)
		if w.Withheld != nil {
			w.Preparing = new(ready - *w.Withheld)
		}
	}
	return w
}
