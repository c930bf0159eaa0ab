package history_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func (a *archive) usage(q history.UsageQuery) history.Usage {
	u, err := a.Usage(a.t.Context(), q)
	require.NoError(a.t, err)
	return u
}

func (a *archive) total() history.UsageSum {
	pass(time.Second)
	return a.usage(history.UsageQuery{}).Total
}

// ran records a job that was assigned at a time, waited for a minute, and ran for some time on a worker named after it.
func (a *archive) ran(job github.Job, assigned time.Time, length time.Duration) {
	started := assigned.Add(time.Minute)
	exited := started.Add(length)
	e := lifecycle.Event{Time: assigned, Kind: lifecycle.JobAssigned, Profile: "linux", Scope: scopeURL, Job: github.Job{ID: job.ID}}
	a.Observe(e)
	e.Time = exited
	e.Kind = lifecycle.WorkerEnded
	e.Worker = lifecycle.WorkerStatus{Name: "worker-" + job.ID, Job: job, Created: assigned, JobStarted: started, Exited: exited}
	a.Observe(e)
}

func jobsByName(u history.Usage) map[string]int {
	jobs := map[string]int{}
	for _, group := range u.Groups {
		jobs[group.Name] = group.Jobs
	}
	return jobs
}

// date is in 2000, the year in which a virtual clock starts.
func date(month time.Month, day, hour int) time.Time {
	return time.Date(2000, month, day, hour, 0, 0, 0, time.UTC)
}

func TestUsageIsGroupedWithTheLargestFirst(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const ci = "acme/app/.github/workflows/ci@2.yml"
		a.ran(github.Job{ID: "1", Repository: "Acme/App", Workflow: ci + "@refs/heads/me@home", Result: "failed"}, date(1, 1, 0), time.Hour)
		a.ran(github.Job{ID: "2", Repository: "acme/app", Workflow: ci + "@5ca1ab1e", Result: "succeeded"}, date(1, 2, 0), time.Hour/2)
		a.ran(github.Job{ID: "3", Result: "canceled"}, date(1, 2, 1), 2*time.Hour)
		pass(2 * day)

		u := a.usage(history.UsageQuery{})
		require.Len(t, u.Groups, 2)
		assert.Empty(t, u.Groups[0].Name)
		app := u.Groups[1]
		assert.Equal(t, []any{"acme/app", 2, 1, history.Hours{AtLeast: 1.5}, 2}, []any{app.Name, app.Jobs, app.Failed, app.Worker, app.Waits.Count})
		assert.InEpsilon(t, time.Minute, app.Waits.P95, 0.02)
		assert.True(t, app.CPU.Unknown())
		assert.Equal(t, []history.UsageInterval{
			{Start: date(1, 1, 0), Worker: map[string]history.Hours{"acme/app": {AtLeast: 1}}},
			{Start: date(1, 2, 0), Worker: map[string]history.Hours{"acme/app": {AtLeast: 0.5}, "": {AtLeast: 2}}},
		}, u.Intervals)
		assert.Equal(t, map[string]int{ci: 2, "": 1}, jobsByName(a.usage(history.UsageQuery{By: history.ByWorkflow})))
		assert.Equal(t, []history.UsageGroup{{Name: "linux", UsageSum: u.Total}}, a.usage(history.UsageQuery{By: history.ByProfile}).Groups)
		_, err := a.Usage(t.Context(), history.UsageQuery{By: "colour"})
		assert.ErrorContains(t, err, "use repository, workflow or profile")
	})
}

func TestUsageCountsAJobOnceWhateverTheOrderAndDayOfItsNews(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const trials = 20
		random := rand.New(rand.NewPCG(1, 2))
		for n := range trials {
			now := time.Now()
			assigned := github.Job{ID: fmt.Sprint("job-", n), Repository: "acme/app", AssignedAt: now.Add(-time.Minute)}
			completed := assigned
			completed.Runner, completed.Result = fmt.Sprint("worker-", n), "failed"
			completed.StartedAt, completed.FinishedAt = now, now.Add(time.Hour)
			w := lifecycle.WorkerStatus{Name: completed.Runner, JobStarted: now, Exited: completed.FinishedAt, Job: github.Job{Result: "succeeded"}}
			events := []func(){
				func() { a.tell(lifecycle.JobAssigned, assigned) },
				func() { a.tell(lifecycle.JobCompleted, completed) },
				func() { a.show(lifecycle.WorkerEnded, w) },
			}
			events = append(events, events[random.IntN(len(events))])
			pass(time.Hour)
			for _, i := range random.Perm(len(events)) {
				events[i]()
				pass(time.Duration(random.IntN(2)) * 7 * time.Hour)
			}
		}
		total := a.total()
		assert.Equal(t, []int{trials, trials, 0, trials}, []int{total.Jobs, total.Failed, total.NoResult, total.Waits.Count})
		assert.Equal(t, history.Hours{AtLeast: trials}, total.Worker)
		assert.Equal(t, map[string]int{"acme/app": trials}, jobsByName(a.usage(history.UsageQuery{})))

		require.NoError(t, a.Close())
		pass(100 * day)
		a.open(history.Options{})
		pass(26 * time.Hour)
		require.Empty(t, a.jobs(history.Filter{}))
		assert.Equal(t, total, a.total())
	})
}

