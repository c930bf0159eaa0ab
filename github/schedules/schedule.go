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
	// ExpiresAt is the instant from which it is expired: the end of the day that the file names, if any.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Expired   bool      `json:"expired"`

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
