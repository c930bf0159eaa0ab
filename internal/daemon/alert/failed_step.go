package alert

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// outputDelay is how long a worker's output may take to reach history, which GitHub's news of a failure can outrun.
const outputDelay = 2 * time.Second

// A failure is a job that GitHub reported as failed at a time.
type failure struct {
	job github.Job
	at  time.Time
}

// awaitOutput returns once history should have the output of a notice's failed jobs, or ctx has ended.
func awaitOutput(ctx context.Context, n notice) {
	for _, f := range n.failures {
		timing.Sleep(ctx, min(outputDelay, time.Until(f.at.Add(outputDelay))))
	}
}

// withFailedSteps adds to each failed job's line the step that failed and the link to GitHub, as far as history knows them.
func withFailedSteps(ctx context.Context, reader *history.Reader, n notice) notice {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	n.details = slices.Clone(n.details)
	for i, f := range n.failures {
		// An alert is worth sending without these, so errors only leave them out.
		steps, _ := reader.Steps(ctx, f.job.Runner)
		if step := steps.FailedStep(history.Job{Job: f.job, State: history.JobEnded}); step != nil {
			step.Name = clip(step.Name, nameLimit)
			n.details[i] += ": " + jobreport.Blame(*step)
		}
		entry, _ := reader.Find(ctx, f.job.Runner)
		if entry.Job == nil {
			continue
		}
		link := cmp.Or(entry.Job.JobURL, entry.Job.URL)
		if linked := n.details[i] + " " + link; link != "" && utf8.RuneCountInString(linked) <= lineLimit {
			n.details[i] = linked
		}
	}
	return n
}
