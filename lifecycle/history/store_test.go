package history_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// run records a worker that has a job and prints some lines.
func (a *archive) run(name string, lines int) {
	now := time.Now()
	job := github.Job{ID: "job-" + name, Name: "build", Repository: "acme/app", RunID: 7, Labels: []string{"linux"}}
	a.tell(lifecycle.JobAssigned, job)
	a.record(name, numbered(1, lines))
	pass(5 * time.Second)
	job.Result = "succeeded"
	a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{
		Name: name, Job: job, Tier: lifecycle.TierCold, Cause: lifecycle.CauseFinished, Cost: profile.Quantities{"cpus": 2},
		Created: now, Leased: now, Launched: now.Add(time.Second), JobStarted: now.Add(3 * time.Second), Exited: time.Now(),
	})
	pass(time.Second)
}

func TestOldHistoryGoesAndGivesItsSpaceBack(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		a.run("old", 30_000)
		a.tell(lifecycle.JobAssigned, github.Job{ID: "never ran"})
		a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "parked", State: lifecycle.Stopped})
		pass(29 * 24 * time.Hour)
		a.run("new", 10)
		assert.Len(t, a.entries(), 4)
		assert.Greater(t, a.Size(), int64(3<<20))

		pass(3 * 24 * time.Hour)
		entries := a.entries()
		require.Len(t, entries, 2)
		assert.Equal(t, []string{"new", "parked"}, []string{entries[0].Worker.Name, entries[1].Worker.Name})
		assert.Less(t, a.Size(), int64(200<<10))
		assert.Equal(t, 1, a.summary().Jobs)
	})
}

func TestOldestHistoryGoesToStayWithinTheSize(t *testing.T) {
	const size = 2 << 20
	withStore(t, history.Options{MaxSize: size}, func(t *testing.T, a *archive) {
		for n := range 12 {
			a.run(fmt.Sprint(n), 4000)
			assert.LessOrEqual(t, a.Size(), int64(size))
		}
		jobs := a.jobs(history.Filter{})
		require.InDelta(t, 4, len(jobs), 1)
		for i, j := range jobs {
			assert.Equal(t, fmt.Sprint(11-i), j.Runner)
			assert.Len(t, a.lines(j.Runner), 4000)
		}
	})
}

func TestFullDiskIsReportedHoldsNobodyUpAndLosesNothingShort(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		require.NoError(t, a.LimitPages(1))
		start := time.Now()
		a.run("one", 1000)
		a.run("two", 1000)
		assert.Equal(t, 12*time.Second, time.Since(start))
		require.ErrorContains(t, a.Fault(), "disk is full")

		require.NoError(t, a.LimitPages(1<<20))
		pass(5 * time.Second)
		require.NoError(t, a.Fault())
		assert.Equal(t, textsOf(numbered(1, 1000)), a.texts("one"))
		assert.Equal(t, 2, a.summary().Jobs)
	})
}

func TestFeedOfAReplacedDatabaseFollowsAnOldPosition(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		a.run("before", 10)
		at := a.feed(0, 0).Next
		require.NoError(t, a.Close())
		require.NoError(t, os.Truncate(a.path(), 10_000))
		_, err := history.OpenReader(a.dir)
		require.ErrorContains(t, err, "is damaged")

		a.open(history.Options{})
		a.run("after", 20)
		page := a.feed(at, 0)
		require.Len(t, page.Chunks, 1)
		assert.Len(t, page.Chunks[0].Lines, 20)
	})
}

func TestFilesArePrivate(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		a.run("w", 1)
		for _, path := range []string{a.dir, a.path(), a.path() + "-wal", a.path() + "-shm"} {
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.Zero(t, info.Mode()&0o077, path)
		}
	})
}

func TestReaderMakesNoHistory(t *testing.T) {
	dir := t.TempDir()
	_, err := history.OpenReader(dir)
	require.ErrorIs(t, err, history.ErrNoHistory)
	assert.NoFileExists(t, filepath.Join(dir, "history.db"))
}

func TestNewerDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	a := &archive{dir: t.TempDir()}
	db, err := sql.Open("sqlite", a.path())
	require.NoError(t, err)
	_, err = db.Exec(fmt.Sprint("PRAGMA user_version = ", history.Version+1))
	require.NoError(t, err)
	require.NoError(t, db.Close())
	before, err := os.ReadFile(a.path())
	require.NoError(t, err)

	_, err = history.Open(a.dir, history.Options{})
	require.ErrorIs(t, err, history.ErrNewer)
	_, err = history.OpenReader(a.dir)
	require.ErrorIs(t, err, history.ErrNewer)
	after, err := os.ReadFile(a.path())
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

// A version that has no sample gets one here, to be committed.
func TestSampleOfEveryVersionOpens(t *testing.T) {
	for version := 1; version <= history.Version; version++ {
		withStore(t, history.Options{}, func(t *testing.T, fresh *archive) {
			fresh.run("w", 3)
			want := []any{fresh.entries(), fresh.lines("w"), fresh.summary(), fresh.feed(0, 0), fresh.usage(history.UsageQuery{})}
			require.NoError(t, fresh.Close())
			synctest.Wait()

			sample := filepath.Join("testdata", fmt.Sprint("v", version))
			if _, err := os.Stat(sample); err != nil && version == history.Version {
				require.NoError(t, os.CopyFS(sample, os.DirFS(fresh.dir)))
				t.Errorf("made %s: commit it", sample)
			}
			a := &archive{t: t, dir: t.TempDir()}
			require.NoError(t, os.CopyFS(a.dir, os.DirFS(sample)))
			reader, err := history.OpenReader(a.dir)
			require.NoError(t, err)
			unmigrated, err := reader.Usage(t.Context(), history.UsageQuery{})
			require.NoError(t, errors.Join(err, reader.Close()))
			a.open(history.Options{})
			assert.Equal(t, want, []any{a.entries(), a.lines("w"), a.summary(), a.feed(0, 0), a.usage(history.UsageQuery{})})
			assert.Equal(t, a.usage(history.UsageQuery{}), unmigrated)
			a.run("next", 3)
			assert.Equal(t, 2, a.usage(history.UsageQuery{}).Total.Jobs)
			assert.Equal(t, 2, a.summary().Jobs)
		})
	}
}
