package history

import (
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// An Entry is a job and its worker. One of them may be nil, as a job can end
// before it has a worker, and a worker before it has a job.
type Entry struct {
	Job    *Job    `json:"job"`
	Worker *Worker `json:"worker"`
}

// Job is one job that was assigned to a pool.
type Job struct {
	// Job is what is known of it. ID is empty if it was seen only in its runner's
	// output. Runner names its worker. The times are by GitHub's clock.
	github.Job
	Profile string `json:"profile"`
	Scope   string `json:"scope"`
	// URL is the page of its run, or empty if that is unknown.
	URL string `json:"url,omitempty"`
	// JobURL is its own page, and CheckRunID the number at the end of that. Attempt counts the tries
	// of its run from 1. Each is unknown unless its runner printed a trace.
	JobURL     string `json:"job_url,omitempty"`
	CheckRunID int64  `json:"check_run_id,omitempty"`
	Attempt    int64  `json:"attempt,omitempty"`
	// Branch is the name of its run's branch or tag, or of a pull request's source branch. Without a trace
	// it comes from Workflow, where a pull request has a ref such as refs/pull/7/merge.
	Branch string   `json:"branch,omitempty"`
	State  JobState `json:"state"`
	// Seen is when this host first heard of it. Lists and periods go by it.
	Seen time.Time `json:"seen"`
	// Started and Ended are when it did so, by this host's clock.
	Started time.Time      `json:"started,omitzero"`
	Ended   time.Time      `json:"ended,omitzero"`
	Wait    Wait           `json:"wait"`
	Tier    lifecycle.Tier `json:"tier,omitempty"`
	// Cause is why its worker ended.
	Cause lifecycle.Cause `json:"cause,omitempty"`
	// Lapses counts its assignments that no runner took in time. LapsedAt is when the last did so, by GitHub's clock.
	Lapses   int       `json:"lapses,omitempty"`
	LapsedAt time.Time `json:"lapsed_at,omitzero"`
}

// Ref returns what [Reader.Find] finds the job by: its ID, or else its worker's name.
func (j Job) Ref() string {
	if j.ID != "" {
		return j.ID
	}
	return j.Runner
}

// JobState is how far a job has come.
type JobState string

// The states of a job.
const (
	JobWaiting JobState = "waiting"
	JobRunning JobState = "running"
	JobEnded   JobState = "ended" // its Result is empty if nobody told of one
	// JobLapsed is a job whose assignment lapsed. GitHub may assign it again, here or to another host.
	JobLapsed JobState = "lapsed"
	// JobUnknown is a job that has not been seen to end, and that no manager has news of.
	JobUnknown JobState = "unknown"
)

// WorkerUnknown is the State of a worker that has not been seen to end, and that no manager is watching.
const WorkerUnknown lifecycle.State = "unknown"

// Wait is the time until a job's start: from when it was queued if GitHub tells
// that, and otherwise from its first assignment. The parts add up to Total and
// are never negative. Each is nil if it is unknown.
type Wait struct {
	Total *time.Duration `json:"total_ns"`
	// LowerBound reports that the job may first have waited in GitHub's queue, for a time that GitHub does not tell.
	LowerBound bool `json:"lower_bound"`
	// Queued lasted until its first assignment. Where it is nil, Total leaves it out.
	Queued *time.Duration `json:"queued_ns"`
	// Withheld lasted until its worker got a lease, Preparing until the worker
	// was launched, and Connecting until the job started.
	Withheld   *time.Duration `json:"withheld_ns"`
	Preparing  *time.Duration `json:"preparing_ns"`
	Connecting *time.Duration `json:"connecting_ns"`
}

// Worker is one worker's life.
type Worker struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	Scope   string `json:"scope"`
	// State is the last that was seen. It is empty once the worker has ended.
	State lifecycle.State `json:"state,omitempty"`
	// Created to Exited are as in [lifecycle.WorkerStatus].
	Created    time.Time `json:"created,omitzero"`
	Leased     time.Time `json:"leased,omitzero"`
	Launched   time.Time `json:"launched,omitzero"`
	JobStarted time.Time `json:"job_started,omitzero"`
	Exited     time.Time `json:"exited,omitzero"`
	// Parked is when it was seen to become a stopped worker.
	Parked time.Time `json:"parked,omitzero"`
	// Ended is when it was destroyed, or last heard of if it vanished while no manager ran.
	Ended time.Time          `json:"ended,omitzero"`
	Cost  profile.Quantities `json:"cost,omitempty"`
	// Resources are its limits. A missing one is no limit, and nil means unknown.
	Resources profile.Quantities `json:"resources,omitzero"`
	SpecHash  string             `json:"spec_hash,omitempty"`
	Tier      lifecycle.Tier     `json:"tier,omitempty"`
	// Cause is empty for an ended worker if nobody saw it go.
	Cause    lifecycle.Cause `json:"cause,omitempty"`
	ExitCode *int            `json:"exit_code,omitempty"`
	Problem  string          `json:"problem,omitempty"`
}
