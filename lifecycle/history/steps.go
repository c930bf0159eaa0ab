package history

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

// A Step is one step of a job, as the runner's trace tells of it. The job chooses its name, and can forge the rest.
type Step struct {
	// Number counts the job's steps from 1, with the runner's own, such as "Set up job".
	Number int `json:"number"`
	// Name is cut short after 200 bytes.
	Name string `json:"name"`
	// Result is "succeeded", "failed", "canceled" or "skipped". It is empty unless the step was seen to end.
	Result string `json:"result,omitempty"`
	// TimedOut reports that it reached its timeout-minutes.
	TimedOut bool `json:"timed_out,omitempty"`
	// ContinuedOnError reports that it failed without failing the job, as it has continue-on-error.
	ContinuedOnError bool      `json:"continued_on_error,omitempty"`
	Started          time.Time `json:"started"`
	Ended            time.Time `json:"ended,omitzero"`
	// FirstLine and LastLine are the numbers of the lines of output that tell of its start and its end.
	FirstLine int64 `json:"first_line"`
	LastLine  int64 `json:"last_line,omitempty"`
}

// StepList is a job's steps. It is empty if the runner prints no trace.
type StepList struct {
	// Steps are those that have started, in that order.
	Steps []Step `json:"steps,omitempty"`
	// Incomplete reports that some may be missing: the output has a gap, or tells of more than 1,000 steps.
	Incomplete bool `json:"steps_incomplete,omitempty"`
}

// Steps reads a job's steps from its worker's output. It fails with ErrNotFound if there is no such worker.
func (r *Reader) Steps(ctx context.Context, worker string) (StepList, error) {
	const pageLines, pageBytes = 10_000, 1 << 20
	var found runnerlog.StepReader
	for page := (OutputPage{More: true}); page.More; {
		var err error
		page, err = r.Output(ctx, OutputQuery{Worker: worker, After: page.Next, Limit: pageLines, MaxBytes: pageBytes})
		if err != nil {
			return StepList{}, err
		}
		for _, line := range page.Lines {
			if line.Gap {
				found.Gap()
			} else {
				found.Add(line.Number, line.Time, line.Text)
			}
		}
	}
	list := StepList{Incomplete: found.Incomplete}
	for _, step := range found.Steps {
		list.Steps = append(list.Steps, Step(step))
	}
	return list, nil
}

// FailedStep returns the step to blame for a job's end, or nil if there is none or it is unknown. That is the
// first one that failed the job. If none did, it is the one that was cut short, as when the worker ran out of memory.
func (l StepList) FailedStep(j Job) *Step {
	if j.Result == runnerlog.Succeeded {
		return nil
	}
	failed := l.first(func(s Step) bool { return s.Result == runnerlog.Failed && !s.ContinuedOnError })
	if failed != nil || j.State != JobEnded {
		return failed
	}
	canceled := l.first(func(s Step) bool { return s.Result == runnerlog.Canceled })
	if canceled != nil || l.Incomplete {
		return canceled
	}
	// An earlier step that has no end ran in the background.
	return l.first(func(s Step) bool { return s.Ended.IsZero() && s.Number == len(l.Steps) })
}

func (l StepList) first(matches func(Step) bool) *Step {
	if i := slices.IndexFunc(l.Steps, matches); i >= 0 {
		return &l.Steps[i]
	}
	return nil
}
