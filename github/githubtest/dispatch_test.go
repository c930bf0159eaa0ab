package githubtest_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestCapacityIsTheTotalThatASetHolds(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		first, _ := set.busy()
		second, third := c.job(), c.job()
		assert.Equal(c, githubtest.Queued, second.State().Phase)
		first.Finish()
		assert.Equal(c, githubtest.Assigned, second.State().Phase)
		assert.Equal(c, githubtest.Queued, third.State().Phase)
		assert.Equal(c, 2, set.receive(5).assigned())
		c.want(202, set.poll(1))
		assert.Equal(c, 2, c.ScaleSets()[0].Assigned)
	})
}

func TestCapacityZeroStrandsAJobUntilAnotherIsQueued(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set, early := c.pool(), c.job()
		c.want(202, set.poll(0))
		stranded := c.job()
		set.receive(5)
		assert.Equal(c, githubtest.Assigned, early.State().Phase)
		assert.Equal(c, githubtest.Queued, stranded.State().Phase)
		c.job()
		assert.Equal(c, 3, set.receive(5).assigned())
	})
	simulate(t, githubtest.Options{NoStranding: true}, func(c client) {
		set := c.pool()
		c.want(202, set.poll(0))
		c.job()
		assert.Equal(c, 1, set.receive(5).assigned())
	})
}

func TestSetsThatShareALabelSplitItsJobsWithinCapacity(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		org := c.signIn("acme")
		small, large := org.serve("small"), org.serve("large")
		small.poll(1)
		large.poll(3)
		for range 5 {
			c.job()
		}
		assert.Equal(c, 1, small.receive(1).assigned())
		assert.Equal(c, 3, large.receive(3).assigned())
	})
}

func TestJobReachesOnlySetsOfItsScopeWithAllItsLabels(t *testing.T) {
	for _, tc := range []struct {
		scope, repository, label string
		want                     githubtest.Phase
	}{
		{"acme/app", "acme/app", "linux", githubtest.Assigned},
		{"acme/app", "acme/app", "self-hosted", githubtest.Queued},
		{"acme/app", "acme/web", "linux", githubtest.Queued},
		{"acme", "Acme/web", "linux", githubtest.Assigned},
		{"acme", "other/web", "linux", githubtest.Queued},
		{"acme", "acme/open", "linux", githubtest.Queued},
		{"acme/open", "acme/open", "linux", githubtest.Assigned},
		{"enterprises/big", "acme/web", "linux", githubtest.Assigned},
		{"enterprises/big", "other/web", "linux", githubtest.Queued},
		{"enterprises/unlisted", "other/web", "linux", githubtest.Assigned},
	} {
		simulate(t, githubtest.Options{Enterprises: map[string][]string{"big": {"acme"}}}, func(c client) {
			c.SetVisibility("acme/open", githubtest.Public)
			job := c.Queue(githubtest.JobSpec{Repository: tc.repository, Labels: []string{"pool", tc.label}})
			c.signIn(tc.scope).serve("pool").poll(1)
			assert.Equal(c, tc.want, job.State().Phase, tc)
		})
	}
}

func TestGroupCanBeOpenedToPublicRepositories(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	c.SetVisibility("acme/app", githubtest.Public)
	c.AddRunnerGroup(githubtest.RunnerGroup{Scope: "acme", Name: "default", AllowPublic: true})
	c.job()
	assert.Equal(t, 1, c.pool().receive(1).assigned())
}

func TestGroupTakesOnlyTheJobsOfSelectedRepositories(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	c.AddRunnerGroup(githubtest.RunnerGroup{Scope: "acme", Name: "default", Selected: []string{"acme/app"}})
	other := c.Queue(githubtest.JobSpec{Repository: "acme/other", Labels: []string{"Linux"}})
	c.job()
	assert.Equal(t, 1, c.pool().receive(2).assigned())
	assert.Equal(t, githubtest.Queued, other.State().Phase)
}

