package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

type logsCommand struct {
	entryFlags
	Follow bool `short:"f" help:"Keep printing until the worker has ended."`
}

func (logsCommand) Help() string {
	return `Prints the output of the worker's hooks and runner. The steps' own output is on GitHub. Lost lines are marked as a gap. It reads this host's history, so it needs no running manager.

Examples:

	pitcrew logs ID
	pitcrew logs WORKER -f`
}

func (c logsCommand) Run(in *invocation) error {
	ctx := context.Background()
	reader, err := c.history(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	worker, err := c.worker(ctx, reader)
	if err != nil {
		return err
	}
	last, err := writeOutput(ctx, in.Stdout, reader, worker)
	if err != nil {
		return err
	}
	if c.Follow {
		for line, err := range reader.Follow(ctx, worker, last) {
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintln(in.Stdout, outputLine(line)); err != nil {
				return err
			}
			last = line.Number
		}
	}
	if last == 0 {
		fmt.Fprintf(in.Stderr, "History has no output from %[1]s. `pitcrew job %[1]s` shows how far it got.\n", inert.Flat(worker))
	}
	return nil
}

// worker returns the name of the ID's worker. To follow, it waits for a waiting job to get one.
func (c logsCommand) worker(ctx context.Context, reader *history.Reader) (string, error) {
	q, err := c.query()
	if err != nil {
		return "", err
	}
	for {
		entry, err := findJob(ctx, reader, q)
		switch {
		case err != nil:
			return "", err
		case len(entry.Matches) > 0 || entry.Unconfirmed:
			return "", errors.New("that id or link may match several jobs: give the id of one job (`pitcrew job` lists them)")
		case entry.Worker != nil:
			return entry.Worker.Name, nil
		case entry.Job.State == history.JobEnded:
			return "", fmt.Errorf("job %[1]s has ended, and history has no worker or output for it: see `pitcrew job %[1]s`", inert.Flat(entry.Job.Ref()))
		case !c.Follow:
			return "", fmt.Errorf("job %s has no worker yet: add -f to wait for one, or run `pitcrew explain` to see why it is waiting", inert.Flat(entry.Job.Ref()))
		}
		time.Sleep(time.Second / 2)
	}
}

// writeOutput prints what is stored of a worker's output, and returns the number of the last line.
func writeOutput(ctx context.Context, w io.Writer, reader *history.Reader, worker string) (last int64, err error) {
	out := bufio.NewWriter(w)
	for more := true; more; {
		page, err := reader.Output(ctx, history.OutputQuery{Worker: worker, After: last})
		if err != nil {
			return last, err
		}
		for _, line := range page.Lines {
			fmt.Fprintln(out, outputLine(line))
		}
		if err := out.Flush(); err != nil {
			return last, err
		}
		last = page.Next
		more = page.More
	}
	return last, nil
}

// outputLine returns a line as plain text that keeps its tabs, or else marks a gap.
func outputLine(line history.Line) string {
	if line.Gap {
		return jobreport.MarkGap(line)
	}
	cells := strings.Split(strings.TrimSuffix(line.Text, "\r"), "\t")
	for i, cell := range cells {
		cells[i] = inert.Flat(cell)
	}
	return strings.Join(cells, "\t")
}
