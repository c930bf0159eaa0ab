package history_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// assign tells of an assignment that GitHub makes now.
func (a *archive) assign(job github.Job, mayHaveQueued bool) github.Job {
	job.AssignedAt = time.Now()
	a.Observe(lifecycle.Event{Time: time.Now(), Kind: lifecycle.JobAssigned, Profile: "linux", Scope: scopeURL, Job: job, MayHaveQueued: mayHaveQueued})
	return job
}

// start has a job start now, on a worker of a tier, and returns its record.
func (a *archive) start(job github.Job, tier lifecycle.Tier) history.Job {
	job.Runner = "worker-" + job.ID
	job.StartedAt = time.Now()
	a.tell(lifecycle.JobStarted, job)
	a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: job.Runner, State: lifecycle.Busy, Job: job, Tier: tier, JobStarted: job.StartedAt})
	return a.stored(job)
}

func (a *archive) stored(job github.Job) history.Job {
	pass(time.Second)
	return *a.find(job.ID).Job
}

// lapseOf returns what GitHub says when an assignment lapses now.
func lapseOf(job github.Job) github.Job {
	job.Result = github.ResultLapsed
	job.FinishedAt = time.Now()
	return job
}

func TestWaitIsALowerBoundUnlessItsBeginningIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		mayHaveQueued, assignmentMissed bool
		queued                          time.Duration
		want                            history.Wait
	}{
		"the pool had room":         {want: history.Wait{Total: new(36 * time.Second)}},
		"the pool was full":         {mayHaveQueued: true, want: history.Wait{Total: new(36 * time.Second), LowerBound: true}},
		"the assignment was missed": {assignmentMissed: true, want: history.Wait{Total: new(36 * time.Second), LowerBound: true}},
		"GitHub tells the queue time": {
			mayHaveQueued: true, queued: 169 * time.Second,
			want: history.Wait{Total: new(205 * time.Second), Queued: new(169 * time.Second)},
		},
	} {
		withStore(t, history.Options{}, func(t *testing.T, a *archive) {
			job := github.Job{ID: "j", AssignedAt: time.Now()}
			if c.queued > 0 {
				job.QueuedAt = time.Now().Add(-c.queued)
			}
			if !c.assignmentMissed {
				a.assign(job, c.mayHaveQueued)
			}
			pass(36 * time.Second)
			assert.Equal(t, c.want, a.start(job, lifecycle.TierCold).Wait, name)
		})
	}
}

func TestSummaryCountsLowerBoundsByTier(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		hot := a.assign(github.Job{ID: "hot"}, false)
		cold := a.assign(github.Job{ID: "cold"}, false)
		late := a.assign(github.Job{ID: "late"}, true)
		a.start(hot, lifecycle.TierHot)
		a.start(cold, lifecycle.TierCold)
		pass(time.Minute)
		a.start(late, lifecycle.TierCold)

		s := a.summary()
		counts := func(p history.Percentiles) []int { return []int{p.Count, p.LowerBounds} }
		assert.Equal(t, []int{3, 1}, counts(s.Waits))
		assert.Equal(t, []int{2, 1}, counts(s.Tiers[lifecycle.TierCold]))
		assert.Equal(t, []int{1, 0}, counts(s.Tiers[lifecycle.TierHot]))
		assert.InEpsilon(t, 62, s.Waits.Max.Seconds(), 0.02)
	})
}

func TestLapsedJobHasNotEndedAndGoesOnWhenAssignedAgain(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		began := time.Now()
		job := a.assign(github.Job{ID: "j"}, false)
		for lapses := 1; lapses <= 2; lapses++ {
			pass(5 * time.Minute)
			lapse := lapseOf(job)
			a.tell(lifecycle.JobCompleted, lapse)
			a.tell(lifecycle.JobAssigned, job) // a repeat
			j := a.stored(job)
			assert.Equal(t, []any{history.JobLapsed, github.ResultLapsed, lapses}, []any{j.State, j.Result, j.Lapses})
			assert.Zero(t, j.Ended)
			assert.Zero(t, j.FinishedAt)
			assert.Len(t, a.jobs(history.Filter{Result: github.ResultLapsed}), 1)

			pass(time.Hour)
			job = a.assign(job, true)
			a.tell(lifecycle.JobCompleted, lapse) // a repeat
			j = a.stored(job)
			assert.Equal(t, []any{history.JobWaiting, "", lapses}, []any{j.State, j.Result, j.Lapses})
		}
		waited := time.Since(began)
		j := a.start(job, lifecycle.TierCold)
		assert.Equal(t, []any{history.JobRunning, 2, history.Wait{Total: &waited}}, []any{j.State, j.Lapses, j.Wait})
		assert.Equal(t, 1, a.summary().Jobs)
	})
}

func TestJobThatIsCanceledAfterALapseIsCanceled(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		job := a.assign(github.Job{ID: "j"}, false)
		pass(5 * time.Minute)
		a.tell(lifecycle.JobCompleted, lapseOf(job))
		pass(time.Minute)
		job.Result = "canceled"
		job.FinishedAt = time.Now()
		a.tell(lifecycle.JobCompleted, job)
		j := a.stored(job)
		assert.Equal(t, []any{history.JobEnded, "canceled", 1}, []any{j.State, j.Result, j.Lapses})
		assert.WithinDuration(t, job.FinishedAt, j.FinishedAt, 0)
	})
}

func TestLapseThatIsHeardAfterTheStartOnlyLengthensTheWait(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		job := github.Job{ID: "j", AssignedAt: time.Now()}
		pass(5 * time.Minute)
		lapse := lapseOf(job)
		a.start(a.assign(job, true), lifecycle.TierHot)
		a.tell(lifecycle.JobCompleted, lapse)
		j := a.stored(job)
		assert.Equal(t, []any{history.JobRunning, "", 1, new(5 * time.Minute)}, []any{j.State, j.Result, j.Lapses, j.Wait.Total})
	})
}

func TestLowerBoundsAddToTheSumsOfTheFirstVersion(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, _ *archive) {
		a := &archive{t: t, dir: t.TempDir()}
		require.NoError(t, os.CopyFS(a.dir, os.DirFS("testdata/v1")))
		a.open(history.Options{})
		a.start(a.assign(github.Job{ID: "j"}, true), lifecycle.TierCold)
		waits := a.summary().Waits
		assert.Equal(t, []int{2, 1}, []int{waits.Count, waits.LowerBounds})
	})
}