func TestUntakenAssignmentLapsesThreeTimesAndThenEnds(t *testing.T) {
	simulate(t, githubtest.Options{PollHold: time.Hour}, func(c client) {
		set, job := c.pool(), c.job()
		set.receive(1)
		for range 3 {
			a := set.receive(1)
			require.Equal(c, []string{"JobCompleted", "JobAssigned"}, a.kinds())
			assert.Equal(c, event{MessageType: "JobCompleted", JobID: a.events()[1].JobID, Result: "canceled"}, a.events()[0])
		}
		<-job.Done()
		state := job.State()
		assert.Equal(c, githubtest.Canceled, state.Phase)
		assert.Equal(c, 20*time.Minute, state.FinishedAt.Sub(state.QueuedAt))
	})
}

func TestUnservedJobEndsAfterADay(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		start := time.Now()
		<-c.job().Done()
		assert.Equal(c, 24*time.Hour, time.Since(start))
		c.want(202, c.pool().poll(1))
	})
}

func TestOfferedJobStartsOnlyOnceItIsAcquired(t *testing.T) {
	simulate(t, githubtest.Options{Acquire: true}, func(c client) {
		set, job, withdrawn := c.pool(), c.job(), c.job()
		set.start("r1")
		offer := set.receive(2)
		require.Equal(c, []string{"JobAvailable", "JobAvailable"}, offer.kinds())
		assert.Zero(c, offer.assigned())
		assert.Empty(c, offer.events()[0].JobID)
		assert.Equal(c, 2, set.call("GET", set.path+"/acquirablejobs", "").Count)
		assert.Equal(c, githubtest.Queued, job.State().Phase)

		withdrawn.Cancel()
		ids := fmt.Sprintf("[%d,%d]", offer.events()[0].RunnerRequestID, offer.events()[1].RunnerRequestID)
		c.want(401, set.call("POST", set.path+"/acquirejobs", ids))
		assert.Equal(c, 1, c.do("POST", set.serviceURL(set.path+"/acquirejobs"), set.queueAuth(), ids).Count)
		assert.Equal(c, githubtest.Running, job.State().Phase)
		c.want(204, set.call("GET", set.path+"/acquirablejobs", ""))
	})
}

func TestBrokerHasNoAcquireCall(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	set := c.pool()
	assert.Equal(t, "404 page not found\n", c.do("POST", set.serviceURL(set.path+"/acquirejobs"), set.queueAuth(), "[1]").raw)
}

func TestJobThatCouldNeverRunIsRefused(t *testing.T) {
	s := githubtest.New(githubtest.Options{})
	for _, spec := range []githubtest.JobSpec{
		{Repository: "acme", Labels: []string{"linux"}},
		{Repository: "acme/app"},
		{Repository: "acme/app", Labels: []string{"linux"}, Result: githubtest.Running},
	} {
		assert.Panics(t, func() { s.Queue(spec) })
	}
}

func TestFinishedJobIsForgotten(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		job, p := c.pool().busy()
		job.Finish()
		<-p.exit
		gone := weak.Make(job)
		time.Sleep(25 * time.Hour) // the runtime drops stopped timers lazily
		runtime.GC()
		assert.Nil(c, gone.Value())
		assert.Len(c, c.ScaleSets(), 1)
	})
}

// BenchmarkJob takes one job from the queue to its end, beside 100 sets,
// 10,000 registrations and 10,000 jobs that nothing serves.
func BenchmarkJob(b *testing.B) {
	c := newClient(b, githubtest.Options{})
	org := c.signIn("acme")
	for i := range 100 {
		other := org.serve(fmt.Sprint("set", i))
		for j := range 100 {
			c.want(200, other.register(fmt.Sprint("r", i, "-", j)))
			c.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{fmt.Sprint("set", i)}})
		}
	}
	set := org.serve("pool")
	before := liveHeap()
	for b.Loop() {
		c.job().Finish()
		set.receive(1)
		<-set.launch("worker").exit
	}
	b.ReportMetric((liveHeap()-before)/float64(b.N), "kept-B/op")
	runtime.KeepAlive(c)
}

func liveHeap() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}
