package cli

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/pitcrew/pitcrew/github/schedules"
)

type proposalFlags struct {
	Reason string `placeholder:"TEXT" help:"A reason to put in the pull request."`
	DryRun bool   `help:"Only print the diff."`
}

type metadataFlags struct {
	Owner      string   `placeholder:"WHO" help:"Who is responsible for it, such as @acme/data."`
	Expires    string   `placeholder:"DATE" help:"Its last day in UTC, such as 2027-03-31, or 'never'."`
	RiskTier   string   `placeholder:"TIER" choices:"low,medium,high" help:"'low', 'medium' or 'high'."`
	Tag        []string `placeholder:"TAG" help:"A tag. May be repeated."`
	CostBudget string   `placeholder:"BUDGET" help:"A budget, such as '30 min/run' or '20 USD/month'."`
	CatchUp    bool     `help:"Let 'sweep --catch-up' start a run that GitHub missed."`
}

type editCommand struct {
	workflowArgs
	Cron            string   `placeholder:"CRON" help:"The new cron."`
	Timezone        string   `placeholder:"ZONE" help:"The new time zone."`
	Entry           int      `placeholder:"N" help:"Which of several crons to change, counting from 1."`
	AddEntry        bool     `help:"Add --cron as another cron."`
	RemoveEntry     bool     `help:"Remove the cron that --entry picks."`
	KeepComparisons bool     `help:"Do not update comparisons with 'github.event.schedule'."`
	Unset           []string `placeholder:"KEY" help:"Remove 'timezone', 'owner', 'expires', 'risk-tier', 'tags', 'cost-budget' or 'catch-up'."`
	proposalFlags

	Metadata metadataFlags `embed:"" group:"Metadata"`
}

func (editCommand) Help() string {
	return `It changes as little of the file as it can. If a job compares github.event.schedule with the old cron, the comparison changes too, because the job would otherwise never run again. If it cannot be sure of a comparison, it refuses.

When a changed cron is merged, GitHub makes its committer the schedule's actor, and may enable a disabled workflow.

Examples:

	pitcrew-schedules edit nightly -R acme/app --cron '20 4 * * *' --expires 2027-06-30`
}

func (c editCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	m := c.Metadata
	result, err := client.Edit(ctx, schedules.EditRequest{
		Repository: t.String(), Workflow: t.Workflow, Entry: c.Entry, Cron: c.Cron, Timezone: c.Timezone, AddEntry: c.AddEntry, RemoveEntry: c.RemoveEntry,
		Owner: m.Owner, Expires: m.Expires, RiskTier: m.RiskTier, Tags: m.Tag, CostBudget: m.CostBudget, CatchUp: m.CatchUp, Unset: c.Unset,
		KeepComparisons: c.KeepComparisons, Reason: c.Reason, DryRun: c.DryRun,
	})
	return cmp.Or(in.showProposal(result, c.DryRun), err)
}

type deleteCommand struct {
	workflowArgs
	proposalFlags
}

func (c deleteCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	result, err := client.Delete(ctx, schedules.DeleteRequest{Repository: t.String(), Workflow: t.Workflow, Reason: c.Reason, DryRun: c.DryRun})
	return cmp.Or(in.showProposal(result, c.DryRun), err)
}

// showProposal shows what came of a proposal, if anything did. A dry run's standard output is its diff alone.
func (in *invocation) showProposal(r schedules.Proposal, dryRun bool) error {
	if r.Outcome == "" {
		return nil
	} else if in.JSON {
		return writeJSON(in.out, r)
	}
	var result, notes page
	summary := &result
	if dryRun {
		result.WriteString(r.Diff)
		summary = &notes
	}
	switch r.Outcome {
	case schedules.OutcomeOpened:
		summary.linef("Opened pull request #%d for %s.  %s", r.PullRequest, r.Workflow, r.URL)
	case schedules.OutcomeAlreadyOpen:
		summary.linef("Pull request #%d already has this change.  %s", r.PullRequest, r.URL)
	case schedules.OutcomeUnchanged:
		summary.linef("Nothing to change: %s of %s already has these settings.", r.Workflow, r.Repository)
	case schedules.OutcomeDryRun:
		summary.linef("No pull request was opened.")
	}
	for _, finding := range r.Findings {
		notes.finding(finding)
	}
	if len(r.Reviewers) > 0 {
		notes.linef("The policy asks for a review by %s.", strings.Join(r.Reviewers, ", "))
	}
	_, err := io.WriteString(in.out, result.String())
	_, notesErr := io.WriteString(in.errOut, notes.String())
	return cmp.Or(err, notesErr)
}
