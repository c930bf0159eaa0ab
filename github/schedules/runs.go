package schedules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

const (
	eventSchedule = "schedule"
	eventDispatch = "workflow_dispatch"
	completed     = "completed"
)

func runOf(r *github.WorkflowRun) Run {
	run := Run{
		ID: r.GetID(), Event: r.GetEvent(), Status: r.GetStatus(), Conclusion: r.GetConclusion(),
		Attempt: r.GetRunAttempt(), URL: r.GetHTMLURL(), Created: r.GetCreatedAt().Time, Started: r.GetRunStartedAt().Time,
	}
	if run.Status == completed {
		run.Finished = r.GetUpdatedAt().Time
	}
	return run
}

func (c *Client) getRun(ctx context.Context, repo repoName, id int64) (Run, error) {
	r, _, err := c.gh.Actions.GetWorkflowRunByID(ctx, repo.owner, repo.name, id)
	return runOf(r), explain(err, fmt.Sprintf("read run %d of %s", id, repo), needActionsRead)
}

// listRuns returns a workflow's runs since a time, newest first. An empty event means any.
// Truncated means that older ones may be missing, as GitHub lists no more than 1,000.
func (c *Client) listRuns(ctx context.Context, repo repoName, workflowID int64, event string, since time.Time) (runs []Run, truncated bool, err error) {
	const most = 1000
	opts := github.ListWorkflowRunsOptions{Event: event, Created: ">=" + since.UTC().Format(time.RFC3339), ExcludePullRequests: true}
	listed, err := allPages(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		opts.ListOptions = page
		list, res, err := c.gh.Actions.ListWorkflowRunsByID(ctx, repo.owner, repo.name, workflowID, &opts)
		if err != nil {
			return nil, nil, err
		}
		return list.WorkflowRuns, res, nil
	})
	if err != nil {
		return nil, false, explain(err, "list the runs of "+repo.String(), needActionsRead)
	}
	seen := map[int64]bool{} // a new run pushes one from each page onto the next
	for _, r := range listed {
		if !seen[r.GetID()] {
			seen[r.GetID()] = true
			runs = append(runs, runOf(r))
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return b.Created.Compare(a.Created) })
	return runs, len(listed) >= most, nil
}

// lastRuns returns the newest scheduled run of each file that has one, and with an error, those found so far.
//
// A request for each file would not fit the rate limits of an organization. So it
// takes the repository's newest scheduled runs, which one frequent schedule can fill;
// then the newest runs of all other files at once, which pushes can fill; and only then each file's.
func (c *Client) lastRuns(ctx context.Context, s *snapshot, files []*workflowFile) (map[*workflowFile]*Run, error) {
	last := map[*workflowFile]*Run{}
	open := slices.DeleteFunc(slices.Clone(files), func(f *workflowFile) bool { return f.listed == nil })
	opts := github.ListWorkflowRunsOptions{Event: eventSchedule, ExcludePullRequests: true}
	what := "list the runs of " + s.repo.String()
	if len(open) > 1 {
		opts.PerPage = pageSize
		list, res, err := c.gh.Actions.ListRepositoryWorkflowRuns(ctx, s.repo.owner, s.repo.name, &opts)
		if err != nil {
			return last, explain(err, what, needActionsRead)
		}
		open = slices.DeleteFunc(open, func(f *workflowFile) bool {
			for _, r := range list.WorkflowRuns {
				if r.GetWorkflowID() == f.listed.GetID() {
					last[f] = new(runOf(r))
					return true
				}
			}
			return res.NextPage == 0
		})
	}
	if len(open) > 1 {
		open = c.lastRunsAtOnce(ctx, open, last)
	}
	opts.PerPage = 1
	for _, f := range open {
		list, _, err := c.gh.Actions.ListWorkflowRunsByID(ctx, s.repo.owner, s.repo.name, f.listed.GetID(), &opts)
		if err != nil {
			return last, explain(err, what, needActionsRead)
		}
		if runs := list.WorkflowRuns; len(runs) > 0 {
			last[f] = new(runOf(runs[0]))
		}
	}
	return last, nil
}

// GraphQL cannot filter runs by event.
const newestRunsQuery = `query NewestRuns($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Workflow {
      runs(first: 20, orderBy: {field: CREATED_AT, direction: DESC}) {
        nodes { databaseId event url createdAt updatedAt checkSuite { status conclusion } }
        pageInfo { hasNextPage }
      }
    }
  }
}`

type newestRuns struct {
	Nodes []struct {
		DatabaseID           int64
		Event, URL           string
		CreatedAt, UpdatedAt time.Time
		CheckSuite           struct{ Status, Conclusion string }
	}
	PageInfo struct{ HasNextPage bool }
}

// lastRunsAtOnce adds to last, and returns the files that it cannot settle.
func (c *Client) lastRunsAtOnce(ctx context.Context, files []*workflowFile, last map[*workflowFile]*Run) (open []*workflowFile) {
	for batch := range slices.Chunk(files, pageSize) {
		var ids []string
		for _, f := range batch {
			ids = append(ids, f.listed.GetNodeID())
		}
		reply, err := query[struct{ Nodes []struct{ Runs *newestRuns } }](ctx, c, newestRunsQuery, variables{"ids": ids})
		if err != nil || len(reply.Nodes) != len(batch) {
			// A token may be allowed runs and not their check suites.
			c.log.DebugContext(ctx, "reading last runs one by one", "error", err)
			open = append(open, batch...)
			continue
		}
		for i, f := range batch {
			runs := reply.Nodes[i].Runs
			last[f] = runs.lastScheduled()
			if last[f] == nil && (runs == nil || runs.PageInfo.HasNextPage) {
				open = append(open, f)
			}
		}
	}
	return open
}

func (n *newestRuns) lastScheduled() *Run {
	if n == nil {
		return nil
	}
	for _, r := range n.Nodes {
		if r.Event != eventSchedule {
			continue
		}
		run := &Run{
			ID: r.DatabaseID, Event: r.Event, URL: r.URL, Created: r.CreatedAt,
			Status: strings.ToLower(r.CheckSuite.Status), Conclusion: strings.ToLower(r.CheckSuite.Conclusion),
		}
		if run.Status == completed {
			run.Finished = r.UpdatedAt
		}
		return run
	}
	return nil
}
