package schedules

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v66/github"
)

// PauseRequest names the workflow to disable.
type PauseRequest struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
}

// PauseResult is the workflow's state afterwards.
type PauseResult struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
	State      State  `json:"state"`
	// Changed is false if there was nothing to do.
	Changed bool `json:"changed"`
	// Triggers are the events besides the schedule that the state applies to, as it is the whole file's.
	Triggers []string `json:"triggers,omitempty"`
}

// ResumeRequest names the workflow to enable.
type ResumeRequest struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
}

// ResumeResult is the workflow's state afterwards.
type ResumeResult struct {
	Repository string `json:"repository"`
	Workflow   string `json:"workflow"`
	State      State  `json:"state"`
	// Changed is false if there was nothing to do.
	Changed bool `json:"changed"`
	// Triggers are the events besides the schedule that the state applies to, as it is the whole file's.
	Triggers []string `json:"triggers,omitempty"`
}

// Pause disables a scheduled workflow, with all its triggers. One that is
// disabled already, for whatever reason, stays as it is.
func (c *Client) Pause(ctx context.Context, req PauseRequest) (PauseResult, error) {
	s, f, err := c.locate(ctx, req.Repository, req.Workflow)
	if err != nil {
		return PauseResult{}, err
	}
	changed, err := c.disable(ctx, s, f)
	if err != nil {
		return PauseResult{}, err
	}
	return stateResult(s, f, changed), nil
}

// Resume enables a scheduled workflow, whatever disabled it. An active one stays as it is.
func (c *Client) Resume(ctx context.Context, req ResumeRequest) (ResumeResult, error) {
	s, f, err := c.locate(ctx, req.Repository, req.Workflow)
	if err != nil {
		return ResumeResult{}, err
	}
	if s.archived {
		return ResumeResult{}, errArchived(s)
	}
	changed := s.state(f) != StateActive
	if changed {
		if _, err := c.gh.Actions.EnableWorkflowByID(ctx, s.repo.owner, s.repo.name, f.listed.GetID()); err != nil {
			return ResumeResult{}, explain(err, "resume "+s.title(f), needActionsWrite)
		}
		f.listed.State = new(string(StateActive))
	}
	return ResumeResult(stateResult(s, f, changed)), nil
}

