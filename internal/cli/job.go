package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// entryFlags are taken by the commands about one job or worker.
type entryFlags struct {
	managerFlags
	ID string `arg:"" help:"A job's id, or its worker's name."`
}

func findEntry(ctx context.Context, reader *history.Reader, ref string) (history.Entry, error) {
	entry, err := reader.Find(ctx, strings.TrimSpace(ref))
	if errors.Is(err, history.ErrNotFound) {
		err = fmt.Errorf("no job or worker in history is called %.100q: `pitcrew jobs` lists the ids, and history.max_age and max_size say how long they are kept", ref)
	}
	return entry, err
}

type jobCommand struct {
	entryFlags
	JSON bool `help:"Print the job, its worker, its samples and its use of the mirror, as JSON."`
}

func (jobCommand) Help() string {
	return `A ? means unknown. It reads history, so it works without a running manager.

Examples:

	pitcrew job ID
	pitcrew job WORKER --json`
}

func (c jobCommand) Run(in *invocation) error {
	reader, err := c.history(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	d, err := readJobReport(context.Background(), reader, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(in.Stdout, d)
	}
	_, err = io.WriteString(in.Stdout, d.text())
	return err
}

func readJobReport(ctx context.Context, reader *history.Reader, ref string) (d jobReport, err error) {
	d.Entry, err = findEntry(ctx, reader, ref)
	if err != nil || d.Worker == nil {
		return d, err
	}
	d.Samples, err = reader.Samples(ctx, d.Worker.Name)
	if err != nil {
		return d, err
	}
	d.Mirror, err = reader.MirrorUse(ctx, d.Worker.Name)
	if err != nil {
		return d, err
	}
	page, err := reader.Output(ctx, history.OutputQuery{Worker: d.Worker.Name, Tail: true, Limit: runnerlog.TailWindow})
	d.lastLines = lastMessages(page.Lines)
	return d, err
}

// lastMessages returns the end of some output as a person needs it, without the trace's routine lines and stacks.
func lastMessages(lines []history.Line) []string {
	var tail runnerlog.Tail
	for _, line := range lines {
		if line.Gap {
			line.Text = outputLine(line)
		}
		tail.Add(line.Text)
	}
	return tail.Lines()
}
