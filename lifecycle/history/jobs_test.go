package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestWaitIsSplitWhereItIsKnown(t *testing.T) {
	const unknown = -99
	// The seconds are after the assignment.
	cases := map[string]struct{ leasedLaunchedStarted, want []int }{
		"cold":                   {[]int{2, 5, 9}, []int{9, 2, 3, 4}},
		"hot":                    {[]int{-9, -8, 1}, []int{1, 0, 0, 1}},
		"already on its way":     {[]int{-1, 2, 3}, []int{3, 0, 2, 1}},
		"ran before its launch":  {[]int{1, 4, 3}, []int{3, 1, 2, 0}},
		"adopted":                {[]int{unknown, unknown, 7}, []int{7, unknown, unknown, unknown}},
		"launch unseen":          {[]int{2, unknown, 7}, []int{7, 2, unknown, unknown}},
		"lease unseen":           {[]int{unknown, 3, 7}, []int{7, unknown, unknown, 4}},
		"assignment heard later": {[]int{-3, -2, -1}, []int{unknown, unknown, unknown, unknown}},
	}
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		for name, c := range cases {
			var times [3]time.Time
			for i, seconds := range c.leasedLaunchedStarted {
				if seconds != unknown {
					times[i] = time.Now().Add(time.Duration(seconds) * time.Second)
				}
			}
			a.tell(lifecycle.JobAssigned, github.Job{ID: name})
			a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: name, Leased: times[0], Launched: times[1], JobStarted: times[2], Job: github.Job{ID: name}})
			pass(time.Second)
			w, got := a.find(name).Job.Wait, slices.Repeat([]int{unknown}, 4)
			for i, part := range []*time.Duration{w.Total, w.Withheld, w.Preparing, w.Connecting} {
				if part != nil {
					got[i] = int(part.Seconds())
				}
			}
			assert.Equal(t, c.want, got, name)
		}
	})
}

func TestEventsInAnyOrderMissedOrRepeatedMakeOneJob(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const trials = 60
		random, now, skewed := rand.New(rand.NewPCG(1, 2)), time.Now(), time.Now().Add(-time.Hour)
		for n := range trials {
			assigned := github.Job{ID: fmt.Sprint("job-", n), Name: "build", QueuedAt: skewed.Add(-time.Minute), AssignedAt: skewed}
			started := assigned
			started.Runner, started.StartedAt = fmt.Sprint("worker-", n), skewed.Add(4*time.Second)
			completed := started
			completed.Result = "failed"
			w := lifecycle.WorkerStatus{Name: started.Runner, JobStarted: now, Tier: lifecycle.TierCold, Job: github.Job{Name: "forged", Result: "succeeded"}}
			events := []func(){
				func() { a.tell(lifecycle.JobCompleted, completed) },
				func() { a.show(lifecycle.WorkerEnded, w) },
				func() { a.tell(lifecycle.JobAssigned, assigned) },
				func() { a.tell(lifecycle.JobStarted, started) },
				func() { a.show(lifecycle.WorkerChanged, w) },
			}
			told := events[:2:2]
			for range 4 {
				told = append(told, events[random.IntN(len(events))])
			}
			for _, i := range random.Perm(len(told)) {
				told[i]()
			}
		}
		pass(time.Second)
		jobs := a.jobs(history.Filter{Limit: 2 * trials})
		require.Len(t, jobs, trials)
		for _, j := range jobs {
			assert.Equal(t, []any{"build", "failed", history.JobEnded, new(time.Minute + 4*time.Second)}, []any{j.Name, j.Result, j.State, j.Wait.Total}, j.ID)
			assert.Equal(t, time.Minute, j.AssignedAt.Sub(j.QueuedAt))
		}
		s := a.summary()
		assert.Equal(t, []int{trials, trials, trials, trials}, []int{s.Jobs, s.Failed, s.Waits.Count, s.Tiers[lifecycle.TierCold].Count})
	})
}

func TestJobsWithoutAnIDOrAWorkerAreKept(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w", JobStarted: time.Now(), Job: github.Job{Name: "untold"}})
		a.tell(lifecycle.JobCompleted, github.Job{ID: "canceled", Result: "canceled"})
		a.tell(lifecycle.JobAssigned, github.Job{ID: "forgotten"})
		pass(time.Second)
		untold := a.find("w").Job
		assert.Equal(t, []any{"untold", "w", "", history.Wait{}}, []any{untold.Name, untold.Ref(), untold.URL, untold.Wait})
		assert.Nil(t, a.find("canceled").Worker)
		assert.Equal(t, history.JobWaiting, a.find("forgotten").Job.State)
		pass(25 * time.Hour)
		assert.Equal(t, history.JobUnknown, a.find("forgotten").Job.State)
		for _, ref := range []string{"", "other", "%"} {
			_, err := a.Find(t.Context(), ref)
			require.ErrorIs(t, err, history.ErrNotFound)
		}
	})
}

