package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// targetArgs name a repository, or an account for all of its repositories.
type targetArgs struct {
	Target string `arg:"" optional:"" help:"OWNER/NAME, an organization or user, or a URL. Default: --repo."`
	placeFlags
}

type listCommand struct {
	targetArgs
	Owner    string   `placeholder:"WHO" help:"Only schedules with this owner."`
	Tag      []string `placeholder:"TAG" help:"Only those with this tag. May be repeated."`
	State    string   `placeholder:"STATE" choices:"active,paused,disabled,disabled_inactivity,disabled_fork,archived,unknown" help:"Only those that are 'active', 'paused' or 'disabled'."`
	RiskTier string   `placeholder:"TIER" choices:"low,medium,high" help:"Only those of 'low', 'medium' or 'high' risk."`
	Expired  bool     `help:"Only those that have expired."`
}

func (c listCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.connect(in, c.Target)
	if err != nil {
		return err
	}
	result, err := client.List(ctx, schedules.ListRequest{
		Target: t.String(), Owner: c.Owner, Tags: c.Tag, State: schedules.State(c.State), RiskTier: c.RiskTier, Expired: c.Expired,
	})
	if err != nil {
		return err
	}
	return cmp.Or(show(in, result, func(p *page, r schedules.ListResult) {
		switch {
		case len(r.Schedules) > 0:
			p.table("", listRows(r.Schedules, t.Name == ""))
		case c.Owner+c.State+c.RiskTier != "" || len(c.Tag) > 0 || c.Expired:
			p.linef("No schedule of %s matches.", t)
		default:
			p.linef("No schedule was found in %s.", t)
		}
	}), in.problems(result.Problems))
}

// listRows gives each cron a row, the first of which has the schedule's other facts.
func listRows(all []schedules.Schedule, manyRepositories bool) [][]string {
	rows := [][]string{{"WORKFLOW", "STATE", "NEXT RUN", "LAST RUN", "OWNER", "EXPIRES", "WHEN"}}
	for _, s := range all {
		name := s.Workflow
		last := "-"
		if manyRepositories {
			name = s.Repository + " " + name
		}
		if s.LastRun != nil {
			last = outcome(*s.LastRun)
		}
		row := []string{name, stateWords(s.State), moment(s.NextRun), last, cmp.Or(s.Owner, "-"), expiry(s)}
		if len(s.Crons) == 0 {
			rows = append(rows, append(row, "unknown: no cron can be read"))
		}
		for _, cron := range s.Crons {
			rows = append(rows, append(row, when(cron)))
			row = make([]string, len(row))
		}
	}
	return rows
}

func when(c schedules.Cron) string { return c.Words + " (" + cmp.Or(c.Timezone, "UTC") + ")" }

// expiry writes the end of a day as that day, as the file does.
func expiry(s schedules.Schedule) string {
	text := moment(s.ExpiresAt)
	if at := s.ExpiresAt.UTC(); !at.IsZero() && at.Equal(at.Truncate(24*time.Hour)) {
		text = at.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	if s.Expired {
		text += " (expired)"
	}
	return text
}

func stateWords(s schedules.State) string {
	return cmp.Or(map[schedules.State]string{
		schedules.StatePaused: "paused", schedules.StateInactive: "disabled (inactivity)", schedules.StateFork: "disabled (fork)",
	}[s], string(s))
}

func outcome(r schedules.Run) string {
	return strings.ReplaceAll(cmp.Or(r.Conclusion, r.Status, "unknown"), "_", " ")
}

// problems prints what could not be read. A fault in a file is part of the
// answer, but what GitHub would not hand over makes the answer incomplete, and fails the command.
func (in *invocation) problems(all []schedules.Problem) (err error) {
	for _, problem := range all {
		if problem.Line == 0 {
			err = program.Exit(program.ExitFailure)
		}
		if !in.JSON {
			fmt.Fprintln(in.errOut, inert.Flat(position(strings.TrimSpace(problem.Repository+" "+problem.Workflow), problem.Line)+": "+problem.Message))
		}
	}
	return err
}

func position(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprint(file, ":", line)
}
