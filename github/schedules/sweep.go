package schedules

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// SweepRequest says where to sweep, and what the sweep may do.
type SweepRequest struct {
	// Target is a repository as "OWNER/NAME", or an organization or user as "OWNER".
	Target string `json:"target"`
	// Apply takes the actions. Without it they are only listed.
	Apply bool `json:"apply,omitempty"`
	// DeleteExpired proposes to delete expired schedules, which are otherwise disabled.
	DeleteExpired bool `json:"delete_expired,omitempty"`
	// CatchUp fires a missed run, once, of the workflows that have "# catch-up: true".
	CatchUp bool `json:"catch_up,omitempty"`
	// GraceMinutes is how late a run may be before it is overdue. Zero means 60.
	GraceMinutes int `json:"grace_minutes,omitempty"`
	// PricePerMinute is what a minute of a job costs, such as "0.008 USD". Without
	// it, or in another currency, whether a budget in money is kept is unknown.
	PricePerMinute string `json:"price_per_minute,omitempty"`
}

// SweepResult is sorted by repository and workflow.
type SweepResult struct {
	// Applied is false if the actions were only listed.
	Applied bool `json:"applied"`
	// Checked counts the schedules that were looked at.
	Checked int `json:"checked"`
	// Reports has the schedules of which there is something to say.
	Reports []Report `json:"reports"`
	// Problems are what could not be read. What could not be done is in [Action.Error].
	Problems []Problem `json:"problems,omitempty"`
}

// A Report is what a sweep found of one schedule, and did about it.
type Report struct {
	Repository string    `json:"repository"`
	Workflow   string    `json:"workflow"`
	Concerns   []Concern `json:"concerns,omitempty"`
	Actions    []Action  `json:"actions,omitempty"`
}

// An Action is a change that a sweep made, or would make.
type Action struct {
	Kind ActionKind `json:"kind"`
	// Done is false without [SweepRequest.Apply], and after an Error.
	Done bool `json:"done"`
	// URL is that of the issue, pull request or run, if it is known.
	URL   string `json:"url,omitempty"`
	Error string `json:"error,omitempty"`
}

// ActionKind names an action.
type ActionKind string

// The actions of a sweep.
const (
	ActionDisable         ActionKind = "disable"
	ActionProposeDeletion ActionKind = "propose_deletion"
	ActionOpenIssue       ActionKind = "open_issue"
	ActionUpdateIssue     ActionKind = "update_issue"
	ActionCloseIssue      ActionKind = "close_issue"
	ActionCatchUp         ActionKind = "catch_up"
)

// Sweep deals with expired schedules, and keeps one issue for each schedule
// that fails, is overdue or is over its budget.
//
// An expired workflow that has other triggers too is only reported, as disabling
// or deleting it would stop them. A deletion that was declined is not proposed again.
// Failures and budgets go by the default branch's scheduled and dispatched runs,
// and a month is the calendar's, in UTC.
//
// A Client applies one sweep at a time. Two processes that sweep a repository together can each act.
func (c *Client) Sweep(ctx context.Context, req SweepRequest) (SweepResult, error) {
	if req.Apply {
		if err := c.sweeping.Acquire(ctx, 1); err != nil {
			return SweepResult{}, err
		}
		defer c.sweeping.Release(1)
	}
	over, err := StatusRequest{Days: sweepDays, GraceMinutes: req.GraceMinutes}.span(time.Now())
	if err != nil {
		return SweepResult{}, err
	}
	price, err := parsePrice(req.PricePerMinute)
	if err != nil {
		return SweepResult{}, err
	}
	w := &sweeper{
		Client: c, apply: req.Apply, over: over,
		rules: sweepRules{deleteExpired: req.DeleteExpired, catchUp: req.CatchUp, price: price},
		login: sync.OnceValues(func() (string, error) { return c.viewer(ctx) }),
	}
	reports, problems, err := survey(ctx, c, req.Target, func(s *snapshot) ([]Report, []Problem, error) {
		reports, problems := w.sweep(ctx, s)
		return reports, problems, nil
	})
	if err != nil {
		return SweepResult{}, err
	}
	return SweepResult{Applied: req.Apply, Checked: int(w.checked.Load()), Reports: reports, Problems: problems}, nil
}

// parsePrice reads an amount of money as a budget's is read, so that their currencies compare.
func parsePrice(text string) (workflow.Budget, error) {
	if strings.TrimSpace(text) == "" {
		return workflow.Budget{}, nil
	}
	var meta workflow.Metadata
	if err := meta.Set(workflow.KeyCostBudget, text+" per run"); err != nil || meta.Budget == nil || meta.Budget.Currency == "" {
		return workflow.Budget{}, invalidf(`%.40q is not the price of a minute: give an amount and its currency, such as "0.008 USD"`, text)
	}
	return *meta.Budget, nil
}

// sweepDays is how far back a sweep looks for a missed run: far enough for a monthly schedule.
const sweepDays = 35

// A sweeper is one sweep: it observes each schedule, has [planSweep] decide, and acts.
type sweeper struct {
	*Client
	apply   bool
	rules   sweepRules
	over    span
	login   func() (string, error)
	checked atomic.Int64
}