func TestReassignedJobWaitsFromItsFirstAssignment(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		first := github.Job{ID: "j", AssignedAt: time.Now()}
		a.tell(lifecycle.JobAssigned, first)
		pass(5 * time.Minute)
		a.tell(lifecycle.JobCompleted, github.Job{ID: "j", Result: "canceled", AssignedAt: first.AssignedAt, FinishedAt: time.Now()})
		a.tell(lifecycle.JobAssigned, first)
		pass(time.Second)
		assert.Equal(t, history.JobEnded, a.find("j").Job.State, "a repeat is no new assignment")

		again := github.Job{ID: "j", AssignedAt: time.Now()}
		a.tell(lifecycle.JobAssigned, again)
		pass(time.Second)
		assert.Equal(t, history.JobWaiting, a.find("j").Job.State)
		again.Runner, again.StartedAt = "w", time.Now()
		a.tell(lifecycle.JobStarted, again)
		pass(time.Second)
		j := a.find("j").Job
		assert.Equal(t, []any{history.JobRunning, "", 302 * time.Second}, []any{j.State, j.Result, *j.Wait.Total})
	})
}

func TestWorkerWhoseEndWasMissedEndsUntilItIsHeardOfAgain(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		parked := lifecycle.WorkerStatus{Name: "w", State: lifecycle.Stopped}
		a.show(lifecycle.WorkerChanged, parked)
		pass(2 * time.Hour)
		assert.Equal(t, lifecycle.Stopped, a.find("w").Worker.State)
		a.Observe(lifecycle.Event{Kind: lifecycle.Notice, Missed: 1})
		pass(3 * time.Minute)
		assert.NotZero(t, a.find("w").Worker.Ended)
		a.show(lifecycle.WorkerChanged, parked)
		pass(time.Second)
		assert.Zero(t, a.find("w").Worker.Ended)
	})
}

func TestQueriesAgreeWithAReadingOfEveryJob(t *testing.T) {
	a := &archive{t: t, dir: t.TempDir()}
	require.NoError(t, historyfill.Fill(t.Context(), a.dir, 1200))
	a.open(history.Options{})
	entries := a.entries()
	require.Len(t, entries, 1200)
	slices.Reverse(entries)

	since, until, repository := entries[700].Job.Seen, entries[650].Job.Seen, entries[5].Job.Repository
	for filter, matches := range map[history.Filter]func(*history.Job) bool{
		{Limit: 400}:                              func(*history.Job) bool { return true },
		{Since: since, Until: until}:              func(j *history.Job) bool { return !j.Seen.Before(since) && j.Seen.Before(until) },
		{Repository: strings.ToUpper(repository)}: func(j *history.Job) bool { return j.Repository == repository },
		{Name: "T (", Result: "Succeeded"}:        func(j *history.Job) bool { return strings.Contains(j.Name, "t (") && j.Result == "succeeded" },
		{Name: "%"}:                               func(*history.Job) bool { return false },
		{Profile: historyfill.Profile, Tier: lifecycle.TierHot}: func(j *history.Job) bool {
			return j.Profile == historyfill.Profile && j.Tier == lifecycle.TierHot
		},
	} {
		var want, got []history.Job
		for _, e := range entries {
			if matches(e.Job) {
				want = append(want, *e.Job)
			}
		}
		for more := true; more; more = filter.Page != "" {
			page, err := a.Jobs(t.Context(), filter)
			require.NoError(t, err)
			got, filter.Page = append(got, page.Jobs...), page.Next
		}
		assert.Equal(t, want, got, "%+v", filter)
	}
	_, err := a.Jobs(t.Context(), history.Filter{Page: "-1"})
	require.ErrorIs(t, err, history.ErrBadPage)

	var waits []time.Duration
	for _, e := range entries {
		if e.Job.Profile == historyfill.Profile {
			waits = append(waits, *e.Job.Wait.Total)
		}
	}
	slices.Sort(waits)
	s, err := a.Summary(t.Context(), history.Period{Profile: historyfill.Profile})
	require.NoError(t, err)
	require.Equal(t, len(waits), s.Waits.Count)
	assert.InEpsilonSlice(t, []time.Duration{waits[len(waits)/2-1], waits[len(waits)*95/100-1], waits[len(waits)-1]},
		[]time.Duration{s.Waits.P50, s.Waits.P95, s.Waits.Max}, 0.02)
}

func TestRareJobIsFoundBehindManyOthers(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		a.tell(lifecycle.JobAssigned, github.Job{ID: "rare", Name: "Überprüfen"})
		for n := range 100 {
			a.tell(lifecycle.JobAssigned, github.Job{ID: fmt.Sprint(n), Name: "build"})
		}
		pass(time.Second)
		assert.Equal(t, []history.Job{*a.find("rare").Job}, a.jobs(history.Filter{Name: "über", Limit: 1}))
	})
}
