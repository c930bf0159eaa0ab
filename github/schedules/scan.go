package schedules

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// A snapshot is a repository's workflow files, as its default branch has them.
type snapshot struct {
	repo             repoName // as GitHub spells it
	url              string
	branch, head     string // empty if the repository has no commits
	public, archived bool
	pushed           time.Time
	files            []*workflowFile // sorted by name
}

// A workflowFile is a file in the workflows folder, scheduled or not.
type workflowFile struct {
	name   string
	sha    string // of its blob
	data   []byte
	parsed *workflow.File // nil if err is not
	err    error
	// listed is nil if GitHub does not list the file as a workflow, or was not asked.
	listed *github.Workflow
}

func (f *workflowFile) path() string    { return workflow.Dir + "/" + f.name }
func (f *workflowFile) scheduled() bool { return f.parsed != nil && f.parsed.ScheduleLine > 0 }

// scan reads a repository's workflow files and their states. Starting from the
// files leaves out built-in workflows, and those that only other branches have.
func (c *Client) scan(ctx context.Context, repo repoName) (*snapshot, error) {
	s, err := c.readFiles(ctx, repo)
	if err != nil || len(s.files) == 0 {
		return s, err
	}
	listed, err := allPages(func(page github.ListOptions) ([]*github.Workflow, *github.Response, error) {
		list, res, err := c.gh.Actions.ListWorkflows(ctx, s.repo.owner, s.repo.name, &page)
		if err != nil {
			return nil, nil, err
		}
		return list.Workflows, res, nil
	})
	if err != nil {
		return nil, explain(err, "list the workflows of "+s.repo.String(), needActionsRead)
	}
	for _, w := range listed {
		for _, f := range s.files {
			if f.path() == w.GetPath() && w.GetState() != "deleted" {
				f.listed = w
			}
		}
	}
	return s, nil
}

// REST would take a request for each file.
const folderQuery = `query Folder($owner: String!, $name: String!, $folder: String!) {
  repository(owner: $owner, name: $name) {
    nameWithOwner url isPrivate isArchived pushedAt
    defaultBranchRef { name target { oid } }
    object(expression: $folder) {
      ... on Tree { entries { name type oid object { ... on Blob { byteSize text } } } }
    }
  }
}`

type folderReply struct {
	Repository struct {
		NameWithOwner, URL    string
		IsPrivate, IsArchived bool
		PushedAt              time.Time
		DefaultBranchRef      struct {
			Name   string
			Target struct{ OID string }
		}
		Object struct{ Entries []treeEntry }
	}
}

type treeEntry struct {
	Name, Type, OID string
	Object          struct {
		ByteSize int
		Text     string
	}
}

// readFiles is scan without the states, for which the token needs no Actions permission.
func (c *Client) readFiles(ctx context.Context, repo repoName) (*snapshot, error) {
	reply, err := query[folderReply](ctx, c, folderQuery, variables{"owner": repo.owner, "name": repo.name, "folder": "HEAD:" + workflow.Dir})
	if err != nil {
		return nil, explain(err, "read "+repo.String(), needContentsRead)
	}
	r := reply.Repository
	s := &snapshot{
		url: r.URL, branch: r.DefaultBranchRef.Name, head: r.DefaultBranchRef.Target.OID,
		public: !r.IsPrivate, archived: r.IsArchived, pushed: r.PushedAt,
	}
	s.repo, err = parseRepo(r.NameWithOwner)
	if err != nil {
		return nil, fmt.Errorf("read %s: the reply names no repository: check that the URL is a GitHub server's", repo)
	}
	for _, entry := range r.Object.Entries {
		if entry.Type != "blob" || !workflow.IsFileName(entry.Name) {
			continue
		}
		f := &workflowFile{name: entry.Name, sha: entry.OID}
		f.data, f.err = c.exactBytes(ctx, s.repo, entry)
		if f.err == nil {
			f.parsed, f.err = workflow.Parse(f.data)
		}
		s.files = append(s.files, f)
	}
	slices.SortFunc(s.files, func(a, b *workflowFile) int { return strings.Compare(a.name, b.name) })
	return s, ctx.Err()
}

