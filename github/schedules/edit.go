package schedules

import "context"

// EditRequest is a change to a workflow's schedule or metadata. What is left empty stays as it is.
type EditRequest struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
	// Entry picks one of several crons, counted from 1. Zero means the only one.
	Entry int    `json:"entry,omitempty"`
	Cron  string `json:"cron,omitempty"`
	// Timezone is an IANA name.
	Timezone string `json:"timezone,omitempty"`
	// AddEntry adds Cron and Timezone as another entry. RemoveEntry removes Entry, unless it is the last.
	AddEntry    bool `json:"add_entry,omitempty"`
	RemoveEntry bool `json:"remove_entry,omitempty"`

	// Owner, Expires, RiskTier, Tags and CostBudget are as in [CreateRequest].
	Owner      string   `json:"owner,omitempty"`
	Expires    string   `json:"expires,omitempty"`
	RiskTier   string   `json:"risk_tier,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	CostBudget string   `json:"cost_budget,omitempty"`
	// CatchUp opts in to catch-up. To opt out, unset "catch-up".
	CatchUp bool `json:"catch_up,omitempty"`
	// Unset removes any of "timezone", "owner", "expires", "risk-tier", "tags", "cost-budget" and "catch-up".
	Unset []string `json:"unset,omitempty"`

	// Reason is shown in the pull request.
	Reason string `json:"reason,omitempty"`
	// DryRun returns the diff and writes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// Edit proposes a change to a workflow, and touches no other byte of its file.
func (c *Client) Edit(ctx context.Context, req EditRequest) (Proposal, error) {
	panic("pending")
}
