package schedules

import "context"

// CreateRequest describes a new scheduled workflow.
type CreateRequest struct {
	Repository string `json:"repository"`
	// Workflow is the file's name, such as "nightly" or "nightly.yml".
	Workflow string `json:"workflow"`
	// Name is the workflow's "name:". Empty means the file's name without its extension.
	Name string `json:"name,omitempty"`
	Cron string `json:"cron"`
	// Timezone is an IANA name. Empty means UTC.
	Timezone string `json:"timezone,omitempty"`
	// ExactMinute keeps a round minute, which is otherwise moved to one at which GitHub is less busy.
	ExactMinute bool `json:"exact_minute,omitempty"`
	// Profile is the label of the runners to run on.
	Profile string `json:"profile"`
	Steps   []Step `json:"steps"`
	// TimeoutMinutes ends a run. Zero means 30.
	TimeoutMinutes int `json:"timeout_minutes,omitempty"`
	// OIDC signs in to a cloud before the steps. Nil means none.
	OIDC *OIDC `json:"oidc,omitempty"`

	// Owner, Expires, RiskTier, Tags, CostBudget and CatchUp become the file's
	// comments. They are read as people type them, such as "2027-03-31" and "30 min/run".
	Owner      string   `json:"owner,omitempty"`
	Expires    string   `json:"expires,omitempty"`
	RiskTier   string   `json:"risk_tier,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	CostBudget string   `json:"cost_budget,omitempty"`
	CatchUp    bool     `json:"catch_up,omitempty"`

	// Reason is shown in the pull request.
	Reason string `json:"reason,omitempty"`
	// DryRun returns the diff and writes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// A Step has exactly one of Run, Uses and Playbook.
type Step struct {
	Name string `json:"name,omitempty"`
	// Run is a shell script. "${{" in it stays text.
	Run string `json:"run,omitempty"`
	// Uses is an action, as "OWNER/NAME@REF".
	Uses string `json:"uses,omitempty"`
	// Playbook is one that the repository's policy registers.
	Playbook string `json:"playbook,omitempty"`
	// With has the inputs of the action or playbook.
	With map[string]string `json:"with,omitempty"`
}

// OIDC is a sign-in to a cloud with no stored key. Each cloud has its own fields.
type OIDC struct {
	// Cloud is "aws", "gcp" or "azure".
	Cloud string `json:"cloud"`
	// Role and Region are for AWS.
	Role   string `json:"role,omitempty"`
	Region string `json:"region,omitempty"`
	// Provider, a workload identity provider's full name, and the optional ServiceAccount are for GCP.
	Provider       string `json:"provider,omitempty"`
	ServiceAccount string `json:"service_account,omitempty"`
	// ClientID, TenantID and SubscriptionID are for Azure.
	ClientID       string `json:"client_id,omitempty"`
	TenantID       string `json:"tenant_id,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

// Create proposes a new workflow. It never replaces one.
func (c *Client) Create(ctx context.Context, req CreateRequest) (Proposal, error) {
	panic("pending")
}
