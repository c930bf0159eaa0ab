package github

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/profile"
)

// A Scope is a place on GitHub that has runners. It should be a pointer: a
// manager tells scopes apart by comparing them.
type Scope interface {
	// URL is the scope's address in one canonical form. It is not empty, and is the same in every process.
	URL() string
	// Listener returns a listener for a scale set. It does no I/O.
	Listener(set ScaleSet) Listener
}

// ScaleSet describes a scale set as it should be.
type ScaleSet struct {
	// Name is unique within the runner group.
	Name string
	// Labels is all that the set serves. Empty means Name alone.
	Labels []string
	// RunnerGroup is a group's name. Empty means the default group.
	RunnerGroup string
	// SelfUpdate lets each runner update itself before it takes a job.
	SelfUpdate bool
}

// A Listener serves one scale set. It is safe for concurrent use. Scale sets,
// their jobs and their runners outlive the process.
//
// [ListenerAs] says how to wrap a Listener. listenertest.Run checks the rules
// here, and those of [ListenRequest] and [Report].
type Listener interface {
	// Listen creates the scale set if need be, holds its message session, and
	// reports until ctx ends. It outlives every outage. It then closes the
	// session, leaves the scale set, and returns nil. It may be called again.
	//
	// A job that is queued while nobody listens waits for the next Listen. Each
	// job is reported as assigned, started and completed, under one ID. The event of
	// its start names its runner.
	Listen(ctx context.Context, req ListenRequest) error
	// Register makes a single-use runner. It works with or without Listen.
	// After an error the runner may exist all the same. After ErrThrottled, a
	// manager asks again for the same name. Asking again replaces a runner that
	// has not connected.
	Register(ctx context.Context, name string) (Registration, error)
	// Deregister removes the scope's runner of that name, whichever scale set
	// holds it. It returns ErrBusy if the runner holds a job, and nil if there
	// is no such runner.
	Deregister(ctx context.Context, name string) error
	// Runners lists the scope's runners that were registered in any scale set,
	// as one that is deleted can leave its runners behind. The list may be up
	// to 15 seconds old. A runner is gone once its job has ended.
	Runners(ctx context.Context) ([]Runner, error)
}

// A Deleter is a Listener that can remove its scale set.
type Deleter interface {
	// Delete removes the scale set. One that does not exist is no error.
	Delete(ctx context.Context) error
}

var (
	// ErrBusy means that GitHub refused to remove a runner because it holds a job.
	ErrBusy = errors.New("the runner has a job")
	// ErrThrottled means that GitHub's rate limit is delaying calls. The credential is good.
	ErrThrottled = access.ErrThrottled
)

// ListenRequest is what Listen needs from a pool.
type ListenRequest struct {
	// Saved is the pool's last Report.Saved, from this process or an earlier one.
	// It may be empty, or name a scale set that the pool had before a restart.
	Saved string
	// Capacity delivers the total number of jobs that the set may hold,
	// running ones included, each time it changes. Listen waits for the first
	// value before it asks for jobs, and raises a value below 1 to 1. The set
	// is assigned jobs up to that number, and no more.
	Capacity <-chan int
	// Report is called whenever something has changed, one call at a time. It
	// returns quickly. It is not called after Listen has returned.
	Report func(Report)
}

// A Report is all that a listener knows now, with the job events since the last one.
type Report struct {
	// ScaleSetID is 0 until the set is found. When it changes, runners
	// registered before will get no job.
	ScaleSetID int64
	// Unfamiliar reports that the set was there already, and that ListenRequest.Saved
	// did not name it. Jobs may then have lapsed in it without the caller knowing.
	Unfamiliar bool
	// Saved is for the caller to store, so that after a crash the next Listen
	// need not wait for this message session to lapse. It holds no secret.
	Saved string
	// Connected reports that a message session has been opened, so that
	// Assigned is known. It stays true through an outage.
	Connected bool
	// Assigned counts the set's jobs, waiting and running.
	Assigned int
	// Draining reports that the set takes no new jobs, and will be replaced
	// once its own have ended, because its labels have changed.
	Draining bool
	// Events may repeat, come late, and name runners of an earlier process.
	Events []JobEvent
	// Reconnects counts the message sessions opened after the first.
	Reconnects int
	// CredentialExpires is when the token ends. It is zero for an App, and if GitHub names no date.
	CredentialExpires time.Time
	// Err is what keeps the listener from working now, with the remedy if there is one.
	// It wraps ErrThrottled also while a Register is waiting out a rate limit.
	Err error
	// Warnings are the faults that it works in spite of, such as labels that the server dropped.
	Warnings []string
}

// A JobEvent is a step in a job's life.
type JobEvent struct {
	Kind JobEventKind
	Job  Job
}

// JobEventKind says which step a JobEvent is.
type JobEventKind string

// The steps in a job's life.
const (
	JobAssigned  JobEventKind = "assigned"  // to the scale set, not to a runner
	JobStarted   JobEventKind = "started"   // on Job.Runner
	JobCompleted JobEventKind = "completed" // the job has ended, or only this assignment has
)

// Job is what GitHub has said about a job. Any field but ID may be empty, and
// the text is written by whoever wrote the workflow.
type Job struct {
	// ID is the same in every event of one assignment.
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Repository is OWNER/NAME.
	Repository string `json:"repository,omitempty"`
	// Workflow is the workflow's file and ref.
	Workflow string `json:"workflow,omitempty"`
	RunID    int64  `json:"run_id,omitempty"`
	// Trigger is the event that started the run, such as "push".
	Trigger string   `json:"trigger,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	Runner  string   `json:"runner,omitempty"`
	// Result is usually "succeeded", "failed", "canceled" or [ResultLapsed].
	Result     string    `json:"result,omitempty"`
	QueuedAt   time.Time `json:"queued_at,omitzero"`
	AssignedAt time.Time `json:"assigned_at,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// ResultLapsed is the Result of an assignment that no runner took in time. GitHub
// reports it as a cancellation, and puts the job back in its queue unless it has lapsed too often.
const ResultLapsed = "lapsed"

// Registration is a runner that has yet to connect.
type Registration struct {
	// ScaleSetID is the set that holds it.
	ScaleSetID int64
	// JITConfig starts the runner, once.
	JITConfig profile.Secret
}

// Runner is a registration on GitHub.
type Runner struct {
	Name string
	// Offline is true only if GitHub says that the runner is not connected.
	Offline bool
	// Elsewhere reports that it is not in this listener's scale set.
	Elsewhere bool
}
