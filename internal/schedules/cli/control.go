package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/target"
)

type pauseCommand struct{ workflowArgs }

func (pauseCommand) Help() string {
	return `This disables the whole workflow, with all of its triggers.

Examples:

	pitcrew-schedules pause nightly -R acme/app`
}

func (c pauseCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	result, err := client.Pause(ctx, schedules.PauseRequest{Repository: t.String(), Workflow: t.Workflow})
	if err != nil {
		return err
	}
	return show(in, result, (*page).state)
}

type resumeCommand struct{ workflowArgs }

func (c resumeCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	result, err := client.Resume(ctx, schedules.ResumeRequest{Repository: t.String(), Workflow: t.Workflow})
	if err != nil {
		return err
	}
	return show(in, schedules.PauseResult(result), (*page).state)
}

func (p *page) state(r schedules.PauseResult) {
	if !r.Changed {
		p.linef("%s %s was already %s.", r.Repository, r.Workflow, stateWords(r.State))
		return
	}
	p.linef("%s %s is now %s.", r.Repository, r.Workflow, stateWords(r.State))
	if len(r.Triggers) > 0 {
		p.linef("This also applies to its other triggers: %s.", strings.Join(r.Triggers, ", "))
	}
}

type fireCommand struct {
	workflowArgs
	Input map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"An input for workflow_dispatch. May be repeated."`
	Wait  bool              `help:"Wait for the run, and fail unless it succeeds."`
}

func (c fireCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	result, err := client.Fire(ctx, schedules.FireRequest{Repository: t.String(), Workflow: t.Workflow, Inputs: c.Input, Wait: c.Wait})
	if result.Workflow == "" {
		return err
	}
	if c.Wait && err == nil && result.Run.Conclusion != "success" {
		err = program.Exit(program.ExitFailure)
	}
	return cmp.Or(show(in, result, func(p *page, r schedules.FireResult) {
		p.linef("Fired %s %s on %s.", r.Repository, r.Workflow, r.Branch)
		if r.Run != nil {
			p.linef("Run %d: %s  %s", r.Run.ID, outcome(*r.Run), r.Run.URL)
		}
	}), err)
}

// runArgs name one run.
type runArgs struct {
	ID string `arg:"" name:"run" help:"The run's id or URL."`
	placeFlags
}

// open returns a client, and a target whose Run is set.
func (a runArgs) open(in *invocation) (*schedules.Client, target.Target, error) {
	if id, err := strconv.ParseInt(strings.TrimSpace(a.ID), 10, 64); err == nil {
		client, t, err := a.connect(in, "")
		t.Run = id
		return client, t, err
	}
	if t, _ := target.Parse(a.ID); t.Run == 0 {
		return nil, t, program.Misusef("the argument is not a run: give its id, which `status OWNER/NAME WORKFLOW` shows, or its URL")
	}
	return a.connect(in, a.ID)
}

type cancelRunCommand struct{ runArgs }

func (c cancelRunCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	result, err := client.CancelRun(ctx, schedules.CancelRunRequest{Repository: t.String(), RunID: t.Run})
	if err != nil {
		return err
	}
	return show(in, result, func(p *page, r schedules.CancelRunResult) {
		said := "is being cancelled"
		if !r.Changed {
			said = fmt.Sprintf("had already finished (%s)", outcome(r.Run))
		}
		p.linef("Run %d of %s %s.  %s", r.Run.ID, r.Repository, said, r.Run.URL)
	})
}

type rerunCommand struct {
	runArgs
	FailedOnly bool `help:"Skip the jobs that succeeded."`
}

func (c rerunCommand) Run(ctx context.Context, in *invocation) error {
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	result, err := client.Rerun(ctx, schedules.RerunRequest{Repository: t.String(), RunID: t.Run, FailedOnly: c.FailedOnly})
	if err != nil {
		return err
	}
	return show(in, result, func(p *page, r schedules.RerunResult) {
		p.linef("Started attempt %d of run %d of %s.  %s", r.Run.Attempt, r.Run.ID, r.Repository, r.Run.URL)
	})
}
