package history

import (
	"cmp"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

// contextVersion is the first version of the database that has the table job_contexts.
const contextVersion = 5

// noContexts starts a query of an earlier version, and stands in for the table.
const noContexts = `WITH job_contexts (worker, check_run_id, attempt, branch) AS (SELECT NULL, NULL, NULL, NULL WHERE 0) `

// withContexts returns a query that reads job_contexts, in a form that the database's version can run.
func (q querier) withContexts(query string) (string, error) {
	v, err := version(q)
	if v < contextVersion {
		query = noContexts + query
	}
	return query, err
}

// addContext stores what a worker's trace says of its job. The first stays, as the job can forge later ones.
func (q querier) addContext(worker string, c runnerlog.JobContext) error {
	return q.exec(`INSERT OR IGNORE INTO job_contexts VALUES (?, ?, ?, nullif(?, ''))`,
		worker, c.CheckRunID, c.Attempt, cmp.Or(c.HeadRef, shortRef(c.Ref)))
}

// shortRef returns the name of a branch or a tag, given that or its full ref. Any other ref stays as it is.
func shortRef(ref string) string {
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return branch
	}
	return strings.TrimPrefix(ref, "refs/tags/")
}
