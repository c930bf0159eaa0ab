package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// entryFlags are taken by the commands about one job or worker.
type entryFlags struct {
	managerFlags
	ID string `arg:"" help:"A job's or run's id, a worker's name, or a link to a run, job or pull request."`
}

func (f entryFlags) query() (history.Query, error) {
	q, err := history.ParseQuery(f.ID)
	return q, program.Misuse(err)
}

// findJob reports on what a query stands for in this host's history.
func findJob(ctx context.Context, reader *history.Reader, q history.Query) (jobreport.Report, error) {
	report, err := jobreport.Find(ctx, reader, q)
	if errors.Is(err, history.ErrNotFound) {
		err = notInHistory(q)
	}
	return report, err
}

func notInHistory(q history.Query) error {
	const kept = "history.max_age and max_size set how long jobs are kept"
	if q.Ref != "" {
		return fmt.Errorf("no job, run or worker in history is called %.100q: `pitcrew jobs` lists the ids, and %s", q.Ref, kept)
	}
	advice := "`pitcrew jobs` lists the jobs that are here"
	if q.RunID != 0 && (q.CheckRunID != 0 || q.Attempt != 0) {
		advice = fmt.Sprintf("`pitcrew job %d` looks for any job of the run", q.RunID)
	} else if q.CheckRunID != 0 {
		advice = "Try a link to the run, which can find more jobs"
	}
	return fmt.Errorf("%.200s is not in history: it may have run on another machine, or have expired. %s", textOrUnknown(q.String()), advice)
}

type jobCommand struct {
	entryFlags
	JSON bool `help:"Print JSON."`
}

func (jobCommand) Help() string {
	return `Shows each step, and which one failed. The steps' output is on GitHub. For a run or a pull request with several jobs, it lists them and shows the first that failed. A number is tried as a job's id, then as a run's id, and then as the end of a job's link.

A job's wait has up to four parts: queued on GitHub, withheld (until there was room for a worker), preparing (until the worker was launched) and connecting (until the job started). A ? means unknown.

It reads history, so it needs no running manager. It also searches the config's peers.

Examples:

	pitcrew job https://github.com/acme/app/actions/runs/123
	pitcrew job ID
	pitcrew job WORKER --json`
}

func (c jobCommand) Run(in *invocation) error {
	q, err := c.query()
	if err != nil {
		return err
	}
	report, err := c.findOnAnyHost(in, q)
	if err != nil {
		return err
	}
	report.Kept = c.keptFilesOf(in, report.Worker)
	if c.JSON {
		return writeJSON(in.Stdout, report)
	}
	_, err = io.WriteString(in.Stdout, jobReportText(report.Report)+keptNote(report.Kept))
	return err
}

// keptFilesOf returns what this host's manager keeps of a worker, which may be nil.
func (c jobCommand) keptFilesOf(in *invocation, w *history.Worker) *backend.Kept {
	if w == nil {
		return nil
	}
	status, _ := c.status(in) // the report needs no running manager
	for _, kept := range status.Kept {
		if kept.Worker == w.Name {
			return &kept
		}
	}
	return nil
}