func (w *sweeper) sweep(ctx context.Context, s *snapshot) (reports []Report, problems []Problem) {
	if s.archived {
		return nil, nil // it runs nothing, and takes no change
	}
	var issues map[string]issue
	login, err := w.login()
	if err == nil {
		issues, err = w.issuesOf(ctx, s.repo, login)
	}
	if err != nil {
		problems = append(problems, Problem{Repository: s.repo.String(), Message: err.Error()})
	}
	settle := func(f *workflowFile, o observation) {
		o.issue = issues[o.name]
		o.issueKnown = issues != nil
		plan := planSweep(o, w.rules, w.over.now)
		if len(plan.concerns)+len(plan.actions) > 0 {
			reports = append(reports, Report{Repository: s.repo.String(), Workflow: o.name, Concerns: plan.concerns, Actions: w.act(ctx, s, f, o.issue, plan)})
		}
	}
	for _, f := range s.files {
		problems = append(problems, s.problems(f)...)
		if !f.scheduled() {
			continue
		}
		w.checked.Add(1)
		o, errs := w.observe(ctx, s, f)
		for _, err := range errs {
			problems = append(problems, s.problem(f, err))
		}
		settle(f, o)
	}
	for name := range issues {
		// A file that cannot be read may still have a schedule.
		if !slices.ContainsFunc(s.files, func(f *workflowFile) bool { return f.name == name && (f.err != nil || f.scheduled()) }) {
			settle(nil, observation{name: name})
		}
	}
	slices.SortFunc(reports, func(a, b Report) int { return strings.Compare(a.Workflow, b.Workflow) })
	return reports, problems
}

// observe reads what it can of a schedule. What it cannot is left unknown, and has an error.
func (w *sweeper) observe(ctx context.Context, s *snapshot, f *workflowFile) (o observation, errs []error) {
	o = observation{name: f.name, file: f.parsed, state: s.state(f)}
	ok := func(err error) bool {
		if err != nil {
			errs = append(errs, err)
		}
		return err == nil
	}
	var err error
	if spent(f.parsed, w.over.now) {
		if w.rules.deleteExpired {
			o.deletion, err = w.deletionOf(ctx, s, f)
			ok(err)
		}
		return o, errs
	}
	if f.listed == nil {
		return o, nil
	}
	health, err := w.health(ctx, s, f, w.over)
	if ok(err) {
		o.slots = health.Slots
	}
	o.runs, _, err = w.ownRuns(ctx, s.repo, f.listed.GetID(), s.branch, time.Time{})
	o.runsKnown = ok(err)
	if budget := f.parsed.Metadata.Budget; budget != nil && o.runsKnown && priced(*budget, w.rules.price) {
		if budget.PerRun {
			o.usage, err = w.lastRunUsage(ctx, s.repo, o.runs)
		} else {
			o.usage, err = w.monthUsage(ctx, s.repo, f.listed.GetID(), s.branch, w.over.now)
		}
		ok(err)
	}
	return o, errs
}

// deletionOf finds the newest proposal to delete a file as it is now.
func (c *Client) deletionOf(ctx context.Context, s *snapshot, f *workflowFile) (deletionState, error) {
	state := deletionNone
	for try := 1; try <= maxBranchTries; try++ {
		pulls, err := c.proposals(ctx, s.repo, "all", deletion(f, "").branch(try))
		switch {
		case err != nil:
			return deletionUnknown, err
		case len(pulls) == 0:
			return state, nil
		case pulls[0].GetState() == "open":
			return deletionOpen, nil
		case pulls[0].MergedAt == nil:
			state = deletionDeclined
		default: // merged, and the file put back
			state = deletionNone
		}
	}
	return state, nil
}

// act takes a plan's actions, or only lists them. One that fails stops no
// other, but for a catch-up, which must first be on record in the issue.
func (w *sweeper) act(ctx context.Context, s *snapshot, f *workflowFile, have issue, plan sweepPlan) []Action {
	var actions []Action
	for _, kind := range plan.actions {
		action := Action{Kind: kind}
		var err error
		switch {
		case !w.apply:
			actions = append(actions, action)
			continue
		case kind == ActionDisable:
			_, err = w.disable(ctx, s, f)
		case kind == ActionProposeDeletion:
			var p Proposal
			p, err = w.propose(ctx, s, nil, deletion(f, "It has expired."), false)
			action.URL = p.URL
		case kind == ActionCatchUp:
			action.URL, err = w.catchUp(ctx, s, f, have, plan.text, plan.slot)
		case kind == ActionCloseIssue && slices.ContainsFunc(actions, func(a Action) bool { return !a.Done }):
			continue // all would have been well only with them
		default:
			have, err = w.writeIssue(ctx, s.repo, have, plan.text, kind == ActionCloseIssue)
			action.URL = have.url
		}
		action.Done = err == nil
		if err != nil {
			action.Error = err.Error()
		}
		actions = append(actions, action)
	}
	return actions
}

// catchUp notes the slot in the issue and then fires, so that no sweep fires it
// again whatever becomes of this one. Only a sure refusal takes the note back.
func (c *Client) catchUp(ctx context.Context, s *snapshot, f *workflowFile, have issue, text issueText, slot time.Time) (url string, err error) {
	if err := checkFire(s, f, nil); err != nil {
		return "", err
	}
	if !have.open {
		return "", errors.New("not fired, because there is no issue to record the run in")
	}
	noted := text
	noted.caughtUp = slot
	have, err = c.writeIssue(ctx, s.repo, have, noted, false)
	if err != nil {
		return "", err
	}
	run, err := c.dispatch(ctx, s, f, nil)
	if errors.Is(err, ErrPermission) || errors.Is(err, ErrNotFound) {
		_, undo := c.writeIssue(ctx, s.repo, have, text, false)
		err = errors.Join(err, undo)
	}
	if run != nil {
		url = run.URL
	}
	return url, err
}
