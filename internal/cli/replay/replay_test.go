package replay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// morning is when the hourly jobs begin: 06:00, two days ago.
func morning() time.Time { return time.Now().UTC().Truncate(24 * time.Hour).Add(-42 * time.Hour) }

// hourly records a lint job at the start of each of four hours, which waits ten
// seconds for a cold worker and runs for a minute, and one that is cancelled as it waits.
func hourly(t *testing.T, from time.Time) string {
	t.Helper()
	dir := t.TempDir()
	store, err := history.Open(dir, history.Options{})
	require.NoError(t, err)
	observe := func(kind lifecycle.EventKind, at time.Time, job github.Job, w lifecycle.WorkerStatus) {
		store.Observe(lifecycle.Event{Kind: kind, Time: at, Profile: "lint", Scope: scopeURL, Job: job, Worker: w})
	}
	for n := range 4 {
		at, job := from.Add(time.Duration(n)*time.Hour), github.Job{ID: fmt.Sprint(n)}
		observe(lifecycle.JobAssigned, at, job, lifecycle.WorkerStatus{})
		observe(lifecycle.WorkerEnded, at.Add(70*time.Second), github.Job{}, lifecycle.WorkerStatus{
			Name: "lint-" + job.ID, Job: job, State: lifecycle.Removing, Cause: lifecycle.CauseFinished, Tier: lifecycle.TierCold,
			Created: at, Leased: at, Launched: at.Add(8 * time.Second), JobStarted: at.Add(10 * time.Second), Exited: at.Add(70 * time.Second),
		})
	}
	observe(lifecycle.JobAssigned, from.Add(30*time.Minute), github.Job{ID: "gone"}, lifecycle.WorkerStatus{})
	observe(lifecycle.JobCompleted, from.Add(30*time.Minute+time.Second), github.Job{ID: "gone", Result: "canceled"}, lifecycle.WorkerStatus{})
	require.NoError(t, store.Close())
	return dir
}

func only(p profile.Profile) pitcrew.Config {
	return pitcrew.Config{Pools: []pitcrew.Pool{{Profile: p, Backend: (*backendtest.Memory)(nil), Scope: namedScope(scopeURL)}}}
}

func TestReplayOfHourlyJobs(t *testing.T) {
	from := morning()
	dir, lint := hourly(t, from), profile.Spec{Name: "lint"}
	under := func(t *testing.T, p profile.Profile, since time.Time) replay.Profile {
		t.Helper()
		report, err := replayed(t, dir, only(p), since)
		require.NoError(t, err)
		again, err := replayed(t, dir, only(p), since)
		require.NoError(t, err)
		require.Equal(t, report, again, "a replay is deterministic")
		return report.Profiles[0]
	}
	window := func(w profile.Window) profile.Profile {
		return profile.Scheduled(lint, profile.Capacity{Max: 2}, profile.Schedule{Location: time.UTC, Windows: []profile.Window{w}})
	}

	t.Run("a hot worker buys the waits with idle hours", func(t *testing.T) {
		p := under(t, profile.Fixed(lint, profile.Capacity{Max: 2, Hot: 1}), time.Time{})
		assert.Equal(t, []any{10 * time.Second, time.Duration(0), 0.0, 1.0}, []any{*p.Recorded.Worst, *p.Replayed.Worst, *p.Recorded.Warm, *p.Replayed.Warm})
		assert.InDelta(t, 3, p.Replayed.IdleHours, 0.05)
		assert.Equal(t, []any{4, 1, []replay.Step{replay.PickingUp}}, []any{p.Jobs, p.Unmeasured, p.Untimed})
	})
	t.Run("a cancelled job leaves a worker idle until its timeout", func(t *testing.T) {
		p := under(t, profile.Fixed(lint, profile.Capacity{Max: 2}), time.Time{})
		assert.InDelta(t, 5*2+120, p.Replayed.IdleHours*3600, 1)
	})
	t.Run("a schedule warms only its window", func(t *testing.T) {
		p := under(t, window(profile.Window{From: 450 * time.Minute, To: 510 * time.Minute, Hot: new(1)}), time.Time{})
		assert.InDelta(t, 0.25, *p.Replayed.Warm, 0.001)
		assert.InDelta(t, 1, p.Replayed.IdleHours, 0.1)
	})
	t.Run("jobs wait out a window with no max", func(t *testing.T) {
		p := under(t, window(profile.Window{From: 390 * time.Minute, To: 450 * time.Minute, Max: new(0)}), time.Time{})
		assert.InDelta(t, 30*60+10, p.Replayed.Worst.Seconds(), 0.1)
	})
	t.Run("jobs that never start have no wait", func(t *testing.T) {
		p := under(t, profile.Fixed(lint, profile.Capacity{}), time.Time{})
		assert.Equal(t, replay.Outcome{NeverStarted: 4, Warm: new(0.0)}, p.Replayed)
	})
	t.Run("earlier jobs are not counted", func(t *testing.T) {
		assert.Equal(t, 2, under(t, profile.Fixed(lint, profile.Capacity{Max: 1}), from.Add(90*time.Minute)).Jobs)
		_, err := replayed(t, dir, usual.offline(), from.Add(5*time.Hour))
		assert.ErrorIs(t, err, replay.ErrNoJobs)
	})
	t.Run("a missing profile is left out", func(t *testing.T) {
		report, err := replayed(t, dir, only(profile.Fixed(profile.Spec{Name: "other"}, profile.Capacity{Max: 1})), time.Time{})
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"lint": 5}, report.LeftOut)
		assert.Nil(t, report.Profiles[0].Replayed.P50)
	})
	t.Run("an automatic budget needs the host's size", func(t *testing.T) {
		config := usual.offline()
		config.AutoBudget = true
		_, err := replayed(t, dir, config, time.Time{})
		assert.ErrorIs(t, err, replay.ErrNoHostSize)
	})
}

