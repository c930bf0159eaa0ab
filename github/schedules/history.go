package schedules

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const historyQuery = `query History($owner: String!, $name: String!, $head: String!, $path: String!) {
  repository(owner: $owner, name: $name) {
    object(expression: $head) {
      ... on Commit {
        history(first: 10, path: $path) {
          nodes {
            committedDate
            associatedPullRequests(first: 1) { nodes { mergedAt } }
            file(path: $path) { object { ... on Blob { text } } }
          }
        }
      }
    }
  }
}`

type historyReply struct {
	Repository struct {
		Object struct{ History struct{ Nodes []revision } }
	}
}

// A revision is a commit that changed a file.
type revision struct {
	CommittedDate          time.Time
	AssociatedPullRequests struct {
		Nodes []struct{ MergedAt time.Time }
	}
	File struct{ Object struct{ Text string } }
}

// reachedBranchAt returns when the commit reached the default branch, which for a merged one is after its date.
func (r revision) reachedBranchAt() time.Time {
	at := r.CommittedDate
	for _, pull := range r.AssociatedPullRequests.Nodes {
		at = timing.Latest(at, pull.MergedAt)
	}
	return at
}

// cronsChanged returns a time since which a file is known to have had its present
// crons. It looks back through ten revisions, and stops at one that is older than enough.
func (c *Client) cronsChanged(ctx context.Context, s *snapshot, f *workflowFile, enough time.Time) (time.Time, error) {
	reply, err := query[historyReply](ctx, c, historyQuery, variables{"owner": s.repo.owner, "name": s.repo.name, "head": s.head, "path": f.path()})
	revisions := reply.Repository.Object.History.Nodes
	// Otherwise an error is about one field: pull requests that the token may not see, or a revision without the file.
	if len(revisions) == 0 {
		return time.Time{}, explain(err, "read the history of "+s.title(f), needContentsRead)
	}
	since := revisions[0].reachedBranchAt()
	for _, r := range revisions[1:] {
		if since.Before(enough) || !hasEntries(r.File.Object.Text, f.parsed.Entries) {
			break
		}
		since = r.reachedBranchAt()
	}
	return since, nil
}

func hasEntries(text string, entries []workflow.Entry) bool {
	file, err := workflow.Parse([]byte(text))
	return err == nil && slices.EqualFunc(file.Entries, entries, func(a, b workflow.Entry) bool {
		return a.Expr.String() == b.Expr.String() && a.Timezone == b.Timezone
	})
}
