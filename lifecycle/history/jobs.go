package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// longestWait is how long GitHub keeps a job queued.
	longestWait = 24 * time.Hour
	// entryBatch is how many entries are read at a time, so that a slow caller holds no transaction.
	entryBatch = 500
)

// JobPage is some jobs, the latest first.
type JobPage struct {
	Jobs []Job
	// Next is the Filter.Page of the jobs before these, or empty if there are none. It is safe in a URL.
	Next string
}

// ErrBadPage means that a Filter's Page did not come from a JobPage.
var ErrBadPage = errors.New("not a page of history")

// Jobs returns a page of the jobs that match.
func (r *Reader) Jobs(ctx context.Context, f Filter) (JobPage, error) {
	before := jobKey(math.MaxInt64)
	if !f.Until.IsZero() {
		before = firstKey(f.Until)
	}
	if f.Page != "" {
		key, err := strconv.ParseUint(f.Page, 36, 63)
		if err != nil {
			return JobPage{}, fmt.Errorf("%q is %w", f.Page, ErrBadPage)
		}
		before = min(before, jobKey(key))
	}
	limit := orDefault(f.Limit, 50)
	return read(ctx, r, func(q querier) (page JobPage, err error) {
		views, err := q.matching(f, before, limit+1)
		if len(views) > limit {
			views, page.Next = views[:limit], strconv.FormatInt(int64(views[limit-1].key), 36)
		}
		for _, v := range views {
			page.Jobs = append(page.Jobs, *v.job(time.Now()))
		}
		return page, err
	})
}

// Find returns the entry of a job's id or a worker's name, or ErrNotFound.
func (r *Reader) Find(ctx context.Context, ref string) (Entry, error) {
	if ref == "" {
		return Entry{}, notFound(ref)
	}
	return read(ctx, r, func(q querier) (Entry, error) {
		v, err := q.jobView("id", ref)
		if err == nil && v == nil {
			v, err = q.jobView("runner", ref)
		}
		if err != nil {
			return Entry{}, err
		}
		if v != nil {
			return q.entry(v)
		}
		w, err := q.worker(ref)
		if err == nil && w == nil {
			err = notFound(ref)
		}
		return Entry{Worker: w.worker(time.Now())}, err
	})
}

func notFound(ref string) error { return fmt.Errorf("%q: %w", ref, ErrNotFound) }

// jobView returns the latest job with a value in a column, or nil.
func (q querier) jobView(column, value string) (*jobView, error) {
	views, err := q.jobViews(`WHERE jobs.`+column+` = ? ORDER BY jobs.key DESC LIMIT 1`, value)
	if err != nil || len(views) == 0 {
		return nil, err
	}
	return &views[0], nil
}

func (q querier) entry(v *jobView) (Entry, error) {
	w, err := q.worker(v.Runner)
	return Entry{Job: v.job(time.Now()), Worker: w.worker(time.Now())}, err
}

// Entries yields every job and worker first seen since a time: the jobs, oldest first, then the workers that had none.
func (r *Reader) Entries(ctx context.Context, since time.Time) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for _, next := range []func(querier) ([]Entry, error){jobsSince(since), joblessSince(since)} {
			for more := true; more; {
				entries, err := read(ctx, r, next)
				if err != nil {
					yield(Entry{}, err)
					return
				}
				for _, e := range entries {
					if !yield(e, nil) {
						return
					}
				}
				more = len(entries) == entryBatch
			}
		}
	}
}

// jobsSince returns a function that reads the next batch of jobs.
func jobsSince(since time.Time) func(querier) ([]Entry, error) {
	from := firstKey(since)
	return func(q querier) ([]Entry, error) {
		views, err := q.jobViews(`WHERE jobs.key >= ? ORDER BY jobs.key LIMIT ?`, from, entryBatch)
		if err != nil || len(views) == 0 {
			return nil, err
		}
		from = views[len(views)-1].key + 1
		workers, err := q.workersOf(views)
		now := time.Now()
		byName := map[string]*Worker{}
		for _, w := range workers {
			byName[w.Name] = w.worker(now)
		}
		entries := make([]Entry, len(views))
		for i, v := range views {
			entries[i] = Entry{Job: v.job(now), Worker: byName[v.Runner]}
		}
		return entries, err
	}
}