func TestAJobThatWasAssignedBeforeAWorkersExitStillGetsItsLease(t *testing.T) {
	for name, windUp := range map[string]time.Duration{"a slow exit": 2 * time.Second, "a quick exit": 5 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			store, err := history.Open(dir, history.Options{})
			require.NoError(t, err)
			serve := func(name, id string, assigned, leased time.Time) (finished, exited time.Time) {
				e := lifecycle.Event{Kind: lifecycle.JobAssigned, Time: assigned, Profile: name, Scope: scopeURL, Job: github.Job{ID: id}}
				store.Observe(e)
				finished, exited = leased.Add(70*time.Second), leased.Add(70*time.Second+windUp)
				e.Kind, e.Time, e.Job.Runner, e.Job.Result = lifecycle.JobCompleted, finished, name+"-"+id, "succeeded"
				store.Observe(e)
				e.Kind, e.Time, e.Worker = lifecycle.WorkerEnded, exited, lifecycle.WorkerStatus{
					Name: e.Job.Runner, Job: e.Job, State: lifecycle.Removing, Cause: lifecycle.CauseFinished, Tier: lifecycle.TierCold,
					Created: leased, Leased: leased, Launched: leased.Add(8 * time.Second), JobStarted: leased.Add(10 * time.Second), Exited: exited,
				}
				store.Observe(e)
				return finished, exited
			}
			// The real host took a moment over the first lease, so the replay runs that much ahead.
			from := morning()
			finished, exited := serve("lint", "1", from, from.Add(50*time.Millisecond))
			_, exited = serve("lint", "2", finished, exited)
			serve("build", "3", from.Add(20*time.Second), exited)
			require.NoError(t, store.Close())

			one := profile.Capacity{Max: 1}
			config := only(profile.Fixed(profile.Spec{Name: "lint", Admission: profile.Admission{Reserved: 1, Borrowable: true}}, one))
			config.Pools = append(config.Pools, only(profile.Fixed(profile.Spec{Name: "build"}, one)).Pools...)
			config.Budget = profile.Quantities{profile.Units: 1}
			report, err := replayed(t, dir, config, time.Time{})
			require.NoError(t, err)
			require.Len(t, report.Profiles, 2)
			for _, p := range report.Profiles {
				assert.InDelta(t, p.Recorded.Worst.Seconds(), p.Replayed.Worst.Seconds(), 0.2, p.Name)
			}
		})
	}
}
