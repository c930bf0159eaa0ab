package schedules

import "time"

// A Schedule is a workflow file on the default branch that has "on: schedule".
type Schedule struct {
	Repository string `json:"repository"`
	// Workflow is the file's name, such as "nightly.yml".
	Workflow string `json:"workflow"`
	// Name is the workflow's "name:", if it has one.
	Name string `json:"name,omitempty"`
	// URL is the workflow's page.
	URL   string `json:"url"`
	State State  `json:"state"`
	// Crons are the entries that can be read. Each of the others is a [Problem].
	Crons []Cron `json:"crons"`
	// NextRun is zero unless the schedule is active and one of its times is to come.
	NextRun time.Time `json:"next_run,omitzero"`
	// Dispatchable is whether it has workflow_dispatch, which [Client.Fire] needs.
	Dispatchable bool `json:"dispatchable"`

	// Owner, RiskTier, Tags, CostBudget and CatchUp come from the file's comments.
	Owner      string   `json:"owner,omitempty"`
	RiskTier   string   `json:"risk_tier,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	CostBudget string   `json:"cost_budget,omitempty"`
	CatchUp    bool     `json:"catch_up,omitempty"`
	// Expires is the instant from which it is expired, or zero if the file names none.
	Expires time.Time `json:"expires,omitzero"`
	Expired bool      `json:"expired"`

	// LastRun is the newest run that the schedule started. It is nil if there
	// is none, or if a Problem says that the runs could not be read.
	LastRun *Run `json:"last_run,omitempty"`
}

// A Cron is one entry of a schedule.
type Cron struct {
	Expression string `json:"expression"`
	// Timezone is an IANA name. Empty means UTC.
	Timezone string `json:"timezone,omitempty"`
	// Words says in English when it fires, without the zone.
	Words string `json:"words"`
	Line  int    `json:"line"`
}

// A State says whether GitHub fires a schedule, and if not, why.
type State string

// The states. GitHub may add others, which are passed on as they are.
const (
	StateActive   State = "active"
	StatePaused   State = "disabled_manually"
	StateInactive State = "disabled_inactivity" // its public repository was idle for 60 days
	StateFork     State = "disabled_fork"       // a fork's schedules start out disabled
	StateArchived State = "archived"            // its repository is archived
	StateUnknown  State = "unknown"             // GitHub does not list the file as a workflow
)

// A Run is one run of a workflow.
type Run struct {
	ID int64 `json:"id"`
	// Event is what started it, such as "schedule" or "workflow_dispatch".
	Event string `json:"event,omitempty"`
	// Status is GitHub's, such as "queued", "in_progress" or "completed".
	Status string `json:"status,omitempty"`
	// Conclusion is GitHub's, such as "success" or "failure". It is empty until the run is completed.
	Conclusion string    `json:"conclusion,omitempty"`
	Attempt    int       `json:"attempt,omitempty"`
	URL        string    `json:"url,omitempty"`
	Created    time.Time `json:"created,omitzero"`
	// Started is when the latest attempt began, and Finished when it was completed.
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	// Slot is the time that the run was probably due. Only [Client.Status] guesses it.
	Slot time.Time `json:"slot,omitzero"`
}

// A Problem is a repository, a workflow or a line that could not be read.
type Problem struct {
	Repository string `json:"repository"`
	// Workflow is empty if the problem is the whole repository's.
	Workflow string `json:"workflow,omitempty"`
	// Line is zero if the problem has none.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// ListRequest says where to look, and what to keep. Empty filters keep everything.
type ListRequest struct {
	// Target is a repository as "OWNER/NAME", or an organization or user as "OWNER".
	Target string `json:"target"`
	// Owner keeps the schedules whose "# owner:" names it, in any case, with or without "@".
	Owner string `json:"owner,omitempty"`
	// Tags keeps the schedules that have all of them.
	Tags []string `json:"tags,omitempty"`
	// State is a [State], or "paused" for [StatePaused], or "disabled" for every state that GitHub calls so.
	State State `json:"state,omitempty"`
	// RiskTier is "low", "medium" or "high".
	RiskTier string `json:"risk_tier,omitempty"`
	// Expired keeps only the expired schedules.
	Expired bool `json:"expired,omitempty"`
}

// ListResult is sorted by repository and workflow. No filter hides a problem of a file.
type ListResult struct {
	Schedules []Schedule `json:"schedules"`
	Problems  []Problem  `json:"problems,omitempty"`
}

// StatusRequest says which schedules to judge, and over what time.
type StatusRequest struct {
	// Target is a repository as "OWNER/NAME", or an organization or user as "OWNER".
	Target string `json:"target"`
	// Workflow picks one schedule of a repository. Empty means all.
	Workflow string `json:"workflow,omitempty"`
	// Days is how far back to look, at most 90. Zero means 14.
	Days int `json:"days,omitempty"`
	// GraceMinutes is how late a run may be before it is overdue. Zero means 60.
	GraceMinutes int `json:"grace_minutes,omitempty"`
}

// StatusResult is sorted by repository and workflow.
type StatusResult struct {
	Schedules []Health  `json:"schedules"`
	Problems  []Problem `json:"problems,omitempty"`
	// Note tells the reader that slots, delays and drops are guesses.
	Note string `json:"note"`
}

// Health is how a schedule has fared. A slot is a time at which it was due.
type Health struct {
	Schedule Schedule `json:"schedule"`
	// Runs are the ten newest scheduled runs of the days asked for, newest first.
	Runs []Run `json:"runs,omitempty"`
	// Slots is nil if they cannot be judged: the schedule is not active, or a Problem says why.
	Slots *Slots `json:"slots,omitempty"`
	// DisablesAt is about when GitHub will disable the schedule if nothing is
	// pushed to its repository, which is public. It is zero unless that is within 14 days.
	DisablesAt time.Time `json:"disables_at,omitzero"`
	// Warnings say in words what needs attention. A healthy schedule has none.
	Warnings []string `json:"warnings,omitempty"`
}

// Slots compares a schedule's slots with its runs. GitHub does not record which
// slot a run is for, so each run is taken to be for the latest free slot before it.
type Slots struct {
	// Since is where the comparison starts: the start of the days asked for, or
	// else when the workflow was added or enabled, or its crons last changed.
	Since time.Time `json:"since"`
	// Truncated is whether Since is later still, as GitHub lists only 1,000 runs.
	Truncated bool `json:"truncated,omitempty"`
	// Due counts the slots since then, and Ran those that have a run.
	Due int `json:"due"`
	Ran int `json:"ran"`
	// Dropped counts the slots past the grace that have no run, although a later one has.
	Dropped int `json:"dropped"`
	// Overdue counts the slots after the last run that are past the grace.
	Overdue int `json:"overdue"`
	// LastMissed is the latest slot that is dropped or overdue.
	LastMissed time.Time `json:"last_missed,omitzero"`
	// Delay is nil if no slot has a run.
	Delay *Delay `json:"delay,omitempty"`
}

// Delay is the time from a slot until GitHub made its run, by nearest rank.
type Delay struct {
	P50Seconds int `json:"p50_seconds"`
	P90Seconds int `json:"p90_seconds"`
	MaxSeconds int `json:"max_seconds"`
}
