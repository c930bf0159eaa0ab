package schedules

import (
	"context"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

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
	// KeepComparisons changes a cron's line alone. Otherwise, where github.event.schedule is compared with
	// the old cron, that changes too, so that no job is switched off. The findings tell of either.
	KeepComparisons bool `json:"keep_comparisons,omitempty"`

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

// Edit proposes a change to a workflow, and touches no byte of its file that it need not.
func (c *Client) Edit(ctx context.Context, req EditRequest) (Proposal, error) {
	edit, err := req.change()
	if err != nil {
		return Proposal{}, err
	}
	s, rules, err := c.readGoverned(ctx, req.Repository)
	if err != nil {
		return Proposal{}, err
	}
	f, err := s.find(req.Workflow)
	switch {
	case err != nil:
		return Proposal{}, err
	case f.err != nil:
		return Proposal{}, invalidf("%s cannot be read: %v", s.title(f), f.err)
	case !f.scheduled():
		return Proposal{}, errUnscheduled(s, f)
	}
	data, err := workflow.Edit(f.data, edit)
	if err != nil {
		return Proposal{}, invalidf("edit %s: %v", s.title(f), err)
	}
	ch := change{verb: verbChange, file: f.name, sha: f.sha, before: f.data, after: data, reason: req.Reason}
	ch.remarkOnComparisons(f.parsed)
	return c.propose(ctx, s, rules, ch, req.DryRun)
}

func (r EditRequest) change() (workflow.Change, error) {
	edit := workflow.Change{
		Entry: r.Entry, Cron: r.Cron, Timezone: r.Timezone, Add: r.AddEntry, Remove: r.RemoveEntry, KeepComparisons: r.KeepComparisons,
		Metadata: typedMetadata{r.Owner, r.Expires, r.RiskTier, r.CostBudget, r.Tags, r.CatchUp}.values(),
	}
	const timezone = "timezone"
	keys := append(workflow.MetadataKeys(), timezone)
	for _, key := range r.Unset {
		key = strings.ReplaceAll(key, "_", "-") // as the fields are spelt in JSON
		switch {
		case !slices.Contains(keys, key):
			return edit, invalidf("%.40q cannot be unset: give one of %q", key, keys)
		case edit.Metadata[key] != "" || (key == timezone && r.Timezone != ""):
			return edit, invalidf("%s is both set and unset: leave one out", key)
		case key == timezone:
			edit.RemoveTimezone = true
		default:
			edit.Metadata[key] = ""
		}
	}
	if len(edit.Metadata) == 0 && r.Cron == "" && r.Timezone == "" && !edit.RemoveTimezone && !r.RemoveEntry {
		return edit, invalidf("there is nothing to change: give a cron, a time zone or metadata")
	}
	return edit, nil
}
