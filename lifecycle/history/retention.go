package history

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// One step of retention does no more than this, so that output is not held up behind it.
const (
	stepRows  = 500
	stepBytes = 32 << 20
	stepPages = "4096"
)

// expiry says what has reached the store's MaxAge.
type expiry struct {
	// checked is when it was last brought up to date.
	checked time.Time
	// What ended before this time has expired, but for the workers from firstKept on.
	// Those were recorded after one that is younger, so the clock was behind.
	before    time.Time
	firstKept int64
}

func newExpiry(now time.Time) expiry { return expiry{checked: now, before: time.Unix(0, 0)} }

func (e *expiry) update(q querier, now time.Time, maxAge time.Duration) error {
	believed, err := q.advanceClock(now.Sub(e.checked), now)
	if err != nil {
		return err
	}
	if err := q.dropOldDays(believed); err != nil {
		return err
	}
	next := expiry{checked: now, before: believed.Add(-maxAge)}
	err = q.row(`SELECT coalesce((SELECT key FROM workers WHERE created BETWEEN ? AND ? ORDER BY key LIMIT 1), ?)`,
		stamp(next.before), stamp(now), int64(math.MaxInt64)).Scan(&next.firstKept)
	if err == nil {
		*e = next
	}
	return err
}

func (e *expiry) covers(w workerRow) bool { return w.Ended.Before(e.before) && w.key.V < e.firstKept }

// trim takes a step towards dropping what has expired, and then the oldest
// while the database is above a size. It reports whether there is more to do.
func (e *expiry) trim(db *sql.DB, size int64) (more bool, err error) {
	// The tenth leaves room for the write-ahead log, and for a while of writing.
	size -= size / 10
	var free int
	err = transact(context.Background(), db, func(q querier) error {
		more, err = q.dropOldest(e, size)
		if err != nil {
			return err
		}
		if err := q.each(func(*sql.Rows) error { return nil }, `PRAGMA incremental_vacuum(`+stepPages+`)`); err != nil {
			return err
		}
		// A copy that was made without auto_vacuum reuses its free pages instead.
		return q.row(`SELECT freelist_count * (auto_vacuum = 2) FROM pragma_freelist_count, pragma_auto_vacuum`).Scan(&free)
	})
	if err != nil || more || free > 0 {
		return err == nil, err
	}
	_, err = db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return false, err
}

func (q querier) used() (bytes int64, err error) {
	err = q.row(`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&bytes)
	return bytes, err
}

// dropOldest drops workers in the order of their end, and whatever else is as old.
func (q querier) dropOldest(expired *expiry, size int64) (more bool, err error) {
	start, err := q.used()
	if err != nil {
		return false, err
	}
	oldest, err := collect(q, (*workerRow).columns, `
		SELECT * FROM workers INDEXED BY workers_by_end WHERE ended IS NOT NULL AND (?1 OR key < ?2 OR ended >= ?3) ORDER BY ended LIMIT ?4`,
		start > size, expired.firstKept, stamp(expired.before), stepRows)
	if err != nil {
		return false, err
	}
	before := expired.before
	used := start
	count := 0
	for _, w := range oldest {
		if (!expired.covers(w) && used <= size) || start-used > stepBytes {
			break
		}
		if err := q.dropWorker(w); err != nil {
			return false, err
		}
		used, err = q.used()
		if err != nil {
			return false, err
		}
		before = timing.Latest(before, w.Ended)
		count++
	}
	if count == stepRows || start-used > stepBytes {
		return true, nil
	}
	if used > size {
		before = time.Now() // no ended worker is left
	}
	return q.dropRest(expired.before, before, count > 0)
}

func (q querier) dropWorker(w workerRow) error {
	keys, err := collect(q, (*jobKey).columns, `DELETE FROM jobs WHERE runner = ? RETURNING key`, w.Name)
	if err != nil {
		return err
	}
	if err := q.dropJobUsage(keys); err != nil {
		return err
	}
	newsMayCome := len(keys) > 0 && time.Since(w.Ended) < longestWait
	if newsMayCome && !w.presumed { // one that nobody saw end may still run, and must then show again
		if _, err := q.put("dropped_workers", []any{w.Name, stamp(w.Ended)}); err != nil {
			return err
		}
	}
	return q.exec(`
		DELETE FROM chunks WHERE worker = ?1;
		DELETE FROM samples WHERE worker = ?1;
		DELETE FROM mirror_use WHERE worker = ?2;
		DELETE FROM job_contexts WHERE worker = ?2;
		DELETE FROM workers WHERE key = ?1`, w.key.V, w.Name)
}

// wasDropped reports whether a worker and its job were dropped within a day of their end.
func (q querier) wasDropped(worker string) (dropped bool, err error) {
	err = q.row(`SELECT EXISTS (SELECT 1 FROM dropped_workers WHERE name = ?)`, worker).Scan(&dropped)
	return dropped, err
}

// dropRest drops what belongs to no worker and is from before a time. The hours' sums, which
// are small, and the host samples beside a worker that still runs stay until they expire.
func (q querier) dropRest(expired, before time.Time, droppedJobs bool) (more bool, err error) {
	keys, err := collect(q, (*jobKey).columns, `
		DELETE FROM jobs WHERE key IN (
			SELECT key FROM jobs
			WHERE key < ?1 AND (ended < ?2 OR key < ?3) AND NOT EXISTS (SELECT 1 FROM workers WHERE name = runner)
			LIMIT ?4)
		RETURNING key`, firstKey(before), stamp(before), firstKey(before.Add(-longestWait)), stepRows)
	if err == nil {
		err = q.dropJobUsage(keys)
	}
	if err != nil || len(keys) == stepRows {
		return err == nil, err
	}
	if droppedJobs || len(keys) > 0 {
		if err := q.exec(`DELETE FROM kinds WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE kind = kinds.key)`); err != nil {
			return false, err
		}
	}
	return false, q.exec(`
		DELETE FROM host_samples
			WHERE time < max(?1, min(?2, coalesce((SELECT min(launched) FROM workers WHERE ended IS NULL), ?2)));
		DELETE FROM mirror_use WHERE added < ?2 AND NOT EXISTS (SELECT 1 FROM workers WHERE name = worker);
		DELETE FROM hours WHERE start < ?3;
		DELETE FROM dropped_workers WHERE ended < ?4`,
		stamp(expired), stamp(before), stamp(expired.Truncate(time.Hour)), stamp(time.Now().Add(-longestWait)))
}
