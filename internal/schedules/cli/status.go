package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/target"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

type graceFlag struct {
	Grace time.Duration `placeholder:"TIME" help:"How late a run may be before it is overdue. Default: 1h."`
}

func (f graceFlag) minutes(in *invocation) (int, error) {
	if in.given("grace") && (f.Grace <= 0 || f.Grace%time.Minute != 0) {
		return 0, program.Misusef("--grace must be one or more whole minutes, such as 90m")
	}
	return int(f.Grace / time.Minute), nil
}

type statusCommand struct {
	targetArgs
	Workflow string `arg:"" optional:"" help:"Show only this workflow, with its recent runs."`
	Days     int    `placeholder:"N" help:"How many days to look back, at most 90. Default: 14."`
	graceFlag
}

func (statusCommand) Help() string {
	return `A slot is a time when a run was due. A slot with no run is dropped if a later slot has one. Otherwise it is overdue once --grace has passed. GitHub does not record a run's slot, so a very late run can be counted for the next slot.

GitHub disables the schedules of a public repository after 60 days without activity. You are warned 14 days before.

Examples:

	pitcrew-schedules status acme
	pitcrew-schedules status acme/app nightly`
}

func (c statusCommand) Run(ctx context.Context, in *invocation) error {
	if c.Workflow == "" && c.namesWorkflow() {
		c.Workflow = c.Target
		c.Target = ""
	}
	grace, err := c.minutes(in)
	if err != nil {
		return err
	}
	client, t, err := c.connect(in, c.Target)
	if err != nil {
		return err
	}
	req := schedules.StatusRequest{Target: t.String(), Workflow: cmp.Or(c.Workflow, t.Workflow), Days: c.Days, GraceMinutes: grace}
	result, err := client.Status(ctx, req)
	if err != nil {
		return err
	}
	return cmp.Or(show(in, result, func(p *page, r schedules.StatusResult) {
		if len(r.Schedules) == 0 {
			p.linef("No schedule was found in %s.", t)
			return
		}
		for _, h := range r.Schedules {
			p.health(h, req.Workflow != "")
		}
		p.gap()
		p.linef("%s", r.Note)
	}), in.problems(result.Problems))
}

// namesWorkflow reports whether the only argument is a workflow, as in "status nightly --repo acme/app".
func (c statusCommand) namesWorkflow() bool {
	if target.IsURL(c.Target) {
		return false
	}
	return workflow.IsFileName(c.Target) || (c.Repo != "" && !strings.Contains(c.Target, "/"))
}

func (p *page) health(h schedules.Health, withRuns bool) {
	s := h.Schedule
	p.gap()
	p.linef("%s %s: %s", s.Repository, s.Workflow, stateWords(s.State))
	var facts [][]string
	for _, cron := range s.Crons {
		facts = append(facts, []string{"when", when(cron)})
	}
	if !s.NextRun.IsZero() {
		facts = append(facts, []string{"next run", moment(s.NextRun)})
	}
	if r := s.LastRun; r != nil {
		facts = append(facts, []string{"last run", moment(r.Created) + ", " + outcome(*r)})
	}
	if n := h.Slots; n != nil {
		facts = append(facts, []string{"slots", fmt.Sprintf("%d due since %s: %d ran, %d dropped, %d overdue", n.Due, moment(n.Since), n.Ran, n.Dropped, n.Overdue)})
		if d := n.Delay; d != nil {
			seconds := func(n int) string { return span(time.Duration(n) * time.Second) }
			facts = append(facts, []string{"delay", fmt.Sprintf("p50 %s, p90 %s, longest %s", seconds(d.P50Seconds), seconds(d.P90Seconds), seconds(d.MaxSeconds))})
		}
	}
	for _, c := range h.Concerns {
		facts = append(facts, []string{"warning", concernWords(c)})
	}
	p.table("  ", facts)
	if withRuns && len(h.Runs) > 0 {
		p.gap()
		p.table("  ", runRows(h.Runs))
	}
}

func concernWords(c schedules.Concern) string {
	kind := strings.ReplaceAll(string(c.Kind), "_", " ")
	if c.Unknown {
		kind += " (unknown)"
	}
	return kind + ": " + c.Message
}

func runRows(runs []schedules.Run) [][]string {
	between := func(from, to time.Time) string {
		if from.IsZero() || to.IsZero() {
			return "-"
		}
		return span(to.Sub(from))
	}
	rows := [][]string{{"RUN", "CREATED", "LATE BY", "TOOK", "RESULT"}}
	for _, r := range runs {
		rows = append(rows, []string{fmt.Sprint(r.ID), moment(r.Created), between(r.Slot, r.Created), between(r.Started, r.Finished), outcome(r)})
	}
	return rows
}
