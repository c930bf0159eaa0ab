package history

import (
	"math"
	"time"
)

// A job's row of usage says what it has added to its day and its month. So whatever
// changes about the job, that row is taken out of the sums, and a new one is put in.

// staleUsage names what a transaction has changed that bears on usage.
type staleUsage struct {
	jobs    map[jobKey]bool
	workers map[string]bool
}

func newStaleUsage() staleUsage { return staleUsage{map[jobKey]bool{}, map[string]bool{}} }

// recount brings usage up to date.
func (s staleUsage) recount(q querier) error {
	for name := range s.workers {
		keys, err := collect(q, (*jobKey).columns, `SELECT key FROM jobs WHERE runner = ?`, name)
		if err != nil {
			return err
		}
		for _, key := range keys {
			s.jobs[key] = true
		}
	}
	changes := usageChanges{}
	for key := range s.jobs {
		if err := changes.countOut(q, key); err != nil {
			return err
		}
		if err := changes.countIn(q, key, key+1); err != nil {
			return err
		}
	}
	return changes.save(q)
}

// countAllJobs fills in the usage of a database that had none.
func (q querier) countAllJobs() error {
	changes := usageChanges{}
	if err := changes.countIn(q, 0, math.MaxInt64); err != nil {
		return err
	}
	return changes.save(q)
}

// usageChanges are what is yet to be added to the sums of days and months.
type usageChanges map[usageKey]*usageCounts

func (c usageChanges) add(job usageKey, counts *usageCounts) {
	for _, g := range []grain{perDay, perMonth} {
		key := job
		key.grain = g
		key.start = firstKey(g.floor(job.start.time()))
		if c[key] == nil {
			c[key] = &usageCounts{}
		}
		c[key].add(counts)
	}
}

// countIn counts the jobs in a range of keys, none of which is counted now.
func (c usageChanges) countIn(q querier, from, to jobKey) error {
	return q.measureJobs(usageVersion, from, to, func(row *usageRow) error {
		c.add(row.usageKey, &row.usageCounts)
		_, err := q.put("usage", row.columns())
		return err
	})
}

// countOut takes out what a job was last counted as, if anything.
func (c usageChanges) countOut(q querier, key jobKey) error {
	row, err := first(q, (*usageRow).columns, `DELETE FROM usage WHERE grain = ? AND start = ? RETURNING *`, perJob, key)
	if row == nil {
		return err
	}
	negated, err := row.negated()
	if err != nil {
		return err
	}
	c.add(row.usageKey, negated)
	return nil
}

func (c usageChanges) save(q querier) error {
	for key, counts := range c {
		stored, err := first(q, (*usageRow).columns,
			`DELETE FROM usage WHERE (grain, start, profile, repository, workflow) = (?, ?, ?, ?, ?) RETURNING *`,
			key.grain, key.start, key.profile, key.repository, key.workflow)
		if err != nil {
			return err
		}
		if stored != nil {
			counts.add(&stored.usageCounts)
		}
		if counts.jobs <= 0 {
			continue
		}
		var waits histogram
		if err := waits.add(counts.waits); err != nil {
			return err
		}
		row := usageRow{key, *counts}
		row.waits = waits.encode()
		if _, err := q.put("usage", row.columns()); err != nil {
			return err
		}
	}
	return nil
}

// dropJobUsage drops the rows of jobs that retention has dropped. They stay in their days' and months' sums.
func (q querier) dropJobUsage(keys []jobKey) error {
	for _, key := range keys {
		err := q.exec(`
			DELETE FROM usage WHERE grain = ?1 AND start = ?2;
			UPDATE usage_detail SET first_dropped = min(coalesce(first_dropped, ?3), ?3), last_dropped = max(coalesce(last_dropped, ?3), ?3)`,
			perJob, key, stamp(key.time()))
		if err != nil {
			return err
		}
	}
	return nil
}

// monthsOfDays is for how many months before the present one the days' sums are kept.
const monthsOfDays = 2

// dropOldDays leaves only the months' sums of the time before monthsOfDays.
func (q querier) dropOldDays(now time.Time) error {
	from := perMonth.floor(now).AddDate(0, -monthsOfDays, 0)
	return q.exec(`
		DELETE FROM usage WHERE grain = ?1 AND start < ?2;
		UPDATE usage_detail SET days_from = max(coalesce(days_from, ?3), ?3)`, perDay, firstKey(from), stamp(from))
}
