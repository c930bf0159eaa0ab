package history

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// migrations[n] takes a database from version n to n+1. A released one never
// changes, and each version has a sample in testdata. A reader does not migrate, and
// must read every version, so a migration adds only what a reader can do without.
var migrations = []string{`
-- Times are Unix microseconds and durations nanoseconds. NULL is unknown.
CREATE TABLE workers (
	name TEXT NOT NULL UNIQUE, profile TEXT NOT NULL, scope TEXT NOT NULL, state TEXT NOT NULL,
	created INTEGER, parked INTEGER, leased INTEGER, launched INTEGER, job_started INTEGER, exited INTEGER, ended INTEGER,
	cost TEXT, resources TEXT, spec_hash TEXT NOT NULL, tier TEXT NOT NULL, cause TEXT NOT NULL, exit_code INTEGER, problem TEXT NOT NULL,
	heard INTEGER, presumed INTEGER NOT NULL,
	lines INTEGER NOT NULL, bytes INTEGER NOT NULL, cursor TEXT NOT NULL,
	key INTEGER PRIMARY KEY
) STRICT;
CREATE INDEX workers_by_end ON workers (ended);

CREATE TABLE jobs (
	key INTEGER PRIMARY KEY, kind INTEGER NOT NULL,
	id TEXT NOT NULL, runner TEXT NOT NULL, profile TEXT NOT NULL, scope TEXT NOT NULL,
	name TEXT NOT NULL, repository TEXT NOT NULL, workflow TEXT NOT NULL, run_id INTEGER NOT NULL,
	event TEXT NOT NULL, labels TEXT, result TEXT NOT NULL, tier TEXT NOT NULL,
	queued_at INTEGER, assigned_at INTEGER, started_at INTEGER, finished_at INTEGER,
	assigned INTEGER, started INTEGER, ended INTEGER,
	wait INTEGER, withheld INTEGER, preparing INTEGER, connecting INTEGER
) STRICT;
CREATE INDEX jobs_by_id ON jobs (id);
CREATE INDEX jobs_by_runner ON jobs (runner);
CREATE INDEX jobs_by_kind ON jobs (kind, key);

-- A kind is all that a filter can ask of a job. Its text is in lower case.
CREATE TABLE kinds (
	key INTEGER PRIMARY KEY,
	profile TEXT NOT NULL, repository TEXT NOT NULL, result TEXT NOT NULL, tier TEXT NOT NULL, name TEXT NOT NULL,
	UNIQUE (profile, repository, result, tier, name)
) STRICT;

CREATE TABLE hours (
	profile TEXT NOT NULL, start INTEGER NOT NULL,
	jobs INTEGER NOT NULL, failed INTEGER NOT NULL, idle INTEGER NOT NULL, busy INTEGER NOT NULL, waits BLOB,
	UNIQUE (profile, start)
) STRICT;

-- position, last and upto are where a chunk ends: in the feed, in its worker's lines and in its worker's bytes.
CREATE TABLE chunks (
	position INTEGER PRIMARY KEY, worker INTEGER NOT NULL,
	last INTEGER NOT NULL, upto INTEGER NOT NULL, count INTEGER NOT NULL, stored INTEGER NOT NULL, data BLOB NOT NULL
) STRICT;
CREATE INDEX chunks_by_worker ON chunks (worker, last, upto);
CREATE TABLE feed (origin INTEGER NOT NULL, position INTEGER NOT NULL) STRICT;
CREATE TABLE bookmarks (name TEXT PRIMARY KEY, position INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE samples (
	worker INTEGER NOT NULL, time INTEGER NOT NULL, memory INTEGER NOT NULL, cpus REAL, throttled REAL,
	PRIMARY KEY (worker, time)
) STRICT, WITHOUT ROWID;
CREATE TABLE host_samples (
	time INTEGER PRIMARY KEY, cpus REAL, total_cpus INTEGER NOT NULL, memory INTEGER NOT NULL, total_memory INTEGER NOT NULL
) STRICT;
`, `
ALTER TABLE jobs ADD COLUMN queued INTEGER;
ALTER TABLE jobs ADD COLUMN lower_bound INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN lapses INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN lapsed_at INTEGER;

-- The one row is the time by which history expires, which follows a jump of the clock only later.
CREATE TABLE retention_clock (key INTEGER PRIMARY KEY, time INTEGER, lead INTEGER NOT NULL, held INTEGER NOT NULL) STRICT;
`, `
-- It goes by the worker's name, as a count can come before the worker's row. added is when the last one came.
CREATE TABLE mirror_use (
	worker TEXT PRIMARY KEY, added INTEGER NOT NULL,
	hits INTEGER NOT NULL, misses INTEGER NOT NULL, action_hits INTEGER NOT NULL, action_misses INTEGER NOT NULL,
	hit_bytes INTEGER NOT NULL, miss_bytes INTEGER NOT NULL, upload_bytes INTEGER NOT NULL
) STRICT;
CREATE INDEX mirror_use_by_time ON mirror_use (added);
`, `
-- A row sums up one job, one day or one month, as grain says. start is a job's key.
CREATE TABLE usage (
	grain INTEGER NOT NULL, start INTEGER NOT NULL, profile TEXT NOT NULL, repository TEXT NOT NULL, workflow TEXT NOT NULL,
	jobs INTEGER NOT NULL, failed INTEGER NOT NULL, no_result INTEGER NOT NULL,
	worker_millis INTEGER NOT NULL, worker_missing INTEGER NOT NULL, cpu_millis INTEGER NOT NULL, cpu_missing INTEGER NOT NULL, waits BLOB,
	PRIMARY KEY (grain, start, profile, repository, workflow)
) STRICT, WITHOUT ROWID;
-- The one row says when the jobs that have been dropped were seen, and from when on the days' sums are kept.
CREATE TABLE usage_detail (first_dropped INTEGER, last_dropped INTEGER, days_from INTEGER) STRICT;
INSERT INTO usage_detail DEFAULT VALUES;
-- These workers were dropped so soon after their end that news of their jobs may still come.
CREATE TABLE dropped_workers (name TEXT PRIMARY KEY, ended INTEGER NOT NULL) STRICT, WITHOUT ROWID;
`, `
-- What only the runner's trace says about a worker's job. Zero is unknown.
CREATE TABLE job_contexts (
	worker TEXT PRIMARY KEY, check_run_id INTEGER NOT NULL, attempt INTEGER NOT NULL, branch TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX job_contexts_by_check_run ON job_contexts (check_run_id);
CREATE INDEX job_contexts_by_branch ON job_contexts (branch);

CREATE INDEX jobs_by_run ON jobs (run_id);
CREATE INDEX jobs_by_ref ON jobs (substr(workflow, instr(workflow, '@') + 1));
CREATE INDEX jobs_by_workflow_file ON jobs (lower(substr(
	substr(workflow, 1, instr(workflow || '@', '@') - 1),
	length(rtrim(substr(workflow, 1, instr(workflow || '@', '@') - 1), replace(workflow, '/', ''))) + 1)));
CREATE INDEX workers_by_cause ON workers (cause) WHERE cause != 'finished';
`, `
-- The name of a workflow's file may hold an @.
DROP INDEX jobs_by_ref;
DROP INDEX jobs_by_workflow_file;
CREATE INDEX jobs_by_ref ON jobs (substr(workflow,
	coalesce(nullif(instr(workflow, '@refs/'), 0), nullif(length(rtrim(workflow, replace(workflow, '@', ''))), 0), length(workflow) + 1) + 1));
CREATE INDEX jobs_by_workflow_file ON jobs (lower(substr(
	substr(workflow, 1,
		coalesce(nullif(instr(workflow, '@refs/'), 0), nullif(length(rtrim(workflow, replace(workflow, '@', ''))), 0), length(workflow) + 1) - 1),
	length(rtrim(substr(workflow, 1,
		coalesce(nullif(instr(workflow, '@refs/'), 0), nullif(length(rtrim(workflow, replace(workflow, '@', ''))), 0), length(workflow) + 1) - 1),
		replace(workflow, '/', ''))) + 1)));
`}