// workersOf reads the workers of some jobs. It goes by key, as each look-up by name reads another page of a large index.
func (q querier) workersOf(views []jobView) ([]workerRow, error) {
	var keys []int64
	for _, v := range views {
		if v.workerKey.Valid {
			keys = append(keys, v.workerKey.V)
		}
	}
	return collect(q, (*workerRow).columns, `SELECT * FROM workers WHERE key IN (SELECT value FROM json_each(?))`, jsonColumn(&keys))
}

// joblessSince returns a function that reads the next batch of workers without a job.
func joblessSince(since time.Time) func(querier) ([]Entry, error) {
	var after int64
	return func(q querier) (entries []Entry, err error) {
		workers, err := collect(q, (*workerRow).columns, `SELECT * FROM workers
			WHERE key > ? AND coalesce(created, heard) >= ? AND NOT EXISTS (SELECT 1 FROM jobs WHERE runner = workers.name)
			ORDER BY key LIMIT ?`, after, since.UnixMicro(), entryBatch)
		for _, w := range workers {
			entries = append(entries, Entry{Worker: w.worker(time.Now())})
			after = w.key.V
		}
		return entries, err
	}
}

// job returns the job as it stands at a time. That of a nil view is nil.
func (v *jobView) job(now time.Time) *Job {
	if v == nil {
		return nil
	}
	j := v.Job
	j.Seen = v.key.time()
	j.Cause = v.cause.V
	j.Ended = earliest(j.Ended, v.workerEnded)
	j.URL = runURL(j.Scope, j.Repository, j.RunID)
	j.Attempt = v.attempt.V
	j.CheckRunID = v.checkRunID.V
	if j.URL != "" && j.CheckRunID > 0 {
		j.JobURL = fmt.Sprintf("%s/job/%d", j.URL, j.CheckRunID)
	}
	_, ref := splitWorkflow(j.Workflow)
	j.Branch = cmp.Or(v.branch.V, shortRef(ref))
	switch {
	case !j.Ended.IsZero():
		j.State = JobEnded
	case j.Result == github.ResultLapsed:
		j.State = JobLapsed
	case j.Runner == "" && now.Sub(j.Seen) < longestWait:
		j.State = JobWaiting
	case j.Runner != "" && now.Sub(timing.Latest(v.workerHeard, j.Started)) < presumeEndedAfter:
		j.State = JobRunning
	default:
		j.State = JobUnknown
	}
	j.undoStepBack(now)
	return &j
}

// undoStepBack keeps a step back of the host's clock from making a job's wait or run time negative.
func (j *Job) undoStepBack(now time.Time) {
	switch {
	case j.State == JobWaiting:
		j.Seen = earliest(j.Seen, now)
	case j.Ended.IsZero() && j.Started.After(now):
		j.Started = now
	case j.Ended.IsZero() || !j.Ended.Before(j.Started):
	case j.StartedAt.IsZero() || j.FinishedAt.Before(j.StartedAt):
		j.Started = time.Time{}
	default:
		j.Started = j.Ended.Add(-j.FinishedAt.Sub(j.StartedAt))
	}
}

// worker returns the worker as it stands at a time. That of a nil row is nil.
func (w *workerRow) worker(now time.Time) *Worker {
	if w == nil {
		return nil
	}
	worker := w.Worker
	switch {
	case !w.Ended.IsZero():
		worker.State = ""
	case w.State == "" || (w.State != lifecycle.Stopped && w.State != lifecycle.Preparing && now.Sub(w.heard) >= presumeEndedAfter):
		worker.State = WorkerUnknown
	}
	return &worker
}

// runURL returns the page of a run on a scope's host, or "".
func runURL(scope, repository string, run int64) string {
	at, err := url.Parse(scope)
	owner, name, _ := strings.Cut(repository, "/")
	if err != nil || at.Host == "" || (at.Scheme != "https" && at.Scheme != "http") || owner == "" || name == "" || run <= 0 {
		return ""
	}
	return fmt.Sprintf("%s://%s/%s/%s/actions/runs/%d", at.Scheme, at.Host, url.PathEscape(owner), url.PathEscape(name), run)
}
