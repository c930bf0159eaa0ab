package history

import (
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// These test a job against the arguments of [Filter.arguments].
const (
	kindMatches = `(:profile = '' OR kinds.profile = :profile) AND (:repository = '' OR kinds.repository = :repository)
		AND (:result = '' OR kinds.result = :result) AND (:tier = '' OR kinds.tier = :tier) AND (:name = '' OR instr(kinds.name, :name))`
	fileMatches = fileColumn + ` IN (SELECT value FROM json_each(:files)) AND lower(substr(workflow, 1, length(:folder))) = :folder`
	refMatches  = refColumn + ` IN (:branch, 'refs/heads/' || :branch, 'refs/tags/' || :branch)`
	// The trace knows better than the workflow's ref, which for a reusable workflow is not the run's.
	branchMatches = `(coalesce((SELECT branch = :branch FROM job_contexts WHERE worker = runner), ` + refMatches + `)
		OR (:branch LIKE 'refs/pull/%' AND ` + refMatches + `))`
	jobMatches = `EXISTS (SELECT 1 FROM kinds WHERE kinds.key = +kind AND ` + kindMatches + `)
		AND (:workflow = '' OR ` + fileMatches + `) AND (:branch = '' OR ` + branchMatches + `)
		AND (:cause = '' OR EXISTS (SELECT 1 FROM workers WHERE workers.name = runner AND +cause = :cause))`
)

// Each of these uses an index to find the keys of the jobs that one part of a filter may match.
const (
	keysByKind     = `SELECT key FROM jobs INDEXED BY jobs_by_kind WHERE kind IN (SELECT key FROM kinds WHERE ` + kindMatches + `)`
	keysByWorkflow = `SELECT key FROM jobs WHERE ` + fileMatches
	keysByBranch   = `SELECT key FROM jobs WHERE ` + refMatches + `
		UNION ALL SELECT key FROM job_contexts CROSS JOIN jobs ON runner = worker WHERE branch = :branch`
	keysByCause = `SELECT jobs.key FROM workers CROSS JOIN jobs ON runner = workers.name WHERE cause = :cause AND cause != 'finished'`
)

const (
	// What more than one job in commonOneIn matches is common.
	commonOneIn = 40
	// manyKeys is more than are worth looking up, as reading the jobs in order would fill a page sooner.
	manyKeys = 20_000

	inPeriod    = ` key >= :from AND key < :to `
	latestFirst = ` ORDER BY key DESC LIMIT :n`
	amongLatest = `SELECT key FROM jobs WHERE` + inPeriod + `AND ` + jobMatches + latestFirst
)

func (f Filter) arguments() []any {
	files, _ := json.Marshal(workflowFiles(f.Workflow)) // strings cannot fail
	folder := repositoryFolder.FindString(strings.ToLower(f.Workflow))
	return []any{
		sql.Named("profile", f.Profile), sql.Named("repository", strings.ToLower(f.Repository)), sql.Named("result", strings.ToLower(f.Result)),
		sql.Named("tier", f.Tier), sql.Named("name", strings.ToLower(f.Name)), sql.Named("cause", f.Cause),
		sql.Named("workflow", f.Workflow), sql.Named("files", string(files)), sql.Named("folder", folder), sql.Named("branch", shortRef(f.Branch)),
	}
}

// matching returns the latest n jobs before a key that match a filter.
// A common filter fills them from the latest jobs. For a rare one, the rest are looked up in an index.
func (q querier) matching(f Filter, before jobKey, n int) ([]jobView, error) {
	find := func(keys string, from, to jobKey, n int) ([]jobView, error) {
		args := append(f.arguments(), sql.Named("from", from), sql.Named("to", to), sql.Named("n", n))
		return q.jobViews(`WHERE jobs.key IN (`+keys+`) ORDER BY jobs.key DESC`, args...)
	}
	since := firstKey(f.Since)
	var recent jobKey
	err := q.row(`SELECT coalesce((SELECT key FROM jobs WHERE key >= ?1 AND key < ?2 ORDER BY key DESC LIMIT 1 OFFSET ?3), ?1)`,
		since, before, commonOneIn*n).Scan(&recent)
	if err != nil {
		return nil, err
	}
	views, err := find(amongLatest, recent, before, n)
	if err != nil || len(views) == n || recent == since {
		return views, err
	}
	keys, err := q.rareKeys(f)
	if err != nil {
		return nil, err
	}
	older, err := find(keys, since, recent, n-len(views))
	return append(views, older...), err
}

// rareKeys returns the quickest query for the keys of the jobs that match a filter which few do.
func (q querier) rareKeys(f Filter) (string, error) {
	if f.Workflow == "" && f.Branch == "" && f.Cause == "" {
		return keysByKind + ` AND` + inPeriod + latestFirst, nil
	}
	for _, keys := range f.indexes() {
		query, err := q.withContexts(`SELECT count(*) FROM (` + keys + ` LIMIT :n)`)
		if err != nil {
			return "", err
		}
		var count int
		if err := q.row(query, append(f.arguments(), sql.Named("n", manyKeys))...).Scan(&count); err != nil {
			return "", err
		}
		if count < manyKeys {
			return `SELECT key FROM jobs WHERE key IN (` + keys + `) AND` + inPeriod + `AND ` + jobMatches + latestFirst, nil
		}
	}
	return amongLatest, nil
}

// indexes returns the queries for keys that suit a filter.
func (f Filter) indexes() (queries []string) {
	if f.Cause != "" && f.Cause != lifecycle.CauseFinished {
		queries = append(queries, keysByCause)
	}
	if f.Branch != "" {
		queries = append(queries, keysByBranch)
	}
	if f.Workflow != "" {
		queries = append(queries, keysByWorkflow)
	}
	return append(queries, keysByKind)
}