const selectVersion = `PRAGMA user_version`

func version(q querier) (int, error) { return scanVersion(q.row(selectVersion)) }

// scanVersion returns the database's version, or ErrNewer.
func scanVersion(row *sql.Row) (int, error) {
	var v int
	if err := row.Scan(&v); err != nil {
		return 0, err
	}
	if v < 0 || v > len(migrations) {
		return 0, fmt.Errorf("%w (version %d, and this one knows %d): upgrade, or move the file away", ErrNewer, v, len(migrations))
	}
	return v, nil
}

// migrate brings a database to the present version, wholly or not at all.
func migrate(db *sql.DB) error {
	return transact(context.Background(), db, func(q querier) error {
		from, err := version(q)
		if err != nil || from == len(migrations) {
			return err
		}
		for _, migration := range migrations[from:] {
			if err := q.exec(migration); err != nil {
				return err
			}
		}
		if from < usageVersion {
			if err := q.countAllJobs(); err != nil {
				return err
			}
		}
		if from == 0 {
			// Starting at the clock puts the feed past any position in a database that this one replaces.
			if err := q.exec(`INSERT INTO feed VALUES (?1, ?1)`, time.Now().UnixMicro()); err != nil {
				return err
			}
		}
		return q.exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(migrations)))
	})
}
