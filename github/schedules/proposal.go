package schedules

import "errors"

// ErrRefused is wrapped by the error of a change that lint or the repository's policy does not allow.
var ErrRefused = errors.New("refused")

// ErrConflict is wrapped by the error of a change that would replace a workflow, or someone's work on it.
var ErrConflict = errors.New("conflict")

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
type Proposal struct {
	Repository string  `json:"repository"`
	Path       string  `json:"path"`
	Outcome    Outcome `json:"outcome"`
	// Diff is a unified diff from the default branch. It is empty if nothing differs.
	Diff string `json:"diff,omitempty"`
	// Branch, PullRequest and URL are absent while there is no pull request.
	Branch      string `json:"branch,omitempty"`
	PullRequest int    `json:"pull_request,omitempty"`
	URL         string `json:"url,omitempty"`
	// Reviewers are those whom the policy asks to review the change.
	Reviewers []string `json:"reviewers,omitempty"`
	// Warnings are what lint says about the proposed file.
	Warnings []Finding `json:"warnings,omitempty"`
}