// exactBytes returns a file as it was committed. GraphQL may cut a text short,
// convert its encoding or leave it out, all of which show in the blob's hash.
func (c *Client) exactBytes(ctx context.Context, repo repoName, entry treeEntry) ([]byte, error) {
	text := entry.Object.Text
	if fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))) == entry.OID {
		return []byte(text), nil
	}
	if entry.Object.ByteSize > workflow.MaxSize {
		return nil, fmt.Errorf("the file has %d bytes, and at most %d are read", entry.Object.ByteSize, workflow.MaxSize)
	}
	data, _, err := c.gh.Git.GetBlobRaw(ctx, repo.owner, repo.name, url.PathEscape(entry.OID))
	return data, explain(err, "read the file", needContentsRead)
}

// find returns the file that a user's name for a workflow means.
func (s *snapshot) find(text string) (*workflowFile, error) {
	name, err := parseWorkflow(text)
	if err != nil {
		return nil, err
	}
	var matches []*workflowFile
	var names []string
	for _, f := range s.files {
		switch f.name {
		case name:
			return f, nil
		case name + ".yml", name + ".yaml":
			matches = append(matches, f)
		}
		names = append(names, f.name)
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, invalidf("%s has both %q and %q: give the extension", s.repo, matches[0].name, matches[1].name)
	case len(names) == 0:
		return nil, notFoundf("%s has no workflows on its default branch", s.repo)
	}
	return nil, notFoundf("%s has no workflow %q on its default branch: it has %q", s.repo, name, names)
}

// state returns whether GitHub fires a file's schedule.
func (s *snapshot) state(f *workflowFile) State {
	switch {
	case s.archived:
		return StateArchived
	case f.listed == nil:
		return StateUnknown
	}
	return State(f.listed.GetState())
}

// problems returns what cannot be read of a file.
func (s *snapshot) problems(f *workflowFile) []Problem {
	if e, ok := errors.AsType[*workflow.Error](f.err); ok {
		return []Problem{{s.repo.String(), f.name, e.Line, e.Message}}
	}
	if f.err != nil {
		return []Problem{s.problem(f, f.err)}
	}
	var problems []Problem
	for _, p := range f.parsed.Problems {
		problems = append(problems, Problem{s.repo.String(), f.name, p.Line, p.Message})
	}
	return problems
}

func (s *snapshot) problem(f *workflowFile, err error) Problem {
	return Problem{Repository: s.repo.String(), Workflow: f.name, Message: err.Error()}
}

// schedule describes a scheduled file, but for its last run.
func (s *snapshot) schedule(f *workflowFile, now time.Time) Schedule {
	meta := f.parsed.Metadata
	out := Schedule{
		Repository: s.repo.String(), Workflow: f.name, Name: f.parsed.Name,
		URL:   s.url + "/actions/workflows/" + url.PathEscape(f.name),
		State: s.state(f), Crons: []Cron{}, Dispatchable: f.parsed.Dispatch,
		Owner: meta.Owner, RiskTier: meta.RiskTier, Tags: meta.Tags, CatchUp: meta.CatchUp,
		CostBudget: meta.Text(workflow.KeyCostBudget), ExpiresAt: meta.Expires, Expired: meta.Expired(now),
	}
	for _, e := range f.parsed.Entries {
		out.Crons = append(out.Crons, Cron{Expression: strings.TrimSpace(e.Cron), Timezone: e.Timezone, Words: e.Expr.Words(), Line: e.Line})
	}
	if next, ok := f.parsed.Next(now); ok && out.State == StateActive {
		out.NextRun = next.UTC()
	}
	return out
}

// readFile returns any file at a branch or commit, and nil if it is not there.
func (c *Client) readFile(ctx context.Context, repo repoName, ref, path string) ([]byte, error) {
	// go-github's GetContents refuses a name with two dots in a row, such as a..b.yml, which GitHub allows.
	address := url.URL{Path: "repos/" + repo.String() + "/contents/" + path, RawQuery: url.Values{"ref": {ref}}.Encode()}
	req, err := c.gh.NewRequest(http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	var reply json.RawMessage
	_, err = c.gh.Do(ctx, req, &reply)
	var file github.RepositoryContent
	what := fmt.Sprintf("read %s of %s", path, repo)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return nil, nil
	case err != nil:
		return nil, explain(err, what, needContentsRead)
	case json.Unmarshal(reply, &file) != nil, file.GetEncoding() != "base64": // a folder is a list
		return nil, fmt.Errorf("%s: it is not a file of at most 1 MB", what)
	}
	text, err := file.GetContent()
	return []byte(text), explain(err, what, needContentsRead)
}
