package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/text/plural"
)

type sweepCommand struct {
	targetArgs
	Apply          bool   `help:"Make the changes. Without this, they are only listed."`
	DeleteExpired  bool   `help:"Open pull requests that delete expired schedules."`
	CatchUp        bool   `help:"Start a missed run of each workflow that has '# catch-up: true'."`
	PricePerMinute string `placeholder:"PRICE" help:"A minute's price, such as '0.008 USD', for budgets in money."`
	graceFlag

	Sweeper sweeperFlags `embed:"" group:"Sweeping on a schedule"`
}

type sweeperFlags struct {
	Install bool   `help:"Open a pull request that adds a sweeping workflow. Needs --apply."`
	Profile string `placeholder:"LABEL" help:"The profile that runs that workflow."`
	Owner   string `placeholder:"WHO" help:"Who is responsible for it."`
	Expires string `placeholder:"DATE" help:"Its last day. Default: never."`
	Cron    string `placeholder:"CRON" help:"When it runs. Default: once a day."`
	Version string `placeholder:"TAG" help:"The version that it runs. Default: the latest."`
}

func (sweepCommand) Help() string {
	return `An expired workflow that has other triggers is only reported, because disabling it would stop those too. A schedule gets one issue if its last run failed, or if it is overdue, over its budget or disabled for inactivity. The issue is closed when the problem is gone.

A budget counts each job's time, rounded up to a minute, in the default branch's scheduled and dispatched runs. A month is a calendar month in UTC. Above 50 runs, the cost is estimated from the newest 50.

Examples:

	pitcrew-schedules sweep acme/app --apply
	pitcrew-schedules sweep acme/app --install --profile linux --owner @acme/ops --apply`
}

func (c sweepCommand) Run(ctx context.Context, in *invocation) error {
	grace, err := c.minutes(in)
	switch {
	case err != nil:
		return err
	case c.Sweeper.Install && (c.DeleteExpired || grace != 0):
		return program.Misusef("--install takes neither --delete-expired nor --grace: add them to the workflow in its pull request")
	case c.Sweeper.Install && (c.Sweeper.Profile == "" || c.Sweeper.Owner == ""):
		return program.Misusef("--install needs --profile, the label of the runners that sweep, and --owner, the person or team responsible for it")
	case !c.Sweeper.Install && c.Sweeper != sweeperFlags{}:
		return program.Misusef("--profile, --owner, --expires, --cron and --version apply only with --install, and do not filter a sweep")
	}
	client, t, err := c.connect(in, c.Target)
	if err != nil {
		return err
	}
	if t.Narrow() {
		return program.Misusef("a sweep covers a whole repository, but the URL points to one workflow or run: write %s", t)
	}
	if s := c.Sweeper; s.Install {
		result, err := client.InstallSweeper(ctx, schedules.InstallSweeperRequest{
			Repository: t.String(), Profile: s.Profile, Owner: s.Owner, Cron: s.Cron, Version: s.Version,
			Expires: s.Expires, CatchUp: c.CatchUp, PricePerMinute: c.PricePerMinute, DryRun: !c.Apply,
		})
		return cmp.Or(in.showProposal(result, !c.Apply), err)
	}
	result, err := client.Sweep(ctx, schedules.SweepRequest{
		Target: t.String(), Apply: c.Apply, DeleteExpired: c.DeleteExpired, CatchUp: c.CatchUp, GraceMinutes: grace, PricePerMinute: c.PricePerMinute,
	})
	if err != nil {
		return err
	}
	if _, failed := countActions(result); failed > 0 {
		err = program.Exit(program.ExitFailure)
	}
	return cmp.Or(show(in, result, (*page).sweep), in.problems(result.Problems), err)
}

func countActions(r schedules.SweepResult) (all, failed int) {
	for _, report := range r.Reports {
		for _, action := range report.Actions {
			all++
			if action.Error != "" {
				failed++
			}
		}
	}
	return all, failed
}

func (p *page) sweep(r schedules.SweepResult) {
	for _, report := range r.Reports {
		p.gap()
		p.linef("%s %s", report.Repository, report.Workflow)
		for _, concern := range report.Concerns {
			p.linef("  %s", concernWords(concern))
		}
		for _, action := range report.Actions {
			p.linef("  %s", strings.TrimSpace(actionWords(action)+"  "+action.URL))
		}
	}
	p.gap()
	checked := plural.Of(r.Checked, "schedule")
	switch all, failed := countActions(r); {
	case all == 0:
		p.linef("Checked %s: nothing to change.", checked)
	case !r.Applied:
		p.linef("Checked %s, and changed nothing: add --apply to make %s.", checked, plural.Of(all, "change"))
	case failed > 0:
		p.linef("Checked %s, and made %s: %d failed.", checked, plural.Of(all-failed, "change"), failed)
	default:
		p.linef("Checked %s, and made %s.", checked, plural.Of(all, "change"))
	}
}

func actionWords(a schedules.Action) string {
	words := map[schedules.ActionKind]struct{ do, did string }{
		schedules.ActionDisable:         {"disable it, as it has expired", "disabled it, as it has expired"},
		schedules.ActionProposeDeletion: {"propose its deletion, as it has expired", "proposed its deletion, as it has expired"},
		schedules.ActionOpenIssue:       {"open an issue", "opened an issue"},
		schedules.ActionUpdateIssue:     {"update its issue", "updated its issue"},
		schedules.ActionCloseIssue:      {"close its issue", "closed its issue"},
		schedules.ActionCatchUp:         {"fire the missed run", "fired the missed run"},
	}[a.Kind]
	switch {
	case a.Error != "":
		return "could not " + words.do + ": " + a.Error
	case a.Done:
		return words.did
	}
	return "would " + words.do
}
