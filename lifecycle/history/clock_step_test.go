package history_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

// withClockAt runs a store in a directory, on a clock that is set some time after the one that every virtual clock starts at.
func withClockAt(t *testing.T, dir string, at time.Duration, test func(*testing.T, *archive)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(at)
		a := &archive{t: t, dir: dir}
		a.open(history.Options{})
		test(t, a)
	})
}

func TestClockThatIsAheadForAWhileDeletesNothing(t *testing.T) {
	dir := t.TempDir()
	withClockAt(t, dir, 0, func(_ *testing.T, a *archive) {
		a.run("before", 1)
		pass(time.Second)
	})
	for i := range 3 {
		withClockAt(t, dir, year+time.Duration(i)*4*time.Hour, func(_ *testing.T, a *archive) {
			a.run("during", 1)
			pass(3 * time.Hour)
		})
	}
	withClockAt(t, dir, day, func(t *testing.T, a *archive) {
		pass(28 * day)
		assert.NotEmpty(t, a.texts("before"))
		pass(2 * day)
		_, err := a.Find(t.Context(), "before")
		require.ErrorIs(t, err, history.ErrNotFound)
	})
}

func TestHistoryExpiresAfterALongStopOnceManagersHaveRunForADay(t *testing.T) {
	dir := t.TempDir()
	withClockAt(t, dir, 0, func(_ *testing.T, a *archive) {
		a.run("old", 1)
		pass(time.Hour)
	})
	for i, want := range []int{1, 1, 0} {
		withClockAt(t, dir, year+time.Duration(i)*day, func(t *testing.T, a *archive) {
			pass(10 * time.Hour)
			assert.Len(t, a.jobs(history.Filter{}), want)
		})
	}
}

func TestWhatRanWhileTheClockWasBehindIsKeptAsLongAsWhatRanBefore(t *testing.T) {
	dir := t.TempDir()
	for _, run := range []struct {
		name string
		at   time.Duration
	}{{"before", year}, {"during", 0}} {
		withClockAt(t, dir, run.at, func(_ *testing.T, a *archive) {
			a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: run.name, Created: time.Now()})
			pass(3 * time.Minute)
		})
	}
	withClockAt(t, dir, year+time.Hour, func(t *testing.T, a *archive) {
		pass(29 * day)
		assert.Len(t, a.entries(), 2)
		pass(2 * day)
		assert.Empty(t, a.entries())
	})
}

func TestRunTimeAcrossAStepOfTheClock(t *testing.T) {
	onGitHub := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	started := github.Job{ID: "j", Runner: "w", StartedAt: onGitHub}
	completed := github.Job{ID: "j", Runner: "w", StartedAt: onGitHub, FinishedAt: onGitHub.Add(time.Minute)}
	for name, c := range map[string]struct {
		step time.Duration
		end  github.Job
		ran  time.Duration // zero means unknown
	}{
		"back":                              {-2 * time.Hour, completed, time.Minute},
		"back, with GitHub's times missing": {-2 * time.Hour, github.Job{ID: "j", Runner: "w"}, 0},
		"ahead":                             {year, completed, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			withClockAt(t, dir, year, func(_ *testing.T, a *archive) {
				a.tell(lifecycle.JobStarted, started)
				a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "w", State: lifecycle.Busy, JobStarted: time.Now()})
			})
			withClockAt(t, dir, year+c.step, func(t *testing.T, a *archive) {
				assert.GreaterOrEqual(t, time.Since(a.find("j").Job.Started), time.Duration(0))
				a.tell(lifecycle.JobCompleted, c.end)
				a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w", Exited: time.Now()})
				pass(time.Second)
				job := a.find("j").Job
				if c.ran == 0 {
					assert.Zero(t, job.Started)
				} else {
					assert.Equal(t, c.ran, job.Ended.Sub(job.Started))
				}
				assert.LessOrEqual(t, a.summary().Busy, time.Minute)
			})
		})
	}
}
