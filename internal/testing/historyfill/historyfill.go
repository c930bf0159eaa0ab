// Package historyfill makes up a large history, for benchmarks.
//
// The latest hours go through a real store. The rest of the 29 days are copies
// of them, as a million jobs would take many minutes that way.
package historyfill

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// What a filled history holds.
const (
	Scope = "https://github.example/acme"
	// Profile has most of the jobs. The others are "linux-large", "android" and "macos".
	Profile = "linux-small"
	// Repository is one of 200.
	Repository = "acme/service-7"
	// JobID and Worker name a job that has Lines lines of output and an hour's samples.
	JobID  = "job-0"
	Worker = "worker-0"
	Lines  = 100_000
)

const (
	tile  = 7 * time.Hour
	tiles = 100
)

// Fill writes a history of that many jobs, rounded up to a hundred, into a directory that has none.
func Fill(ctx context.Context, dir string, jobs int) error {
	each := (jobs + tiles - 1) / tiles
	start := time.Now().Truncate(time.Hour).Add(-tile)
	random := rand.New(rand.NewPCG(1, 1))
	// Closing the store writes its events before they outgrow its queue.
	for from := 0; from < each; from += 1000 {
		store, err := history.Open(dir, history.Options{})
		if err != nil {
			return err
		}
		if from == 0 {
			err = store.Record(ctx, lifecycle.Recording{Profile: Profile, Scope: Scope, Worker: Worker, Lines: output(start)})
		}
		for n := from; n < min(from+1000, each); n++ {
			observeJob(store, random, n, start.Add((tile-time.Hour)/time.Duration(each)*time.Duration(n)))
		}
		if err := errors.Join(err, store.Close()); err != nil {
			return err
		}
	}
	return multiply(ctx, dir, start, jobs)
}

