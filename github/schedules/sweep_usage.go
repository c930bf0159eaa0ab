package schedules

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/google/go-github/v66/github"
)

// maxMeasured bounds the runs whose jobs are read for a monthly budget. Each
// takes a request, and a job's token has 1,000 an hour.
const maxMeasured = 50

// usage is the time that jobs took, each rounded up to a minute as GitHub bills it.
type usage struct {
	minutes float64
	// estimated means that only the newest runs were measured, and the rest taken to be like them.
	estimated bool
}

// ownRuns returns the newest page of the default branch's scheduled runs and that of its
// dispatched ones, newest first, and how many there are. A zero since sets no bound.
func (c *Client) ownRuns(ctx context.Context, repo repoName, id int64, branch string, since time.Time) (runs []Run, total int, err error) {
	filter := github.ListWorkflowRunsOptions{Branch: branch, ListOptions: github.ListOptions{PerPage: maxMeasured}}
	if !since.IsZero() {
		filter.Created = ">=" + since.UTC().Format(time.RFC3339)
	}
	for _, filter.Event = range []string{eventSchedule, eventDispatch} {
		page, _, err := c.gh.Actions.ListWorkflowRunsByID(ctx, repo.owner, repo.name, id, &filter)
		if err != nil {
			return nil, 0, explain(err, "list the runs", needActionsRead)
		}
		total += page.GetTotalCount()
		for _, run := range page.WorkflowRuns {
			runs = append(runs, runOf(run))
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return b.Created.Compare(a.Created) })
	return runs, total, nil
}

// lastRunUsage measures the newest run that was completed and not skipped.
func (c *Client) lastRunUsage(ctx context.Context, repo repoName, runs []Run) (*usage, error) {
	i := slices.IndexFunc(runs, func(r Run) bool { return r.Status == completed && r.Conclusion != "skipped" })
	if i < 0 {
		return &usage{}, nil
	}
	minutes, err := c.runMinutes(ctx, repo, runs[i].ID)
	if err != nil {
		return nil, err
	}
	return &usage{minutes: minutes}, nil
}

// monthUsage measures the calendar month, in UTC.
func (c *Client) monthUsage(ctx context.Context, repo repoName, id int64, branch string, now time.Time) (*usage, error) {
	year, month, _ := now.UTC().Date()
	runs, total, err := c.ownRuns(ctx, repo, id, branch, time.Date(year, month, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		return nil, err
	}
	runs = runs[:min(len(runs), maxMeasured)]
	var used usage
	for _, run := range runs {
		minutes, err := c.runMinutes(ctx, repo, run.ID)
		if err != nil {
			return nil, err
		}
		used.minutes += minutes
	}
	if len(runs) > 0 && total > len(runs) {
		used = usage{minutes: used.minutes * float64(total) / float64(len(runs)), estimated: true}
	}
	return &used, nil
}

// runMinutes adds up the finished jobs of every attempt. The run's own times would
// count its wait for a runner, and count jobs that ran side by side as one.
func (c *Client) runMinutes(ctx context.Context, repo repoName, id int64) (float64, error) {
	jobs, err := allPages(func(page github.ListOptions) ([]*github.WorkflowJob, *github.Response, error) {
		list, res, err := c.gh.Actions.ListWorkflowJobs(ctx, repo.owner, repo.name, id, &github.ListWorkflowJobsOptions{Filter: "all", ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.Jobs, res, nil
	})
	var minutes float64
	for _, job := range jobs {
		start := job.GetStartedAt().Time
		end := job.GetCompletedAt().Time
		if !start.IsZero() && end.After(start) {
			minutes += math.Ceil(end.Sub(start).Minutes())
		}
	}
	return minutes, explain(err, "list a run's jobs", needActionsRead)
}
