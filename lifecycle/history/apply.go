package history

import (
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// change is a transaction that keeps the hours' sums and usage true to the rows that it writes.
type change struct {
	querier
	tally tally
	stale staleUsage
}

// identity says which worker is meant.
type identity struct{ name, profile, scope string }

func (c change) apply(e *lifecycle.Event) error {
	if e.Kind == lifecycle.WorkerChanged || e.Kind == lifecycle.WorkerEnded {
		return c.applyToWorker(e)
	}
	if e.Job.ID == "" && e.Job.Runner == "" {
		return nil
	}
	return c.updateJob(e, e.Job.ID, e.Job.Runner, (*jobRow).hear)
}

func (c change) applyToWorker(e *lifecycle.Event) error {
	s := &e.Worker
	w, err := c.updateWorker(identity{s.Name, e.Profile, e.Scope}, func(w *workerRow) { w.hear(e) })
	if err != nil || (w.JobStarted.IsZero() && s.Job.ID == "" && s.Job.Name == "") {
		return err
	}
	return c.updateJob(e, s.Job.ID, s.Name, (*jobRow).hearOfWorker)
}

// updateWorker edits a worker's row, which it makes if need be.
func (c change) updateWorker(id identity, edit func(*workerRow)) (*workerRow, error) {
	w, err := c.worker(id.name)
	if err != nil {
		return nil, err
	}
	if w == nil {
		w = &workerRow{Worker: Worker{Name: id.name, Profile: id.profile, Scope: id.scope}}
	}
	c.tally.addWorker(w.Worker, -1)
	hadEnded := !w.Ended.IsZero()
	edit(w)
	c.tally.addWorker(w.Worker, +1)
	if hadEnded || !w.Ended.IsZero() {
		c.stale.workers[w.Name] = true
	}
	w.key.V, err = c.put("workers", w.columns())
	return w, err
}

// updateJob has the job of an id or a runner, either of which may be empty, hear an event.
func (c change) updateJob(e *lifecycle.Event, id, runner string, hear func(*jobRow, *lifecycle.Event)) error {
	j, err := c.takeJob(e, id, runner)
	if err != nil || j == nil {
		return err
	}
	c.stale.jobs[j.key] = true
	hear(j, e)
	w, err := c.worker(j.Runner)
	if err != nil {
		return err
	}
	if w == nil {
		w = &workerRow{}
	}
	j.settle(w.Worker)
	j.kind, err = c.kindOf(j)
	if err != nil {
		return err
	}
	c.tally.addJob(j, +1)
	_, err = c.put("jobs", j.columns())
	return err
}

// takeJob finds or makes a job, and takes it out of the sums. A job that was
// known by its id and by its runner's output becomes one once an event names both.
// It returns nil for a job that has been dropped, so that it is not counted twice.
func (c change) takeJob(e *lifecycle.Event, id, runner string) (*jobRow, error) {
	var named, running *jobRow
	var errNamed, errRunning error
	if id != "" {
		named, errNamed = c.job(`id = ? AND scope = ?`, id, e.Scope)
	}
	if runner != "" {
		running, errRunning = c.job(`runner = ?1 AND (?2 = '' OR +id = '')`, runner, id)
	}
	if err := errors.Join(errNamed, errRunning); err != nil {
		return nil, err
	}
	switch {
	case named != nil && running != nil:
		c.tally.addJob(named, -1)
		c.tally.addJob(running, -1)
		if named.Runner == "" {
			named.follow(running.Job.Job, false)
			named.Job.Job = fill(named.Job.Job, running.Job.Job)
			named.Ended = running.Ended
		}
		c.stale.jobs[running.key] = true
		return named, c.exec(`DELETE FROM jobs WHERE key = ?`, running.key)
	case named != nil && named.Runner != "":
		c.tally.addJob(named, -1)
		return named, nil
	case running != nil:
		c.tally.addJob(running, -1)
		return running, nil
	}
	return c.takeJobWithoutRunner(e, named, runner)
}

// takeJobWithoutRunner is takeJob for a job that has no runner yet, and whose row is nil if it is new.
func (c change) takeJobWithoutRunner(e *lifecycle.Event, waiting *jobRow, runner string) (*jobRow, error) {
	dropped, err := c.wasDropped(runner)
	if err != nil {
		return nil, err
	}
	if waiting != nil {
		c.tally.addJob(waiting, -1)
	}
	switch {
	case dropped && waiting != nil: // the sums already have it, from its runner's output
		c.stale.jobs[waiting.key] = true
		return nil, c.exec(`DELETE FROM jobs WHERE key = ?`, waiting.key)
	case dropped:
		return nil, nil
	case waiting != nil:
		return waiting, nil
	}
	j := &jobRow{Job: Job{Scope: e.Scope}}
	return j, c.row(`SELECT coalesce(max(key) + 1, ?1) FROM jobs WHERE key >= ?1 AND key < ?1 + ?2`, firstKey(e.Time), keysPerMilli).Scan(&j.key)
}

func (c change) kindOf(j *jobRow) (key int64, err error) {
	kind := []any{j.Profile, strings.ToLower(j.Repository), j.Result, j.Tier, strings.ToLower(j.Name)}
	err = c.row(`SELECT key FROM kinds WHERE (profile, repository, result, tier, name) = (?, ?, ?, ?, ?)`, kind...).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return c.put("kinds", append([]any{nil}, kind...))
	}
	return key, err
}

func (q querier) openWorkers() ([]workerRow, error) {
	return collect(q, (*workerRow).columns, `SELECT * FROM workers WHERE ended IS NULL`)
}

// presumeEnded ends the workers that are not known to exist, as of when they were last heard of.
func (c change) presumeEnded(exists map[string]bool, now time.Time) error {
	open, err := c.openWorkers()
	if err != nil {
		return err
	}
	for _, w := range open {
		if exists[w.Name] || now.Sub(w.heard) < presumeEndedAfter {
			continue
		}
		if _, err := c.updateWorker(identity{name: w.Name}, func(w *workerRow) { w.Ended, w.presumed = w.heard, true }); err != nil {
			return err
		}
	}
	return nil
}