func output(start time.Time) func(string) iter.Seq[backend.Line] {
	return func(string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			for n := range Lines {
				text := fmt.Sprintf("ok  \texample.test/acme/service/internal/package%d\t0.%03ds", n, n%1000)
				if !yield(backend.Line{Time: start.Add(time.Duration(n) * time.Millisecond), Text: text, Cursor: fmt.Sprint(n)}) {
					return
				}
			}
		}
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func observeJob(store *history.Store, random *rand.Rand, n int, assigned time.Time) {
	about := func(mean time.Duration) time.Duration { return time.Duration(random.ExpFloat64() * float64(mean)) }
	w := lifecycle.WorkerStatus{
		Name: fmt.Sprint("worker-", n), State: lifecycle.Removing, Cause: lifecycle.CauseFinished, ExitCode: new(0), SpecHash: "5ca1ab1e",
		Cost: profile.Quantities{"cpus": 2, "memory": 4 << 30}, Resources: profile.Quantities{"cpus": 2, "memory": 4 << 30},
		Tier: pick(random, lifecycle.TierHot, lifecycle.TierStopped, lifecycle.TierCold),
	}
	w.Leased = assigned.Add(about(5 * time.Second))
	if w.Tier == lifecycle.TierHot {
		w.Leased = assigned.Add(-time.Minute)
	}
	w.Created = w.Leased
	w.Launched = w.Leased.Add(about(time.Second))
	w.JobStarted = slices.MaxFunc([]time.Time{assigned, w.Launched}, time.Time.Compare).Add(about(2 * time.Second))
	w.Exited = w.JobStarted.Add(about(3 * time.Minute))

	repository := fmt.Sprint("acme/service-", random.IntN(200))
	e := lifecycle.Event{Time: assigned, Kind: lifecycle.JobAssigned, Scope: Scope, Profile: Profile}
	if n > 0 {
		e.Profile = pick(random, Profile, Profile, Profile, Profile, "linux-large", "android", "macos")
	}
	e.Job = github.Job{
		ID: fmt.Sprint("job-", n), Repository: repository, RunID: int64(9_000_000_000 + n), Trigger: "push", Labels: []string{e.Profile},
		Name:     fmt.Sprintf("%s (%d)", pick(random, "build", "test", "lint", "deploy", "package"), random.IntN(10)),
		Workflow: repository + "/.github/workflows/ci.yml@refs/heads/main", QueuedAt: assigned, AssignedAt: assigned,
	}
	store.Observe(e)

	w.Job = e.Job
	w.Job.Runner = w.Name
	w.Job.StartedAt = w.JobStarted
	w.Job.FinishedAt = w.Exited
	w.Job.Result = "succeeded"
	if random.IntN(10) == 0 {
		w.Job.Result = pick(random, "failed", "failed", "canceled")
	}
	store.Observe(lifecycle.Event{Time: w.Exited, Kind: lifecycle.WorkerEnded, Scope: Scope, Profile: e.Profile, Worker: w})
}

// Sample gives every job of a filled history a sample for each five seconds that it ran.
func Sample(ctx context.Context, dir string) error {
	db, err := open(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, `
		WITH RECURSIVE ticks(worker, time, exited) AS (
			SELECT key, job_started + 5000000, exited FROM workers
			UNION ALL SELECT worker, time + 5000000, exited FROM ticks WHERE time < exited)
		INSERT OR IGNORE INTO samples SELECT worker, time, (500 + worker % 1000) << 20, time / 1000000 % 11 / 10.0, 0
			FROM ticks WHERE time < exited ORDER BY worker, time;
		PRAGMA journal_mode = wal`)
	return err
}

// open opens the database for quick and unsafe writing.
func open(dir string) (*sql.DB, error) {
	path, err := filepath.Abs(filepath.Join(dir, "history.db"))
	if err != nil {
		return nil, err
	}
	options := "_pragma=journal_mode(off)&_pragma=synchronous(off)&_pragma=cache_size(-200000)"
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
}

// multiply copies the latest hours back in time, and adds samples: of the host, at most one for each job.
func multiply(ctx context.Context, dir string, start time.Time, jobs int) error {
	db, err := open(dir)
	if err != nil {
		return err
	}
	defer db.Close()

	shift := fmt.Sprint(" - n * ", tile.Microseconds())
	changes := map[string]map[string]string{
		"workers": {"key": "NULL", "name": "name || '-' || n"},
		"jobs":    {"key": "key" + shift + " * 1000", "id": "id || '-' || n", "runner": "runner || '-' || n"},
		"hours":   {"start": "start" + shift},
		"usage":   {"start": "start" + shift + " * 1000"},
	}
	for _, table := range []string{"workers", "jobs"} {
		for column := range strings.FieldsSeq("created leased launched job_started exited ended heard queued_at assigned_at started_at finished_at assigned started") {
			changes[table][column] = column + shift
		}
	}
	count := func(to int) string {
		return fmt.Sprintf("WITH RECURSIVE counter(n) AS (SELECT %d UNION ALL SELECT n - 1 FROM counter WHERE n > 1) ", to)
	}
	every := (5 * time.Second).Microseconds()
	statements := []string{
		`DELETE FROM usage WHERE grain > 0`, // only the jobs' rows can be copied
		count(720) + fmt.Sprintf(`INSERT INTO samples SELECT key, %d + n * %d, n << 20, n %% 20 / 10.0, 0 FROM counter, workers WHERE name = '%s'`,
			start.UnixMicro(), every, Worker),
		count(min(jobs, int(tiles*tile.Microseconds()/every))) + fmt.Sprintf(`INSERT INTO host_samples SELECT %d - n * %d, n %% 160 / 10.0, 16, 32 << 30, 64 << 30 FROM counter`,
			start.Add(tile).UnixMicro(), every),
	}
	for table, changed := range changes {
		var names string
		if err := db.QueryRowContext(ctx, `SELECT group_concat(name, ' ' ORDER BY cid) FROM pragma_table_info(?)`, table).Scan(&names); err != nil {
			return err
		}
		columns := strings.Fields(names)
		for i, name := range columns {
			columns[i] = cmp.Or(changed[name], name)
		}
		// The hour before the first holds a little idle time, and is also the last of the next copy.
		statements = append(statements, `CREATE TEMP TABLE original AS SELECT * FROM `+table+`;`+
			count(tiles-1)+`INSERT OR REPLACE INTO `+table+` SELECT `+strings.Join(columns, ", ")+` FROM counter CROSS JOIN original; DROP TABLE original`)
	}
	_, err = db.ExecContext(ctx, strings.Join(append(statements, sumUsage(1, "day"), sumUsage(2, "month"), `PRAGMA journal_mode = wal`), ";"))
	return err
}

// sumUsage returns the statement that makes the rows of usage of a grain, which is a day or a month, from those of the next finer one.
// Histograms of waits are added by joining them, which leaves them longer than a store does.
func sumUsage(grain int, unit string) string {
	return fmt.Sprintf(`INSERT INTO usage
		SELECT %[1]d, unixepoch(start / 1000000000, 'unixepoch', 'start of %[2]s') * 1000000000, profile, repository, workflow,
			sum(jobs), sum(failed), sum(no_result), sum(worker_millis), sum(worker_missing), sum(cpu_millis), sum(cpu_missing),
			unhex(group_concat(hex(waits), ''))
		FROM usage WHERE grain = %[1]d - 1 GROUP BY 2, 3, 4, 5`, grain, unit)
}
