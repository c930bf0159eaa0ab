package history_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// serveRepositories runs a manager whose one profile shares its max among some repositories.
func (f *fleet) serveRepositories(most int, repositories ...string) *pitcrew.Manager {
	f.open(history.Options{})
	config := pitcrew.Config{StateDir: f.dir, Observers: []lifecycle.Observer{f.Store}, Recorder: f.Store}
	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: most})
	for _, repository := range repositories {
		scope, err := github.NewScope(github.Options{
			URL: "https://github.example/" + repository, Token: profile.NewSecret(f.github.Token()), HTTPClient: f.github.Client(),
		})
		require.NoError(f.t, err)
		config.Pools = append(config.Pools, pitcrew.Pool{Profile: linux, Backend: f.host, Scope: scope})
	}
	manager, err := pitcrew.New(config)
	require.NoError(f.t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		assert.NoError(f.t, manager.Run(context.Background()))
	}()
	f.t.Cleanup(func() {
		manager.Detach()
		<-done
	})
	pass(time.Minute)
	return manager
}

// recordOf returns what history has of a job that has started, and how long it really waited.
func (f *fleet) recordOf(job *githubtest.Job) (history.Job, time.Duration) {
	state := job.State()
	require.Equal(f.t, githubtest.Succeeded, state.Phase)
	return *f.find(state.Runner).Job, state.StartedAt.Sub(state.QueuedAt)
}

func TestEveryWaitAtAFullHostIsRightOrMarkedAsALowerBound(t *testing.T) {
	for _, enterprise := range []bool{false, true} {
		t.Run(fmt.Sprint("GitHub tells queue times: ", enterprise), func(t *testing.T) {
			withFleet(t, func(t *testing.T, f *fleet) {
				f.github = githubtest.New(githubtest.Options{Latency: 100 * time.Millisecond, Acquire: enterprise})
				manager := f.serveRepositories(3, "acme/app")
				var jobs []*githubtest.Job
				for n := range 24 {
					jobs = append(jobs, f.queue(time.Duration(25+n)*time.Second))
				}
				pass(3 * time.Minute)
				status, err := manager.Status(t.Context())
				require.NoError(t, err)
				assert.InDelta(t, 180, status.Time.Sub(status.Pools[0].FullSince).Seconds(), 2)

				pass(10 * time.Minute)
				marked := 0
				for n, job := range jobs {
					record, truth := f.recordOf(job)
					if record.Wait.LowerBound {
						marked++
						assert.Less(t, *record.Wait.Total, truth, n)
					} else {
						assert.InDelta(t, truth.Seconds(), record.Wait.Total.Seconds(), 1, n)
					}
				}
				assert.Equal(t, map[bool]int{false: 21, true: 0}[enterprise], marked)
				assert.Equal(t, marked, f.summary().Waits.LowerBounds)
			})
		})
	}
}

func TestJobThatWasHandedBackKeepsItsRowAndItsWholeWait(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.serveRepositories(1, "acme/app", "acme/site")
		f.queue(45 * time.Minute)
		pass(time.Minute)
		job := f.github.Queue(githubtest.JobSpec{Repository: "acme/site", Labels: []string{"linux"}, Duration: time.Minute})
		pass(time.Hour)

		record, truth := f.recordOf(job)
		assert.InDelta(t, truth.Seconds(), record.Wait.Total.Seconds(), 1)
		assert.Equal(t, []any{"succeeded", 1, false}, []any{record.Result, record.Lapses, record.Wait.LowerBound})
		assert.Len(t, f.jobs(history.Filter{}), 2)
	})
}
