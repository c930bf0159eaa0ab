package schedules

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v66/github"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

const (
	// A proposal's branch is branchPrefix + WORKFLOW/CHANGE, then ".2" and so on if that
	// is used up. The name is all the state there is: it says which pull requests are
	// ours, which workflow each is for, and whether a request is a repeat.
	branchPrefix   = "pitcrew-schedules/"
	maxBranchTries = 20

	needContentsWrite permission = `"Contents: write" (classic: the repo scope)`
	needPulls         permission = `"Pull requests: write" (classic: the repo scope)`
)

// branchFolder is shared by the names that [addition] takes for one.
func (ch change) branchFolder() string {
	return branchPrefix + slug(ch.file) + "-" + fingerprint(strings.ToLower(workflowStem(ch.file))) + "/"
}

func (ch change) branch(try int) string {
	name := ch.branchFolder() + strings.ToLower(string(ch.verb)) + "-" + fingerprint(ch.file, string(ch.before), string(ch.after))
	if try > 1 {
		name += "." + strconv.Itoa(try)
	}
	return name
}

// isProposal rules out forks, where anybody can name a branch.
func isProposal(pr *github.PullRequest) bool {
	return strings.HasPrefix(pr.GetHead().GetRef(), branchPrefix) &&
		strings.EqualFold(pr.GetHead().GetRepo().GetFullName(), pr.GetBase().GetRepo().GetFullName())
}

// proposals lists the pull requests that this package opened, of one branch or, for "", of all.
func (c *Client) proposals(ctx context.Context, repo repoName, state, branch string) ([]*github.PullRequest, error) {
	filter := github.PullRequestListOptions{State: state}
	if branch != "" {
		filter.Head = repo.owner + ":" + branch
	}
	pulls, err := allPages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		filter.ListOptions = page
		return c.gh.PullRequests.List(ctx, repo.owner, repo.name, &filter)
	})
	pulls = slices.DeleteFunc(pulls, func(pr *github.PullRequest) bool { return !isProposal(pr) })
	return pulls, explain(err, "list the pull requests of "+repo.String(), needPulls)
}

// repeated returns the open pull request that holds a change, or nil. One with
// another change to the same workflow is a conflict: it may hold reviews and commits of others.
func (ch change) repeated(open []*github.PullRequest) (*github.PullRequest, error) {
	var conflict error
	for _, pr := range open {
		branch, _, _ := strings.Cut(pr.GetHead().GetRef(), ".")
		if branch == ch.branch(1) {
			return pr, nil
		}
		if strings.HasPrefix(branch, ch.branchFolder()) {
			conflict = conflictf("%q has another change waiting in %s: merge or close that first", ch.file, pr.GetHTMLURL())
		}
	}
	return nil, conflict
}

// openPull puts a change on a branch and opens its pull request, going on from wherever
// an earlier try stopped. It moves and deletes no branch. If a twin request gets there first, opened is false.
func (c *Client) openPull(ctx context.Context, s *snapshot, ch change) (pr *github.PullRequest, opened bool, err error) {
	for try := 1; try <= maxBranchTries; try++ {
		branch := ch.branch(try)
		earlier, err := c.proposals(ctx, s.repo, "all", branch)
		if err != nil {
			return nil, false, err
		}
		if i := slices.IndexFunc(earlier, func(pr *github.PullRequest) bool { return pr.GetState() == "open" }); i >= 0 {
			return earlier[i], false, nil
		}
		if len(earlier) > 0 {
			continue
		}
		ready, err := c.fillBranch(ctx, s, branch, ch)
		if err != nil {
			return nil, false, err
		}
		if ready {
			return c.createPull(ctx, s, branch, ch)
		}
	}
	return nil, false, conflictf("this change to %q has been proposed %d times: reopen one of those pull requests", ch.file, maxBranchTries)
}

// fillBranch makes a branch hold the change and nothing else. It is false if the branch holds other work.
func (c *Client) fillBranch(ctx context.Context, s *snapshot, branch string, ch change) (bool, error) {
	ref := &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: &s.head}}
	_, _, err := c.gh.Git.CreateRef(ctx, s.repo.owner, s.repo.name, ref)
	if status, said := refusal(err); status == http.StatusUnprocessableEntity && strings.Contains(said, "already exists") {
		if empty, ready, err := c.inspectBranch(ctx, s, branch, ch); err != nil || !empty {
			return ready, err
		}
	} else if err != nil {
		return false, explain(err, "make a branch in "+s.repo.String(), needContentsWrite)
	}
	if err = c.commitChange(ctx, s.repo, branch, ch); err != nil {
		// The reply may have been lost, or a twin request may have committed first.
		if _, ready, _ := c.inspectBranch(ctx, s, branch, ch); !ready {
			return false, err
		}
	}
	return true, nil
}

