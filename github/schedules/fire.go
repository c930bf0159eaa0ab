package schedules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

const (
	firstPoll = 2 * time.Second
	lastPoll  = 15 * time.Second
	// appearWithin is how long a dispatched run may take to show.
	appearWithin = 2 * time.Minute
)

// FireRequest names the workflow to run now, on the default branch.
type FireRequest struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
	// Inputs are for its workflow_dispatch. Those left out take their defaults.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Wait is whether to return only when the run has finished, or the context has.
	Wait bool `json:"wait,omitempty"`
}

// FireResult is the run that was started.
type FireResult struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
	// Branch is the one that it runs on.
	Branch string `json:"branch"`
	// Run is nil without Wait on a server that does not say which run it started.
	Run *Run `json:"run,omitempty"`
}

// Fire starts a scheduled workflow through its workflow_dispatch trigger. A run
// that fails is no error: see its Conclusion. If only the wait fails, the result
// is returned with the error, and the run goes on.
func (c *Client) Fire(ctx context.Context, req FireRequest) (FireResult, error) {
	s, f, err := c.locate(ctx, req.Repository, req.Workflow)
	if err != nil {
		return FireResult{}, err
	}
	if err := checkFire(s, f, req.Inputs); err != nil {
		return FireResult{}, err
	}
	var earlier []*github.WorkflowRun
	if req.Wait {
		earlier, err = c.dispatchedRuns(ctx, s, f)
		if err != nil {
			return FireResult{}, err
		}
	}
	res := FireResult{Repository: s.repo.String(), Workflow: f.name, Branch: s.branch}
	res.Run, err = c.dispatch(ctx, s, f, req.Inputs)
	if err != nil {
		return FireResult{}, err
	}
	if !req.Wait {
		return res, nil
	}
	if res.Run == nil {
		res.Run, err = c.findDispatched(ctx, s, f, earlier)
	}
	if err == nil {
		err = c.await(ctx, s.repo, res.Run)
	}
	if err != nil {
		return res, fmt.Errorf("fired %s, but stopped waiting for it: %w", s.title(f), err)
	}
	return res, nil
}

