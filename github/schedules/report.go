package schedules

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/go-github/v66/github"
)

const (
	issueLabel = "pitcrew-schedules"

	needIssues permission = `"Issues: write" (classic: the repo scope)`
)

// viewer returns the token's user. That is "" for an App or a job, which GitHub refuses to name.
func (c *Client) viewer(ctx context.Context) (string, error) {
	user, _, err := c.gh.Users.Get(ctx, "")
	if statusOf(err) == http.StatusForbidden {
		return "", nil
	}
	return user.GetLogin(), explain(err, "look up the token's user", needMetadata)
}

// issuesOf returns a repository's reports by workflow: for each the oldest that is open, or else the newest.
//
// Anybody can type the marker, so an issue must also have the label, which a stranger
// cannot set, or be the viewer's own, as GitHub drops the labels of those who cannot push.
func (c *Client) issuesOf(ctx context.Context, repo repoName, viewer string) (map[string]issue, error) {
	filters := []github.IssueListByRepoOptions{{State: "all", Labels: []string{issueLabel}}}
	if viewer != "" {
		filters = append(filters, github.IssueListByRepoOptions{State: "all", Creator: viewer})
	}
	issues := map[string]issue{}
	for _, filter := range filters {
		listed, err := allPages(func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
			filter.ListOptions = page
			return c.gh.Issues.ListByRepo(ctx, repo.owner, repo.name, &filter)
		})
		if err != nil {
			return nil, explain(err, "list the issues", needIssues)
		}
		for _, item := range listed {
			found := issueOf(item)
			if name := found.workflow(); name != "" && !item.IsPullRequest() && found.outranks(issues[name]) {
				issues[name] = found
			}
		}
	}
	return issues, nil
}

func (i issue) outranks(other issue) bool {
	switch {
	case i.open != other.open:
		return i.open
	case i.open:
		return i.number < other.number
	}
	return i.number > other.number
}

func issueOf(item *github.Issue) issue {
	return issue{
		number: item.GetNumber(), url: item.GetHTMLURL(), open: item.GetState() == "open",
		body: strings.TrimSpace(strings.ReplaceAll(item.GetBody(), "\r\n", "\n")), // as a browser saves it
	}
}

// writeIssue makes a schedule's issue say a text, and opens one if it has none.
func (c *Client) writeIssue(ctx context.Context, repo repoName, have issue, text issueText, closed bool) (issue, error) {
	var item *github.Issue
	var err error
	if have.number == 0 {
		item, _, err = c.gh.Issues.Create(ctx, repo.owner, repo.name, &github.IssueRequest{
			Title: new(text.title()), Body: new(text.body()), Labels: &[]string{issueLabel},
		})
	} else {
		state := "open"
		if closed {
			state = "closed"
		}
		item, _, err = c.gh.Issues.Edit(ctx, repo.owner, repo.name, have.number, &github.IssueRequest{
			Body: new(text.body()), State: &state,
		})
	}
	if err != nil {
		return have, explain(err, "write the issue", needIssues)
	}
	return issueOf(item), nil
}