// inspectBranch reports whether a branch changes nothing, or makes just the given change.
func (c *Client) inspectBranch(ctx context.Context, s *snapshot, branch string, ch change) (empty, ready bool, err error) {
	diff, _, err := c.gh.Repositories.CompareCommits(ctx, s.repo.owner, s.repo.name, s.head, branch, nil)
	if err != nil {
		return false, false, explain(err, "read the branch "+branch, needContentsRead)
	}
	if len(diff.Files) != 1 || diff.Files[0].GetFilename() != ch.path() {
		return diff.GetAheadBy() == 0, false, nil
	}
	now, err := c.readFile(ctx, s.repo, branch, ch.path())
	return false, err == nil && bytes.Equal(now, ch.after), err
}

func (c *Client) commitChange(ctx context.Context, repo repoName, branch string, ch change) error {
	opts := &github.RepositoryContentFileOptions{Message: new(ch.title()), Content: ch.after, Branch: &branch}
	if ch.verb != verbAdd {
		opts.SHA = &ch.sha
	}
	write := c.gh.Repositories.UpdateFile
	if ch.verb == verbDelete {
		write = c.gh.Repositories.DeleteFile
	}
	_, _, err := write(ctx, repo.owner, repo.name, workflow.Dir+"/"+url.PathEscape(ch.file), opts)
	what := fmt.Sprintf("write %q in %s", ch.file, repo)
	const need = `the workflow scope (classic) or "Workflows: write", which a job's GITHUB_TOKEN never has`
	if statusOf(err) == http.StatusNotFound {
		return &kindError{ErrPermission, fmt.Sprintf("%s: GitHub says 404, as it does when a token may not change workflows: it needs %s", what, need)}
	}
	return explain(err, what, need)
}

func (c *Client) createPull(ctx context.Context, s *snapshot, branch string, ch change) (*github.PullRequest, bool, error) {
	pr, _, err := c.gh.PullRequests.Create(ctx, s.repo.owner, s.repo.name, &github.NewPullRequest{
		Title: new(ch.title()), Body: new(ch.body()), Head: &branch, Base: &s.branch,
	})
	if err == nil {
		return pr, true, nil
	}
	// The reply may have been lost, or a twin request may have opened it first.
	if open, _ := c.proposals(ctx, s.repo, "open", branch); len(open) > 0 {
		return open[0], statusOf(err) != http.StatusUnprocessableEntity, nil
	}
	return nil, false, explain(err, "open a pull request in "+s.repo.String(), needPulls)
}

// askReviewers requests a review of each login or ORG/TEAM that has neither been asked nor given one.
func (c *Client) askReviewers(ctx context.Context, repo repoName, pr *github.PullRequest, reviewers []string) error {
	if len(reviewers) == 0 {
		return nil
	}
	what := fmt.Sprintf("%s is open, but no review was requested (try again to request it)", pr.GetHTMLURL())
	reviews, err := allPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.gh.PullRequests.ListReviews(ctx, repo.owner, repo.name, pr.GetNumber(), &page)
	})
	if err != nil {
		return explain(err, what, needPulls)
	}
	settled := []string{pr.GetUser().GetLogin()} // GitHub refuses to ask the author
	for _, review := range reviews {
		settled = append(settled, review.GetUser().GetLogin())
	}
	for _, user := range pr.RequestedReviewers {
		settled = append(settled, user.GetLogin())
	}
	var ask github.ReviewersRequest
	for _, name := range reviewers {
		_, team, isTeam := strings.Cut(name, "/")
		switch {
		case !isTeam && !hasFold(settled, name):
			ask.Reviewers = append(ask.Reviewers, name)
		case isTeam && !slices.ContainsFunc(pr.RequestedTeams, func(t *github.Team) bool { return strings.EqualFold(t.GetSlug(), team) }):
			ask.TeamReviewers = append(ask.TeamReviewers, team)
		}
	}
	if len(ask.Reviewers)+len(ask.TeamReviewers) > 0 {
		_, _, err = c.gh.PullRequests.RequestReviewers(ctx, repo.owner, repo.name, pr.GetNumber(), ask)
	}
	return explain(err, what, needPulls)
}

func hasFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(s string) bool { return strings.EqualFold(s, name) })
}