// locate finds a workflow to act on. It refuses one that is known to have no
// schedule, so that a slip of the name cannot switch off CI or start a release.
func (c *Client) locate(ctx context.Context, repository, name string) (*snapshot, *workflowFile, error) {
	repo, err := parseRepo(repository)
	if err != nil {
		return nil, nil, err
	}
	if _, err := parseWorkflow(name); err != nil {
		return nil, nil, err
	}
	s, err := c.scan(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	f, err := s.find(name)
	switch {
	case err != nil:
		return nil, nil, err
	case f.parsed != nil && !f.scheduled():
		return nil, nil, errUnscheduled(s, f)
	case f.listed == nil:
		return nil, nil, notFoundf("GitHub does not list %s as a workflow: check that Actions is enabled there, or wait if the file is new", s.title(f))
	}
	return s, f, nil
}

func (s *snapshot) title(f *workflowFile) string { return fmt.Sprintf("%q of %s", f.name, s.repo) }

func errUnscheduled(s *snapshot, f *workflowFile) error {
	return invalidf("%s has no schedule, and only scheduled workflows are managed here", s.title(f))
}

func errArchived(s *snapshot) error {
	return invalidf("%s is archived, so it runs nothing and cannot be changed: unarchive it first", s.repo)
}

// disable disables an active workflow, and notes its new state in f.
func (c *Client) disable(ctx context.Context, s *snapshot, f *workflowFile) (changed bool, err error) {
	if s.state(f) != StateActive {
		return false, nil
	}
	_, err = c.gh.Actions.DisableWorkflowByID(ctx, s.repo.owner, s.repo.name, f.listed.GetID())
	if err == nil {
		f.listed.State = new(string(StatePaused))
		return true, nil
	}
	// GitHub refuses if someone else was quicker, and a reply can be lost. The state tells.
	w, _, getErr := c.gh.Actions.GetWorkflowByID(ctx, s.repo.owner, s.repo.name, f.listed.GetID())
	if getErr != nil || State(w.GetState()) == StateActive {
		return false, explain(err, "pause "+s.title(f), needActionsWrite)
	}
	f.listed = w
	return statusOf(err) != http.StatusForbidden, nil
}

func stateResult(s *snapshot, f *workflowFile, changed bool) PauseResult {
	res := PauseResult{Repository: s.repo.String(), Workflow: f.name, State: s.state(f), Changed: changed}
	if f.parsed != nil {
		for _, t := range f.parsed.Triggers {
			if t.Text != eventSchedule {
				res.Triggers = append(res.Triggers, t.Text)
			}
		}
	}
	return res
}

// CancelRunRequest names the run to cancel.
type CancelRunRequest struct {
	Repository string `json:"repository"`
	RunID      int64  `json:"run_id"`
}

// CancelRunResult is the run as it was just before. Cancelling takes GitHub a while.
type CancelRunResult struct {
	Repository string `json:"repository"`
	Run        Run    `json:"run"`
	// Changed is false if the run had finished already.
	Changed bool `json:"changed"`
}

// CancelRun asks GitHub to cancel a run of a scheduled workflow. One that has finished is no error.
func (c *Client) CancelRun(ctx context.Context, req CancelRunRequest) (CancelRunResult, error) {
	repo, run, err := c.locateRun(ctx, req.Repository, req.RunID)
	if err != nil {
		return CancelRunResult{}, err
	}
	res := CancelRunResult{Repository: repo.String(), Run: run}
	if run.Status == completed {
		return res, nil
	}
	_, err = c.gh.Actions.CancelWorkflowRunByID(ctx, repo.owner, repo.name, run.ID)
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted || err == nil {
		res.Changed = true
		return res, nil
	}
	if statusOf(err) == http.StatusConflict {
		res.Run, _ = c.getRun(ctx, repo, run.ID)
		if res.Run.Status == completed {
			return res, nil
		}
	}
	return CancelRunResult{}, explain(err, fmt.Sprintf("cancel run %d of %s", run.ID, repo), needActionsWrite)
}

// RerunRequest names the finished run to start again.
type RerunRequest struct {
	Repository string `json:"repository"`
	RunID      int64  `json:"run_id"`
	// FailedOnly leaves out the jobs that succeeded.
	FailedOnly bool `json:"failed_only,omitempty"`
}

// RerunResult is the new attempt, which keeps the run's id. Its status is not known yet.
type RerunResult struct {
	Repository string `json:"repository"`
	Run        Run    `json:"run"`
}

// Rerun starts a finished run of a scheduled workflow again, on the commit that it had.
func (c *Client) Rerun(ctx context.Context, req RerunRequest) (RerunResult, error) {
	repo, run, err := c.locateRun(ctx, req.Repository, req.RunID)
	if err != nil {
		return RerunResult{}, err
	}
	what := fmt.Sprintf("rerun run %d of %s", run.ID, repo)
	if run.Status != completed {
		return RerunResult{}, invalidf("%s: it is still %s: wait for it, or cancel it", what, run.Status)
	}
	rerun := c.gh.Actions.RerunWorkflowByID
	if req.FailedOnly {
		rerun = c.gh.Actions.RerunFailedJobsByID
	}
	if _, err := rerun(ctx, repo.owner, repo.name, run.ID); err != nil {
		return RerunResult{}, explainStart(err, what)
	}
	// Reading the run now could still show the old attempt.
	attempt := Run{ID: run.ID, Event: run.Event, URL: run.URL, Created: run.Created, Attempt: run.Attempt + 1}
	return RerunResult{Repository: repo.String(), Run: attempt}, nil
}

// locateRun finds a run to act on. Like [Client.locate] it keeps to scheduled workflows,
// so that a wrong id cannot stop a deployment or repeat an old one.
func (c *Client) locateRun(ctx context.Context, repository string, id int64) (repoName, Run, error) {
	repo, err := parseRepo(repository)
	if err != nil {
		return repoName{}, Run{}, err
	}
	if id <= 0 {
		return repoName{}, Run{}, invalidf("%d is not a run's id: take the number at the end of the run's URL", id)
	}
	r, _, err := c.gh.Actions.GetWorkflowRunByID(ctx, repo.owner, repo.name, id)
	if err != nil {
		return repoName{}, Run{}, explain(err, fmt.Sprintf("read run %d of %s", id, repo), needActionsRead)
	}
	if r.GetEvent() != eventSchedule {
		s, err := c.scan(ctx, repo)
		if err != nil {
			return repoName{}, Run{}, err
		}
		if !slices.ContainsFunc(s.files, func(f *workflowFile) bool { return f.scheduled() && f.listed.GetID() == r.GetWorkflowID() }) {
			return repoName{}, Run{}, invalidf("run %d of %s belongs to %q, which has no schedule, and only scheduled workflows are managed here", id, repo, r.GetPath())
		}
	}
	return repo, runOf(r), nil
}

// explainStart words the error of a call that starts a run. Only a refusal proves that none started.
func explainStart(err error, what string) error {
	status := statusOf(err)
	err = explain(err, what, needActionsWrite)
	if status == 0 || status >= http.StatusInternalServerError {
		return fmt.Errorf("%w: a run may have started anyway, so check before you try again", err)
	}
	return err
}