func TestUsageTellsUnknownTimeFromNone(t *testing.T) {
	for name, c := range map[string]struct {
		record   func(*archive)
		worker   history.Hours
		noResult int
	}{
		"waiting": {record: func(*archive) {}, worker: history.Hours{Missing: 1}},
		"canceled in the queue": {record: func(a *archive) {
			a.tell(lifecycle.JobCompleted, github.Job{ID: "j", Result: "canceled"})
		}},
		"running": {worker: history.Hours{Missing: 1}, record: func(a *archive) { a.runForAnHour() }},
		"removed by force": {worker: history.Hours{AtLeast: 1}, noResult: 1, record: func(a *archive) {
			a.runForAnHour()
			a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w"})
		}},
		"exited while no manager ran": {worker: history.Hours{Missing: 1}, noResult: 1, record: func(a *archive) {
			a.runForAnHour()
			a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w", Cause: lifecycle.CauseAbandoned})
		}},
		"vanished": {worker: history.Hours{AtLeast: 1, Missing: 1}, noResult: 1, record: func(a *archive) {
			a.runForAnHour()
			a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "w"})
			require.NoError(a.t, a.Close())
			a.open(history.Options{})
			pass(time.Hour)
		}},
		"told only by GitHub": {worker: history.Hours{AtLeast: 2}, record: func(a *archive) {
			a.tell(lifecycle.JobCompleted, github.Job{ID: "j", Runner: "w", Result: "succeeded", StartedAt: date(1, 1, 0), FinishedAt: date(1, 1, 2)})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withStore(t, history.Options{}, func(t *testing.T, a *archive) {
				a.tell(lifecycle.JobAssigned, github.Job{ID: "j"})
				c.record(a)
				total := a.total()
				assert.Equal(t, []any{1, c.worker, c.noResult}, []any{total.Jobs, total.Worker, total.NoResult})
				assert.Equal(t, c.worker != history.Hours{}, total.CPU.Unknown())
			})
		})
	}
}

// runForAnHour has the job j run on the worker w for an hour.
func (a *archive) runForAnHour() {
	a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "w", JobStarted: time.Now(), Job: github.Job{ID: "j"}})
	pass(time.Hour)
}

type twoBusyCPUs struct{}

func (twoBusyCPUs) Sample(context.Context, string) (backend.Sample, error) {
	return backend.Sample{Span: 5 * time.Second, CPUs: 2}, nil
}

func TestCPUHoursAreALowerBoundIfSamplesMissMuchOfAJob(t *testing.T) {
	const length = 3 * time.Minute
	for sampled, want := range map[time.Duration]history.Hours{
		length - 9*time.Second:   {AtLeast: 0.1},
		length/2 + 1*time.Second: {AtLeast: 0.05, Missing: 1},
		time.Second:              {Missing: 1},
	} {
		withStore(t, history.Options{}, func(t *testing.T, a *archive) {
			w := lifecycle.WorkerStatus{Name: "w", JobStarted: time.Now(), Exited: time.Now().Add(length)}
			a.show(lifecycle.WorkerEnded, w) // the samples come after the news of the end
			quiet := func(string) iter.Seq[backend.Line] { return func(func(backend.Line) bool) { time.Sleep(sampled) } }
			require.NoError(t, a.Record(t.Context(), lifecycle.Recording{Worker: "w", Lines: quiet, Sampler: twoBusyCPUs{}}))
			assert.Equal(t, want, a.total().CPU, sampled)
		})
	}
}

func TestUsageOutlivesTheSizeLimitAndLateNewsAddsNoJob(t *testing.T) {
	withStore(t, history.Options{MaxSize: 1}, func(t *testing.T, a *archive) {
		a.run("w", 1)
		require.Empty(t, a.jobs(history.Filter{}))
		before := a.total()
		assert.Equal(t, 1, before.Jobs)
		a.tell(lifecycle.JobCompleted, github.Job{ID: "job-w", Runner: "w", Result: "succeeded"})
		assert.Equal(t, before, a.total())
	})
}

func TestAJobCountsOnceIfItsWorkerIsDroppedBeforeGitHubNamesIt(t *testing.T) {
	withStore(t, history.Options{MaxSize: 1}, func(t *testing.T, a *archive) {
		a.tell(lifecycle.JobAssigned, github.Job{ID: "j"})
		started := time.Now()
		pass(time.Hour)
		a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w", JobStarted: started, Exited: time.Now(), Job: github.Job{Result: "failed"}})
		pass(time.Minute)
		a.tell(lifecycle.JobCompleted, github.Job{ID: "j", Runner: "w", Result: "failed", StartedAt: started, FinishedAt: started.Add(time.Hour)})
		total := a.total()
		assert.Equal(t, []any{1, 1, history.Hours{AtLeast: 1}}, []any{total.Jobs, total.Failed, total.Worker})
	})
}

