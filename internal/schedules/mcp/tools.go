package mcp

import (
	"cmp"

	"github.com/pitcrew/pitcrew/github/schedules"
)

func tools(c *schedules.Client, g gate) []tool {
	list := survey[schedules.ListRequest, schedules.ListResult]{
		do: c.List, target: func(r *schedules.ListRequest) *string { return &r.Target },
		problems: func(r *schedules.ListResult) *[]schedules.Problem { return &r.Problems },
		add: func(whole *schedules.ListResult, part schedules.ListResult) {
			whole.Schedules = joined(whole.Schedules, part.Schedules)
		},
	}
	status := survey[schedules.StatusRequest, schedules.StatusResult]{
		do: c.Status, target: func(r *schedules.StatusRequest) *string { return &r.Target },
		problems: func(r *schedules.StatusResult) *[]schedules.Problem { return &r.Problems },
		add: func(whole *schedules.StatusResult, part schedules.StatusResult) {
			whole.Schedules = joined(whole.Schedules, part.Schedules)
			whole.Note = cmp.Or(whole.Note, part.Note)
		},
	}
	sweep := survey[schedules.SweepRequest, schedules.SweepResult]{
		do: c.Sweep, target: func(r *schedules.SweepRequest) *string { return &r.Target },
		problems: func(r *schedules.SweepResult) *[]schedules.Problem { return &r.Problems },
		add: func(whole *schedules.SweepResult, part schedules.SweepResult) {
			whole.Reports = joined(whole.Reports, part.Reports)
			whole.Checked += part.Checked
			whole.Applied = whole.Applied || part.Applied
		},
	}
	return []tool{
		newTool("list", effect{readOnly: true},
			"List the scheduled workflows of a repository or an account: when each runs, its state, owner, expiry and last result.",
			list.behind(g)),
		newTool("status", effect{readOnly: true},
			"Report how schedules have been running: recent runs and their ids, delays, dropped and overdue runs, and whether GitHub has disabled them or soon will.",
			status.behind(g)),
		newTool("lint", effect{readOnly: true, offline: true},
			"Check the text of a workflow file, optionally against a policy's text. It reads no file and calls no server.",
			lint),
		newTool("pause", effect{destructive: true, idempotent: true},
			"Disable a scheduled workflow at once, with all of its triggers, until it is resumed.",
			inRepository(g, c.Pause, func(r *schedules.PauseRequest) *string { return &r.Repository })),
		newTool("resume", effect{idempotent: true},
			"Enable a scheduled workflow at once, whatever disabled it.",
			inRepository(g, c.Resume, func(r *schedules.ResumeRequest) *string { return &r.Repository })),
		newTool("fire", effect{destructive: true},
			"Run a scheduled workflow now, on the default branch. Every call starts another run, also one whose wait timed out.",
			inRepository(g, c.Fire, func(r *schedules.FireRequest) *string { return &r.Repository })),
		newTool("cancel_run", effect{destructive: true, idempotent: true},
			"Cancel a run of a scheduled workflow. One that has finished is left as it is.",
			inRepository(g, c.CancelRun, func(r *schedules.CancelRunRequest) *string { return &r.Repository })),
		newTool("rerun", effect{destructive: true},
			"Start a finished run of a scheduled workflow again, on the commit that it had.",
			inRepository(g, c.Rerun, func(r *schedules.RerunRequest) *string { return &r.Repository })),
		newTool("create", effect{idempotent: true},
			"Open a pull request that adds a scheduled workflow, if the repository's policy allows it. A repeat opens no second one.",
			inRepository(g, c.Create, func(r *schedules.CreateRequest) *string { return &r.Repository })),
		newTool("edit", effect{destructive: true, idempotent: true},
			"Open a pull request that changes a workflow's cron, zone or metadata. What is left out stays as it is.",
			inRepository(g, c.Edit, func(r *schedules.EditRequest) *string { return &r.Repository })),
		newTool("delete", effect{destructive: true, idempotent: true},
			"Open a pull request that deletes a scheduled workflow's file. It runs until that is merged: pause it to stop it now.",
			inRepository(g, c.Delete, func(r *schedules.DeleteRequest) *string { return &r.Repository })),
		newTool("sweep", effect{destructive: true, idempotent: true},
			"Disable expired schedules, and keep one issue for each that fails, is overdue or is over its budget. Without apply it only lists what it would do.",
			sweep.behind(g)),
		newTool("install_sweeper", effect{idempotent: true},
			"Open a pull request that adds a workflow which sweeps its repository on a schedule.",
			inRepository(g, c.InstallSweeper, func(r *schedules.InstallSweeperRequest) *string { return &r.Repository })),
	}
}
