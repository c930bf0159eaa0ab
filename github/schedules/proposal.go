package schedules

import (
	"bytes"
	"context"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// Outcome says what became of a proposed change.
type Outcome string

// The outcomes of a proposal.
const (
	// OutcomeOpened means that a pull request was opened.
	OutcomeOpened Outcome = "opened"
	// OutcomeAlreadyOpen means that an open pull request holds the change already.
	OutcomeAlreadyOpen Outcome = "already_open"
	// OutcomeUnchanged means that the default branch is as asked already.
	OutcomeUnchanged Outcome = "unchanged"
	// OutcomeDryRun means that there is a change to propose, and that nothing was written.
	OutcomeDryRun Outcome = "dry_run"
)

// Proposal is a change to one workflow file, and the pull request that holds it.
//
// A request can be repeated after any failure: it goes on from where it stopped,
// and opens no second pull request. While a workflow has one open, a different
// change to it is an [ErrConflict]. If only asking for reviews fails, the
// Proposal is returned with the error.
type Proposal struct {
	Repository string  `json:"repository"`
	Workflow   string  `json:"workflow"`
	Outcome    Outcome `json:"outcome"`
	// Diff is a unified diff from the default branch. It is empty if nothing differs.
	Diff string `json:"diff,omitempty"`
	// Branch, PullRequest and URL are absent while there is no pull request.
	Branch      string `json:"branch,omitempty"`
	PullRequest int    `json:"pull_request,omitempty"`
	URL         string `json:"url,omitempty"`
	// Reviewers are those whom the policy asks to review the change.
	Reviewers []string `json:"reviewers,omitempty"`
	// Findings are what lint says of the proposed file, and what the change does beyond what was asked.
	// An error among them is one that the file had before.
	Findings []Finding `json:"findings,omitempty"`
}

// A verb says what a change does to its file, as the first word of a commit's subject.
type verb string

const (
	verbAdd    verb = "Add"
	verbChange verb = "Change"
	verbDelete verb = "Delete"
)

// A change is what a proposal does to one workflow file.
type change struct {
	verb verb
	file string
	// before and after are nil where there is no file, and sha is the blob of before.
	before, after []byte
	sha           string
	reason        string
	// findings are for whoever asked, and for the reviewers.
	findings []Finding
}

func (ch change) path() string { return workflow.Dir + "/" + ch.file }

// subject returns the workflow that is proposed or deleted, or nil if it cannot be read.
func (ch change) subject() *workflow.File {
	if ch.verb == verbDelete {
		return parsedOrNil(ch.before)
	}
	return parsedOrNil(ch.after)
}

func parsedOrNil(data []byte) *workflow.File {
	if f, err := workflow.Parse(data); err == nil && data != nil {
		return f
	}
	return nil
}

func (ch change) diff() string {
	from := "a/" + ch.path()
	to := "b/" + ch.path()
	switch ch.verb {
	case verbAdd:
		from = "/dev/null"
	case verbDelete:
		to = "/dev/null"
	}
	return udiff.Unified(from, to, string(ch.before), string(ch.after))
}

// readWritable reads a repository that can take a pull request.
func (c *Client) readWritable(ctx context.Context, repository string) (*snapshot, error) {
	repo, err := parseRepo(repository)
	if err != nil {
		return nil, err
	}
	s, err := c.readFiles(ctx, repo)
	switch {
	case err != nil:
		return nil, err
	case s.archived:
		return nil, errArchived(s)
	case s.head == "":
		return nil, invalidf("%s has no commits, so a pull request cannot be opened: push a first commit", s.repo)
	}
	return s, nil
}

// propose opens a change's pull request, or finds it. Nil rules hold nothing back.
func (c *Client) propose(ctx context.Context, s *snapshot, rules *policy.Policy, ch change, dryRun bool) (Proposal, error) {
	p := Proposal{Repository: s.repo.String(), Workflow: ch.file, Outcome: OutcomeUnchanged}
	if bytes.Equal(ch.before, ch.after) && ch.verb != verbDelete {
		return p, nil
	}
	p.Diff = ch.diff()
	if err := c.proposing.Acquire(ctx, 1); err != nil {
		return Proposal{}, err
	}
	defer c.proposing.Release(1)
	open, err := c.proposals(ctx, s.repo, "open", "")
	if err != nil {
		return Proposal{}, err
	}
	pr, err := ch.repeated(open)
	if err != nil {
		return Proposal{}, err
	}
	if rules != nil {
		found, err := lintChange(s, rules, ch)
		if err != nil {
			return Proposal{}, err
		}
		ch.findings = append(ch.findings, found...)
		p.Reviewers = rules.Reviewers(parsedOrNil(ch.before), ch.subject())
	}
	slices.SortStableFunc(ch.findings, func(a, b Finding) int { return a.Line - b.Line })
	p.Findings = ch.findings
	if rules != nil && pr == nil { // a repeat adds nothing for the caps to count
		if err := c.checkCaps(ctx, s, rules, ch, open); err != nil {
			return Proposal{}, err
		}
	}
	p.Outcome = OutcomeAlreadyOpen
	if pr == nil && dryRun {
		p.Outcome = OutcomeDryRun
		return p, nil
	}
	if pr == nil {
		var opened bool
		pr, opened, err = c.openPull(ctx, s, ch)
		if err != nil {
			return Proposal{}, err
		}
		if opened {
			p.Outcome = OutcomeOpened
		}
	}
	p.Branch = pr.GetHead().GetRef()
	p.PullRequest = pr.GetNumber()
	p.URL = pr.GetHTMLURL()
	if dryRun {
		return p, nil
	}
	return p, c.askReviewers(ctx, s.repo, pr, p.Reviewers)
}
