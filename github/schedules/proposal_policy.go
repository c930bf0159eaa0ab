package schedules

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"

	"github.com/pitcrew/pitcrew/internal/schedules/lint"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// readGoverned reads a repository and the policy of its default branch. One that cannot be read allows nothing.
func (c *Client) readGoverned(ctx context.Context, repository string) (*snapshot, *policy.Policy, error) {
	s, err := c.readWritable(ctx, repository)
	if err != nil {
		return nil, nil, err
	}
	data, err := c.readFile(ctx, s.repo, s.head, policy.Path)
	if err != nil {
		return nil, nil, err
	}
	rules, err := policy.Parse(data)
	if err != nil {
		return nil, nil, refusedf("the policy of %s must be fixed first: %v", s.repo, err)
	}
	return s, rules, nil
}

// lintChange returns what lint finds in a proposed file, or refuses it for its errors. An error that the file
// had already passes, or a file with two could not be mended one at a time; but not if it breaks the policy.
func lintChange(s *snapshot, rules *policy.Policy, ch change) ([]Finding, error) {
	now := time.Now()
	check := func(data []byte) []Finding {
		return findings(lint.Input{Name: ch.path(), Content: data, Policy: rules, Public: s.public, Now: now})
	}
	had := map[string]int{} // by message, as an edit can move lines
	if ch.before != nil {
		for _, f := range check(ch.before) {
			had[f.Message]++
		}
	}
	found := check(ch.after)
	var faults []string
	for _, f := range found {
		had[f.Message]--
		if f.Severity == SeverityError && (had[f.Message] < 0 || strings.HasPrefix(f.Code, "policy-")) {
			faults = append(faults, fmt.Sprintf("line %d: %s (%s)", f.Line, f.Message, f.Code))
		}
	}
	if len(faults) > 0 {
		return nil, refusedf("%q is refused: %s", ch.file, strings.Join(faults, "; "))
	}
	return found, nil
}

// checkCaps counts on GitHub, so that the caps hold across processes. Processes that ask
// in the same moment cannot see each other, and so can each take the last place.
func (c *Client) checkCaps(ctx context.Context, s *snapshot, rules *policy.Policy, ch change, open []*github.PullRequest) error {
	opened, now, err := c.openedLately(ctx, s.repo)
	if err != nil {
		return err
	}
	if err := rules.CheckRate(opened, now); err != nil {
		return refusedf("%s: %v", s.repo, err)
	}
	had := ownersOf(parsedOrNil(ch.before))
	gained := slices.DeleteFunc(ownersOf(ch.subject()), func(owner string) bool { return hasFold(had, owner) })
	if !rules.CapsOwners() || len(gained) == 0 {
		return nil
	}
	owners, err := c.ownersByFile(ctx, s, open)
	if err != nil {
		return err
	}
	for _, owner := range gained {
		others := 0
		for file, names := range owners {
			if file != ch.file && hasFold(names, owner) {
				others++
			}
		}
		if err := rules.CheckOwner(owner, others); err != nil {
			return refusedf("%s: %v", s.repo, err)
		}
	}
	return nil
}

func ownersOf(f *workflow.File) []string {
	if f == nil || f.ScheduleLine == 0 {
		return nil
	}
	return f.Metadata.Owners()
}

// openedLately returns when proposals were opened, those of the last hour at least, and the time by GitHub's clock.
func (c *Client) openedLately(ctx context.Context, repo repoName) (opened []time.Time, now time.Time, err error) {
	now = time.Now()
	pulls, err := allPages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		pulls, res, err := c.gh.PullRequests.List(ctx, repo.owner, repo.name, &github.PullRequestListOptions{
			State: "all", Sort: "created", Direction: "desc", ListOptions: page,
		})
		if err != nil {
			return nil, nil, err
		}
		if date, err := http.ParseTime(res.Header.Get("Date")); err == nil {
			now = date
		}
		if len(pulls) > 0 && now.Sub(pulls[len(pulls)-1].GetCreatedAt().Time) > time.Hour {
			res.NextPage = 0
		}
		return pulls, res, nil
	})
	for _, pr := range pulls {
		if isProposal(pr) {
			opened = append(opened, pr.GetCreatedAt().Time)
		}
	}
	return opened, now, explain(err, "list the pull requests of "+repo.String(), needPulls)
}

// ownersByFile returns who owns each schedule on the default branch, or would with the open proposals.
func (c *Client) ownersByFile(ctx context.Context, s *snapshot, open []*github.PullRequest) (map[string][]string, error) {
	owners := map[string][]string{}
	for _, f := range s.files {
		owners[f.name] = ownersOf(f.parsed)
	}
	for _, pr := range open {
		files, err := allPages(func(page github.ListOptions) ([]*github.CommitFile, *github.Response, error) {
			return c.gh.PullRequests.ListFiles(ctx, s.repo.owner, s.repo.name, pr.GetNumber(), &page)
		})
		if err != nil {
			return nil, explain(err, "list the files of "+pr.GetHTMLURL(), needPulls)
		}
		for _, file := range files {
			dir, name := path.Split(file.GetFilename())
			if dir != workflow.Dir+"/" || !workflow.IsFileName(name) {
				continue
			}
			data, err := c.readFile(ctx, s.repo, pr.GetHead().GetSHA(), file.GetFilename())
			if err != nil {
				return nil, err
			}
			owners[name] = append(owners[name], ownersOf(parsedOrNil(data))...)
		}
	}
	return owners, nil
}
