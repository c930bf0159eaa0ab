package schedules

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/draft"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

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
	// Permissions are "read" or "write" by scope, beyond what checkout, sign-in and playbooks need.
	Permissions map[string]string `json:"permissions,omitempty"`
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
	// With has the inputs of an action or playbook, or a script's environment variables.
	With map[string]string `json:"with,omitempty"`
	// Secrets are further inputs or variables, each with the name of the secret that fills it.
	Secrets map[string]string `json:"secrets,omitempty"`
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
	// ClientID, TenantID and SubscriptionID are for Azure, whose sign-in needs the az command on the runner.
	ClientID       string `json:"client_id,omitempty"`
	TenantID       string `json:"tenant_id,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

// Create proposes a new workflow. It never replaces one.
func (c *Client) Create(ctx context.Context, req CreateRequest) (Proposal, error) {
	file, err := newFileName(req.Workflow)
	if err != nil {
		return Proposal{}, err
	}
	spec, err := req.spec(workflowStem(file))
	if err != nil {
		return Proposal{}, err
	}
	s, rules, err := c.readGoverned(ctx, req.Repository)
	if err != nil {
		return Proposal{}, err
	}
	data, err := draft.Workflow(spec, rules)
	if err != nil {
		return Proposal{}, invalidf("%v", err)
	}
	ch, err := addition(s, file, data, req.Reason)
	if err != nil {
		return Proposal{}, err
	}
	ch.remarkOnDraft(req)
	return c.propose(ctx, s, rules, ch, req.DryRun)
}

// newFileName returns the name of a workflow that is to be made, with its extension.
func newFileName(text string) (string, error) {
	name, err := parseWorkflow(text)
	if err != nil {
		return "", err
	}
	if stem := workflowStem(name); !validName(stem) || strings.ContainsAny(stem[:1], ".-") || strings.Contains(name, "..") || strings.HasSuffix(stem, ".") {
		return "", invalidf("%.120q is not a valid name for a new workflow: use up to 100 letters, digits, hyphens and underscores", text)
	}
	if !workflow.IsFileName(name) {
		name += ".yml"
	}
	return name, nil
}

// addition is the change that adds a file. A name that differs from an existing
// one only in case or extension is taken: neither people nor macOS can tell them apart.
func addition(s *snapshot, file string, data []byte, reason string) (change, error) {
	ch := change{verb: verbAdd, file: file, after: data, reason: reason}
	for _, f := range s.files {
		switch {
		case f.name == file && bytes.Equal(f.data, data):
			ch.before = data
			return ch, nil
		case strings.EqualFold(workflowStem(f.name), workflowStem(file)):
			return change{}, conflictf("%s already has the workflow %q: edit it, or choose another name", s.repo, f.name)
		}
	}
	return ch, nil
}

func (r CreateRequest) spec(name string) (draft.Spec, error) {
	spec := draft.Spec{
		Name: name, Title: r.Name, Cron: r.Cron, KeepMinute: r.ExactMinute, Timezone: r.Timezone,
		Profile: r.Profile, TimeoutMinutes: r.TimeoutMinutes, Permissions: r.Permissions,
	}
	for _, s := range r.Steps {
		spec.Steps = append(spec.Steps, draft.Step{Name: s.Name, Playbook: s.Playbook, Uses: s.Uses, Run: s.Run, Inputs: s.With, Secrets: s.Secrets})
	}
	var err error
	spec.Metadata, err = typedMetadata{r.Owner, r.Expires, r.RiskTier, r.CostBudget, r.Tags, r.CatchUp}.parse()
	if err == nil && r.OIDC != nil {
		err = r.OIDC.addTo(&spec)
	}
	return spec, err
}

func (o OIDC) addTo(spec *draft.Spec) error {
	used := OIDC{Cloud: o.Cloud}
	switch strings.ToLower(strings.TrimSpace(o.Cloud)) {
	case "aws":
		used.Role = o.Role
		used.Region = o.Region
		spec.AWS = &draft.AWS{Role: o.Role, Region: o.Region}
	case "gcp":
		used.Provider = o.Provider
		used.ServiceAccount = o.ServiceAccount
		spec.GCP = &draft.GCP{Provider: o.Provider, ServiceAccount: o.ServiceAccount}
	case "azure":
		used.ClientID = o.ClientID
		used.TenantID = o.TenantID
		used.SubscriptionID = o.SubscriptionID
		spec.Azure = &draft.Azure{ClientID: o.ClientID, TenantID: o.TenantID, SubscriptionID: o.SubscriptionID}
	default:
		return invalidf("%.40q is not a cloud to sign in to: give aws, gcp or azure", o.Cloud)
	}
	if o != used {
		return invalidf("the sign-in to %s has a setting for a different cloud: leave it out", o.Cloud)
	}
	return nil
}

// typedMetadata is a request's metadata, as its user typed it.
type typedMetadata struct {
	owner, expires, riskTier, costBudget string
	tags                                 []string
	catchUp                              bool
}

// values returns those that were given, by key.
func (t typedMetadata) values() map[string]string {
	values := map[string]string{
		workflow.KeyOwner: t.owner, workflow.KeyExpires: t.expires, workflow.KeyRiskTier: t.riskTier,
		workflow.KeyCostBudget: t.costBudget, workflow.KeyTags: strings.Join(t.tags, ", "),
	}
	if t.catchUp {
		values[workflow.KeyCatchUp] = "true"
	}
	maps.DeleteFunc(values, func(_, value string) bool { return strings.TrimSpace(value) == "" })
	return values
}

func (t typedMetadata) parse() (workflow.Metadata, error) {
	var meta workflow.Metadata
	values := t.values()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := meta.Set(key, values[key]); err != nil {
			return meta, invalidf("%v", err)
		}
	}
	return meta, nil
}
