package schedules

import "context"

// SweepRequest says where to sweep, and what the sweep may do.
type SweepRequest struct {
	// Target is a repository as "OWNER/NAME", or an organization or user as "OWNER".
	Target string `json:"target"`
	// Apply takes the actions. Without it they are only listed.
	Apply bool `json:"apply,omitempty"`
	// DeleteExpired proposes to delete expired schedules, which are otherwise disabled.
	DeleteExpired bool `json:"delete_expired,omitempty"`
	// CatchUp fires a missed run, once, of the workflows that have "# catch-up: true".
	CatchUp bool `json:"catch_up,omitempty"`
	// GraceMinutes is how late a run may be before it is overdue. Zero means 60.
	GraceMinutes int `json:"grace_minutes,omitempty"`
	// PricePerMinute is what a minute of a job costs, such as "0.008 USD". Without
	// it, or in another currency, whether a budget in money is kept is unknown.
	PricePerMinute string `json:"price_per_minute,omitempty"`
}

// SweepResult is sorted by repository and workflow.
type SweepResult struct {
	// Applied is false if the actions were only listed.
	Applied bool `json:"applied"`
	// Checked counts the schedules that were looked at.
	Checked int `json:"checked"`
	// Reports has the schedules of which there is something to say.
	Reports []Report `json:"reports"`
	// Problems are what could not be read. What could not be done is in [Action.Error].
	Problems []Problem `json:"problems,omitempty"`
}

// A Report is what a sweep found of one schedule, and did about it.
type Report struct {
	Repository string    `json:"repository"`
	Workflow   string    `json:"workflow"`
	Concerns   []Concern `json:"concerns,omitempty"`
	Actions    []Action  `json:"actions,omitempty"`
}

// A Concern is something that is wrong with a schedule, or that cannot be told.
type Concern struct {
	// Kind is "expired", "disabled", "failed", "overdue" or "budget".
	Kind string `json:"kind"`
	// Unknown means that it cannot be told. That opens no issue, and closes none.
	Unknown bool   `json:"unknown,omitempty"`
	Message string `json:"message"`
}

// An Action is a change that a sweep made, or would make.
type Action struct {
	Kind ActionKind `json:"kind"`
	// Done is false without [SweepRequest.Apply], and after an Error.
	Done bool `json:"done"`
	// URL is that of the issue, pull request or run, if it is known.
	URL   string `json:"url,omitempty"`
	Error string `json:"error,omitempty"`
}

// ActionKind names an action.
type ActionKind string

// The actions of a sweep.
const (
	ActionDisable         ActionKind = "disable"
	ActionProposeDeletion ActionKind = "propose_deletion"
	ActionOpenIssue       ActionKind = "open_issue"
	ActionUpdateIssue     ActionKind = "update_issue"
	ActionCloseIssue      ActionKind = "close_issue"
	ActionCatchUp         ActionKind = "catch_up"
)

// Sweep deals with expired schedules, and keeps one issue for each that fails, is overdue or is over its budget.
func (c *Client) Sweep(ctx context.Context, req SweepRequest) (SweepResult, error) {
	panic("pending")
}
