// Package jobreport gathers what history knows of a job, for an id or a link.
package jobreport

import (
	"context"
	"errors"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A Report is all that pitcrew job shows, and its JSON form.
type Report struct {
	// Entry is empty if there are Matches, and none of them needs a closer look.
	history.Entry
	history.StepList
	// FailedStep is the step that is to blame for the job's end, if one is known.
	FailedStep *history.Step    `json:"failed_step,omitempty"`
	Samples    []history.Sample `json:"samples,omitempty"`
	// Mirror is what the job has had of the mirror. It is zero if it made no use of it.
	Mirror lifecycle.MirrorUse `json:"mirror,omitzero"`
	// LastLines is the end of the worker's output, without the trace's routine lines.
	LastLines []string `json:"last_lines,omitempty"`
	// Matches lists the jobs that an id or link stands for, oldest first, if there are several.
	Matches []Match `json:"matches,omitempty"`
	// Unconfirmed reports that a link was to one job, and that history cannot tell whether it is one of these.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Host names the host that has Entry. It is empty unless peers were searched.
	Host string `json:"host,omitempty"`
}

// A Match is one of several jobs.
type Match struct {
	Job        history.Job   `json:"job"`
	FailedStep *history.Step `json:"failed_step,omitempty"`
	// Host is as in [Report].
	Host string `json:"host,omitempty"`
}

// Find reports on what a query stands for. Of several jobs, it gives the details of the one
// that [FirstFailure] picks. It fails with history.ErrNotFound if there is none.
func Find(ctx context.Context, reader *history.Reader, q history.Query) (Report, error) {
	entry, err := reader.Find(ctx, q.Ref)
	if err == nil {
		return read(ctx, reader, entry)
	}
	if !errors.Is(err, history.ErrNotFound) {
		return Report{}, err
	}
	jobs, err := reader.Search(ctx, q)
	if err != nil {
		return Report{}, err
	}
	if len(jobs) == 0 {
		return Report{}, fmt.Errorf("%q: %w", q, history.ErrNotFound)
	}
	report, err := readSome(ctx, reader, jobs)
	report.Unconfirmed = q.Ref == "" && q.CheckRunID != 0 && q.CheckRunID != jobs[0].CheckRunID
	return report, err
}

// readSome reports on one job or more.
func readSome(ctx context.Context, reader *history.Reader, jobs []history.Job) (Report, error) {
	if len(jobs) == 1 {
		return readJob(ctx, reader, jobs[0])
	}
	var report Report
	first := FirstFailure(jobs)
	if first >= 0 {
		var err error
		report, err = readJob(ctx, reader, jobs[first])
		if err != nil {
			return Report{}, err
		}
	}
	for i, j := range jobs {
		match := Match{Job: j}
		switch {
		case i == first:
			match.FailedStep = report.FailedStep
		case wentWrong(j) && j.Runner != "":
			steps, err := reader.Steps(ctx, j.Runner)
			if err != nil && !errors.Is(err, history.ErrNotFound) {
				return Report{}, err
			}
			match.FailedStep = steps.FailedStep(j)
		}
		report.Matches = append(report.Matches, match)
	}
	return report, nil
}

func readJob(ctx context.Context, reader *history.Reader, j history.Job) (Report, error) {
	// The worker's name comes first, as two scopes' jobs can have the same id.
	entry, err := reader.Find(ctx, j.Runner)
	if err != nil && !errors.Is(err, history.ErrNotFound) {
		return Report{}, err
	}
	return read(ctx, reader, history.Entry{Job: &j, Worker: entry.Worker})
}

func read(ctx context.Context, reader *history.Reader, entry history.Entry) (r Report, err error) {
	r.Entry = entry
	if r.Worker == nil {
		return r, nil
	}
	r.StepList, err = reader.Steps(ctx, r.Worker.Name)
	if err != nil {
		return r, err
	}
	if r.Job != nil {
		r.FailedStep = r.StepList.FailedStep(*r.Job)
	}
	r.Samples, err = reader.Samples(ctx, r.Worker.Name)
	if err != nil {
		return r, err
	}
	r.Mirror, err = reader.MirrorUse(ctx, r.Worker.Name)
	if err != nil {
		return r, err
	}
	page, err := reader.Output(ctx, history.OutputQuery{Worker: r.Worker.Name, Tail: true, Limit: runnerlog.TailWindow})
	r.LastLines = lastMessages(page.Lines)
	return r, err
}

// lastMessages returns the end of some output as a person needs it, without the trace's routine lines and stacks.
func lastMessages(lines []history.Line) []string {
	var tail runnerlog.Tail
	for _, line := range lines {
		if line.Gap {
			line.Text = MarkGap(line)
		}
		tail.Add(line.Text)
	}
	return tail.Lines()
}

// MarkGap returns the text that stands for a gap in a worker's output.
func MarkGap(gap history.Line) string {
	if gap.Missing > 0 {
		return fmt.Sprintf("[gap: %s missing]", plural.Of(gap.Missing, "line"))
	}
	return "[gap: an unknown number of lines missing]"
}
