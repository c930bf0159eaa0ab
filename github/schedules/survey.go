package schedules

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// survey scans the repository that a target names, or all those of the account
// that it names, and gathers what visit makes of each, in order of their names.
// Visits run concurrently. Of an account, a repository that fails is only a problem.
func survey[T any](ctx context.Context, c *Client, target string, visit func(*snapshot) ([]T, []Problem, error)) ([]T, []Problem, error) {
	at, err := parseTarget(target)
	if err != nil {
		return nil, nil, err
	}
	repos := []repoName{at}
	if at.name == "" {
		repos, err = c.repositories(ctx, at.owner)
		if err != nil {
			return nil, nil, err
		}
	}
	items := make([][]T, len(repos))
	problems := make([][]Problem, len(repos))
	var g errgroup.Group
	g.SetLimit(maxInFlight)
	for i, repo := range repos {
		g.Go(func() error {
			s, err := c.scan(ctx, repo)
			if err == nil {
				items[i], problems[i], err = visit(s)
			}
			if err == nil || at.name != "" {
				return err
			}
			problems[i] = append(problems[i], Problem{Repository: repo.String(), Message: err.Error()})
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	return append([]T{}, slices.Concat(items...)...), slices.Concat(problems...), nil
}

// Unlike REST's lists, this serves organizations and users alike, private repositories included.
const repositoriesQuery = `query Repositories($owner: String!, $after: String) {
  repositoryOwner(login: $owner) {
    repositories(first: 100, after: $after, ownerAffiliations: [OWNER], orderBy: {field: NAME, direction: ASC}) {
      nodes { name }
      pageInfo { hasNextPage endCursor }
    }
  }
}`

type repositoriesReply struct {
	RepositoryOwner *struct {
		Repositories struct {
			Nodes    []struct{ Name string }
			PageInfo struct {
				HasNextPage bool
				EndCursor   string
			}
		}
	}
}

// repositories lists those of an account that the token can see.
func (c *Client) repositories(ctx context.Context, owner string) ([]repoName, error) {
	var repos []repoName
	vars := variables{"owner": owner}
	for more := true; more; {
		reply, err := query[repositoriesReply](ctx, c, repositoriesQuery, vars)
		if err != nil {
			return nil, explain(err, "list the repositories of "+owner, needMetadata)
		}
		if reply.RepositoryOwner == nil {
			return nil, notFoundf("there is no organization or user %q: for a repository, write OWNER/NAME", owner)
		}
		page := reply.RepositoryOwner.Repositories
		for _, node := range page.Nodes {
			repos = append(repos, repoName{owner, node.Name})
		}
		more = page.PageInfo.HasNextPage && vars["after"] != page.PageInfo.EndCursor
		vars["after"] = page.PageInfo.EndCursor
	}
	if len(repos) == 0 {
		return nil, notFoundf("%s has no repository that the token can see: it needs %s there", owner, needMetadata)
	}
	slices.SortFunc(repos, func(a, b repoName) int { return strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })
	return slices.Compact(repos), nil
}