// checkFire refuses what GitHub would, and names the way out.
func checkFire(s *snapshot, f *workflowFile, inputs map[string]string) error {
	switch {
	case s.archived:
		return errArchived(s)
	case f.err != nil:
		return invalidf("%s cannot be read: %v", s.title(f), f.err)
	case !f.parsed.Dispatch:
		return invalidf(`%s cannot be fired: add "workflow_dispatch:" under its "on:"`, s.title(f))
	case s.state(f) != StateActive:
		return invalidf("%s is %s: resume it first", s.title(f), s.state(f))
	}
	var names []string
	for _, in := range f.parsed.Inputs {
		names = append(names, in.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if !slices.Contains(names, name) {
			return invalidf("%s has no input %.80q: its inputs are %q", s.title(f), name, names)
		}
	}
	for _, in := range f.parsed.Inputs {
		if fault := inputFault(in, inputs[in.Name]); fault != "" {
			return invalidf("input %q of %s %s", in.Name, s.title(f), fault)
		}
	}
	return nil
}

// inputFault says what is wrong with a value, and does not repeat it, as it may be a secret.
func inputFault(in workflow.Input, value string) string {
	_, notNumber := strconv.ParseFloat(value, 64)
	switch {
	case value == "" && in.Required && !in.HasDefault:
		return "is required"
	case value == "":
		return ""
	case in.Type == "choice" && !slices.Contains(in.Options, value):
		return fmt.Sprintf("must be one of %q", in.Options)
	case in.Type == "boolean" && value != "true" && value != "false":
		return "must be true or false"
	case in.Type == "number" && notNumber != nil:
		return "must be a number"
	}
	return ""
}

// dispatch starts a run. It returns nil if the server does not say which.
func (c *Client) dispatch(ctx context.Context, s *snapshot, f *workflowFile, inputs map[string]string) (*Run, error) {
	event := dispatchEvent{Ref: s.branch, Inputs: inputs, ReturnRunDetails: true}
	started, err := c.postDispatch(ctx, s.repo, f.listed.GetID(), event)
	if status, said := refusal(err); status == http.StatusUnprocessableEntity && strings.Contains(said, "return_run_details") {
		event.ReturnRunDetails = false // an older server, which started nothing
		started, err = c.postDispatch(ctx, s.repo, f.listed.GetID(), event)
	}
	if err != nil {
		return nil, explainStart(err, "fire "+s.title(f))
	}
	if started.RunID == 0 {
		return nil, nil
	}
	return &Run{ID: started.RunID, Event: eventDispatch, URL: started.URL}, nil
}

type dispatchEvent struct {
	Ref              string            `json:"ref"`
	Inputs           map[string]string `json:"inputs,omitempty"`
	ReturnRunDetails bool              `json:"return_run_details,omitempty"`
}

type dispatchReply struct {
	RunID int64  `json:"workflow_run_id"`
	URL   string `json:"html_url"`
}

// postDispatch makes the request itself, since go-github's call cannot ask which run was started.
func (c *Client) postDispatch(ctx context.Context, repo repoName, workflowID int64, event dispatchEvent) (dispatchReply, error) {
	var reply dispatchReply
	path := fmt.Sprintf("repos/%s/%s/actions/workflows/%d/dispatches", repo.owner, repo.name, workflowID)
	req, err := c.gh.NewRequest(http.MethodPost, path, event)
	if err != nil {
		return reply, err
	}
	_, err = c.gh.Do(ctx, req, &reply)
	return reply, err
}

// dispatchedRuns returns the newest runs that were fired on the default branch.
func (c *Client) dispatchedRuns(ctx context.Context, s *snapshot, f *workflowFile) ([]*github.WorkflowRun, error) {
	list, _, err := c.gh.Actions.ListWorkflowRunsByID(ctx, s.repo.owner, s.repo.name, f.listed.GetID(), &github.ListWorkflowRunsOptions{
		Event: eventDispatch, Branch: s.branch, ExcludePullRequests: true, ListOptions: github.ListOptions{PerPage: pageSize},
	})
	if err != nil {
		return nil, explain(err, "list the runs of "+s.title(f), needActionsRead)
	}
	return list.WorkflowRuns, nil
}

// findDispatched waits for the one run that is not among the earlier ones.
// It goes by ids and by who fired, as this machine's clock need not be GitHub's.
func (c *Client) findDispatched(ctx context.Context, s *snapshot, f *workflowFile, earlier []*github.WorkflowRun) (*Run, error) {
	var newest int64
	for _, r := range earlier {
		newest = max(newest, r.GetID())
	}
	me, _ := c.viewer(ctx) // if that is not known, anybody's run may be ours
	for deadline := time.Now().Add(appearWithin); time.Now().Before(deadline); {
		if err := sleep(ctx, firstPoll); err != nil {
			return nil, err
		}
		runs, err := c.dispatchedRuns(ctx, s, f)
		if err != nil {
			return nil, err
		}
		runs = slices.DeleteFunc(runs, func(r *github.WorkflowRun) bool {
			return r.GetID() <= newest || (me != "" && r.GetActor().GetLogin() != me)
		})
		if len(runs) == 1 {
			return new(runOf(runs[0])), nil
		}
		if len(runs) > 1 {
			return nil, fmt.Errorf("runs %d and %d were fired together, and the server does not say which is this one", runs[1].GetID(), runs[0].GetID())
		}
	}
	return nil, fmt.Errorf("no run appeared within %v: see the workflow's page", appearWithin)
}

// await keeps run up to date until it is completed.
func (c *Client) await(ctx context.Context, repo repoName, run *Run) error {
	c.log.InfoContext(ctx, "waiting for the run", "url", run.URL)
	deadline := time.Now().Add(appearWithin)
	for wait := firstPoll; ; wait = min(wait*3/2, lastPoll) {
		got, err := c.getRun(ctx, repo, run.ID)
		if err == nil {
			*run = got
		} else if !errors.Is(err, ErrNotFound) || time.Now().After(deadline) {
			return err
		}
		if run.Status == completed {
			return nil
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}