func TestUsageOfNoJobsCoversNoTime(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		u := a.usage(history.UsageQuery{})
		assert.Equal(t, u.Until, u.Since)
	})
}

// withMonthsOfJobs records a job every 12 hours, at 6 and 18 o'clock, from January until the 20th of May.
// By then only the sums are left of the jobs before the 20th of April, and only the months' sums of those before March.
func withMonthsOfJobs(t *testing.T, test func(t *testing.T, a *archive, seen []time.Time)) {
	dir := t.TempDir()
	now := date(5, 20, 0)
	withClockAt(t, dir, now.Sub(date(1, 1, 0)), func(t *testing.T, a *archive) {
		pass(3 * time.Minute) // retention takes this for the time, and so will not see the old jobs as a jump
		var seen []time.Time
		for at := date(1, 1, 6); at.Before(now); at = at.Add(12 * time.Hour) {
			a.ran(github.Job{ID: fmt.Sprint(len(seen))}, at, time.Hour)
			seen = append(seen, at)
		}
		pass(2 * time.Hour)
		require.Len(t, a.jobs(history.Filter{Limit: 1000}), 60)
		test(t, a, seen)
	})
}

func TestUsageSaysWhatItCoversWhereJobsWereDropped(t *testing.T) {
	east := time.FixedZone("east", 2*3600)
	withMonthsOfJobs(t, func(t *testing.T, a *archive, _ []time.Time) {
		now := time.Now()
		for name, c := range map[string]struct {
			since, until, from, to time.Time
			jobs                   int
			rounded, monthly       bool
		}{
			"all":              {from: date(1, 1, 6), to: now, jobs: 280, monthly: true},
			"before the first": {since: date(1, 1, 1), until: date(2, 1, 0), from: date(1, 1, 6), to: date(2, 1, 0), jobs: 62, monthly: true},
			"jobs are kept":    {since: date(5, 1, 12), until: date(5, 3, 12), from: date(5, 1, 12), to: date(5, 3, 12), jobs: 4},
			"days are kept":    {since: date(3, 5, 12), until: date(3, 7, 12), from: date(3, 5, 0), to: date(3, 8, 0), jobs: 6, rounded: true},
			"months are kept":  {since: date(2, 5, 0), until: date(2, 7, 0), from: date(2, 1, 0), to: date(3, 1, 0), jobs: 58, rounded: true, monthly: true},
			"a whole month":    {since: date(2, 1, 0), until: date(3, 1, 0), from: date(2, 1, 0), to: date(3, 1, 0), jobs: 58, monthly: true},
			"a local month": {
				since: time.Date(2000, 2, 1, 0, 0, 0, 0, east), until: time.Date(2000, 3, 1, 0, 0, 0, 0, east),
				from: date(2, 1, 0), to: date(3, 1, 0), jobs: 58, rounded: true, monthly: true,
			},
		} {
			u := a.usage(history.UsageQuery{Since: c.since, Until: c.until})
			assert.Equal(t, []any{c.from, c.to.UTC(), c.jobs, c.rounded, c.monthly}, []any{u.Since.UTC(), u.Until.UTC(), u.Total.Jobs, u.Rounded, u.Monthly}, name)
		}
	})
}

func TestUsageOfAnyPeriodCountsExactlyTheJobsThatItSaysItCovers(t *testing.T) {
	withMonthsOfJobs(t, func(t *testing.T, a *archive, seen []time.Time) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 300 {
			zone := time.FixedZone("", (random.IntN(5)-2)*6*3600)
			since := date(1, -5, 3*random.IntN(8*150)).In(zone)
			q := history.UsageQuery{Since: since, Until: since.Add(3 * time.Hour << random.IntN(11))}
			u := a.usage(q)
			want := 0
			for _, at := range seen {
				if !at.Before(u.Since) && at.Before(u.Until) {
					want++
				}
			}
			require.Equal(t, []any{want, history.Hours{AtLeast: float64(want)}}, []any{u.Total.Jobs, u.Total.Worker}, q)
		}
	})
}

func TestUsageOfAFilledHistoryHasEveryJob(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, historyfill.Fill(t.Context(), dir, 500))
	r, err := history.OpenReader(dir)
	require.NoError(t, err)
	defer r.Close()
	u, err := r.Usage(t.Context(), history.UsageQuery{})
	require.NoError(t, err)
	assert.Equal(t, []int{500, 500}, []int{u.Total.Jobs, u.Total.Waits.Count})
}
