package history

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

var errMalformed = errors.New("a stored value is malformed")

// stamp is a time in a column.
type stamp time.Time

func (s stamp) Value() (driver.Value, error) {
	if time.Time(s).IsZero() {
		return nil, nil
	}
	return time.Time(s).UnixMicro(), nil
}

func (s *stamp) Scan(value any) error {
	*s = stamp{}
	if micros, ok := value.(int64); ok {
		*s = stamp(time.UnixMicro(micros))
	}
	return nil
}

// asJSON is a value in a column, as JSON.
type asJSON[T any] struct{ value *T }

func jsonColumn[T any](value *T) asJSON[T] { return asJSON[T]{value} }

func (j asJSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON[T]) Scan(value any) error {
	if text, ok := value.(string); ok && json.Unmarshal([]byte(text), j.value) != nil {
		return errMalformed
	}
	return nil
}

// progress is how far a worker's output has come.
type progress struct {
	lines, bytes int64
	cursor       string
}

// workerRow is a row of workers.
type workerRow struct {
	Worker
	// heard is when a manager last knew of it.
	heard time.Time
	// presumed reports that nobody saw it end, so that news of it undoes Ended.
	presumed bool
	output   progress
	key      sql.Null[int64]
}

// columns are in the table's order.
func (w *workerRow) columns() []any {
	return []any{
		&w.Name, &w.Profile, &w.Scope, &w.State,
		(*stamp)(&w.Created), (*stamp)(&w.Parked), (*stamp)(&w.Leased), (*stamp)(&w.Launched),
		(*stamp)(&w.JobStarted), (*stamp)(&w.Exited), (*stamp)(&w.Ended),
		jsonColumn(&w.Cost), jsonColumn(&w.Resources), &w.SpecHash, &w.Tier, &w.Cause, &w.ExitCode, &w.Problem,
		(*stamp)(&w.heard), &w.presumed, &w.output.lines, &w.output.bytes, &w.output.cursor, &w.key,
	}
}

// worker returns the worker of a name, or nil.
func (q querier) worker(name string) (*workerRow, error) {
	return first(q, (*workerRow).columns, `SELECT * FROM workers WHERE name = ?`, name)
}

// A jobKey orders jobs. It is the millisecond in which the job was first seen,
// as nanoseconds, plus how many were seen before it in that millisecond.
type jobKey int64

const keysPerMilli = 1_000_000

// firstKey returns the lowest key of a time's millisecond.
func firstKey(t time.Time) jobKey {
	const lastMilli = 1<<63/keysPerMilli - 1
	return jobKey(min(max(t.UnixMilli(), 0), lastMilli) * keysPerMilli)
}

func (k *jobKey) columns() []any { return []any{k} }

func (k jobKey) time() time.Time { return time.UnixMilli(int64(k / keysPerMilli)) }

// jobRow is a row of jobs. What [jobView.job] works out is not stored in it.
type jobRow struct {
	Job
	key  jobKey
	kind int64
	// assigned is when this host heard of the assignment.
	assigned time.Time
}

// columns are in the table's order.
func (j *jobRow) columns() []any {
	return []any{
		&j.key, &j.kind, &j.ID, &j.Runner, &j.Profile, &j.Scope,
		&j.Name, &j.Repository, &j.Workflow, &j.RunID, &j.Trigger, jsonColumn(&j.Labels), &j.Result, &j.Tier,
		(*stamp)(&j.QueuedAt), (*stamp)(&j.AssignedAt), (*stamp)(&j.StartedAt), (*stamp)(&j.FinishedAt),
		(*stamp)(&j.assigned), (*stamp)(&j.Started), (*stamp)(&j.Ended),
		&j.Wait.Total, &j.Wait.Withheld, &j.Wait.Preparing, &j.Wait.Connecting,
		&j.Wait.Queued, &j.Wait.LowerBound, &j.Lapses, (*stamp)(&j.LapsedAt),
	}
}

// job returns the latest job that meets a condition, or nil.
func (q querier) job(condition string, args ...any) (*jobRow, error) {
	return first(q, (*jobRow).columns, `SELECT * FROM jobs WHERE `+condition+` ORDER BY key DESC LIMIT 1`, args...)
}

// jobView is a job with what its worker's row and trace say about it.
type jobView struct {
	jobRow
	workerKey                sql.Null[int64]
	cause                    sql.Null[lifecycle.Cause]
	workerEnded, workerHeard time.Time
	checkRunID, attempt      sql.Null[int64]
	branch                   sql.Null[string]
}

// The job's columns come last, as a database of an earlier version lacks the last of them.
const selectJobViews = `SELECT workers.key, workers.cause, workers.ended, workers.heard, check_run_id, attempt, branch, jobs.* FROM jobs
	LEFT JOIN workers ON workers.name = jobs.runner LEFT JOIN job_contexts ON job_contexts.worker = jobs.runner `

func (v *jobView) columns() []any {
	joined := []any{&v.workerKey, &v.cause, (*stamp)(&v.workerEnded), (*stamp)(&v.workerHeard), &v.checkRunID, &v.attempt, &v.branch}
	return append(joined, v.jobRow.columns()...)
}

// jobViews returns the jobs that the rest of a query selects, from its WHERE on.
func (q querier) jobViews(rest string, args ...any) ([]jobView, error) {
	query, err := q.withContexts(selectJobViews + rest)
	if err != nil {
		return nil, err
	}
	return collect(q, (*jobView).columns, query, args...)
}

// put writes a row over any with the same key, and returns its key.
func (q querier) put(table string, columns []any) (key int64, err error) {
	return q.insert(`INSERT OR REPLACE INTO `+table+` VALUES (?`+strings.Repeat(", ?", len(columns)-1)+`)`, columns...)
}
