package history

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// maxMatches is the most jobs that a search reads. A run's matrix has at most 256.
const maxMatches = 1000

// Search returns the jobs that a query's numbers stand for, oldest first. It ignores Ref, which is for [Reader.Find].
//
// Only a runner's trace tells a job's attempt and the number of its page. A job without them may be the
// one that is meant, so it is returned unless another is known to be.
func (r *Reader) Search(ctx context.Context, query Query) ([]Job, error) {
	return read(ctx, r, func(q querier) ([]Job, error) {
		keys := `SELECT key FROM jobs WHERE ?1 != 0 AND run_id = ?1
			UNION ALL SELECT key FROM job_contexts CROSS JOIN jobs ON runner = worker WHERE ?2 != 0 AND check_run_id = ?2
			UNION ALL SELECT key FROM jobs WHERE ?3 != 0 AND ` + refColumn + ` = ?4 AND repository = ?5 COLLATE NOCASE`
		views, err := q.jobViews(`WHERE jobs.key IN (`+keys+`) ORDER BY jobs.key DESC LIMIT ?6`,
			query.RunID, query.CheckRunID, query.PullRequest, fmt.Sprintf("refs/pull/%d/merge", query.PullRequest), query.Repository, maxMatches)
		var jobs []Job
		for _, v := range slices.Backward(views) {
			jobs = append(jobs, *v.job(time.Now()))
		}
		return query.Narrow(jobs), err
	})
}

// Narrow keeps those of a run's or a pull request's jobs that the query may mean, in place.
// [Reader.Search] does that for one history. Call it for the jobs of several together.
func (q Query) Narrow(jobs []Job) []Job {
	jobs = slices.DeleteFunc(jobs, q.isElsewhere)
	isLink := q.Ref == ""
	// Runs and jobs' pages are numbered separately, so a bare number can be both. The run comes first.
	if !isLink && q.RunID != 0 && slices.ContainsFunc(jobs, func(j Job) bool { return j.RunID == q.RunID }) {
		return slices.DeleteFunc(jobs, func(j Job) bool { return j.RunID != q.RunID })
	}
	if i := slices.IndexFunc(jobs, func(j Job) bool { return j.CheckRunID != 0 && j.CheckRunID == q.CheckRunID }); i >= 0 {
		return jobs[i : i+1]
	}
	if q.PullRequest != 0 {
		jobs = ofLatestRuns(jobs)
	}
	return slices.DeleteFunc(jobs, func(j Job) bool {
		return isLink && (differ(q.CheckRunID, j.CheckRunID) || differ(q.Attempt, j.Attempt))
	})
}

// differ reports whether two numbers are both known, and not the same.
func differ(a, b int64) bool { return a != 0 && b != 0 && a != b }

// isElsewhere reports whether a job is known to be of another host or repository than a link.
func (q Query) isElsewhere(j Job) bool {
	if q.Host == "" {
		return false
	}
	scope, err := url.Parse(j.Scope)
	otherHost := err == nil && siteOf(scope) != q.Host
	otherRepository := j.Repository != "" && !strings.EqualFold(j.Repository, q.Repository)
	return otherHost || otherRepository
}

// ofLatestRuns keeps the jobs of each workflow's latest run, as a pull request's page does.
func ofLatestRuns(jobs []Job) []Job {
	latest := map[string]int64{}
	for _, j := range jobs {
		latest[j.Workflow] = max(latest[j.Workflow], j.RunID)
	}
	return slices.DeleteFunc(jobs, func(j Job) bool { return j.RunID != latest[j.Workflow] })
}
