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
	Apply          bool   `help:"Make the changes. Without it they are only listed."`
	DeleteExpired  bool   `help:"Propose to delete expired schedules, which are otherwise disabled."`
	CatchUp        bool   `help:"Fire a missed run, once, of the workflows that have '# catch-up: true'."`
	PricePerMinute string `placeholder:"PRICE" help:"What a job's minute costs, such as '0.008 USD', for budgets in money."`
	graceFlag

	Sweeper sweeperFlags `embed:"" group:"Sweeping on a schedule"`
}

type sweeperFlags struct {
	Install bool   `help:"Propose a workflow that sweeps the repository. Without --apply, print its diff."`
	Profile string `placeholder:"LABEL" help:"The profile whose runners take its job."`
	Owner   string `placeholder:"WHO" help:"Who answers for it."`
	Expires string `placeholder:"DATE" help:"Its last day. Default: never."`
	Cron    string `placeholder:"CRON" help:"When it runs. Default: once a day."`
	Version string `placeholder:"TAG" help:"The version of pitcrew-schedules that it installs. Default: the latest."`
}

func (c sweepCommand) Run(ctx context.Context, in *invocation) error {
	grace, err := c.minutes(in)
	switch {
	case err != nil:
		return err
	case c.Sweeper.Install && (c.DeleteExpired || grace != 0):
		return program.Misusef("--install takes neither --delete-expired nor --grace: add them to the workflow in its pull request")
	case c.Sweeper.Install && (c.Sweeper.Profile == "" || c.Sweeper.Owner == ""):
		return program.Misusef("--install needs --profile, the label of the runners that sweep, and --owner, who answers for it")
	case !c.Sweeper.Install && c.Sweeper != sweeperFlags{}:
		return program.Misusef("--profile, --owner, --expires, --cron and --version describe the workflow of --install, and do not narrow a sweep")
	}
	client, t, err := c.connect(in, c.Target)
	if err != nil {
		return err
	}
	if t.Narrow() {
		return program.Misusef("a sweep covers a whole repository, and the URL is of one workflow or run: write %s", t)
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
