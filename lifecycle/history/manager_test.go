package history_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	bootTime = time.Second
	moment   = 3 * time.Second
)

// fleet is a simulated GitHub and host, served by a real manager that keeps history.
type fleet struct {
	*archive
	github *githubtest.Server
	host   measuredHost
	detach func()
}

type measuredHost struct{ *backendtest.Memory }

func (measuredHost) Sample(context.Context, string) (backend.Sample, error) {
	return backend.Sample{Memory: 1 << 20, Span: time.Second, CPUs: 1.5}, nil
}

func withFleet(t *testing.T, test func(*testing.T, *fleet)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{archive: &archive{t: t, dir: t.TempDir()}, github: githubtest.New(githubtest.Options{Latency: 100 * time.Millisecond})}
		f.host.Memory = backendtest.NewMemory(backendtest.MemoryOptions{
			PrepareTime: bootTime,
			Runner: func(ctx context.Context, jit string, out io.Writer) int {
				return githubtest.RunRunner(ctx, f.github.Client(), jit, out)
			},
		})
		t.Cleanup(f.host.Close)
		test(t, f)
	})
}

func (f *fleet) serve(capacity profile.Capacity) {
	f.open(history.Options{})
	scope, err := github.NewScope(github.Options{URL: scopeURL, Token: profile.NewSecret(f.github.Token()), HTTPClient: f.github.Client()})
	require.NoError(f.t, err)
	store := f.Store
	manager, err := pitcrew.New(pitcrew.Config{
		StateDir: f.dir, Observers: []lifecycle.Observer{store}, Recorder: store,
		Pools: []pitcrew.Pool{{Profile: profile.Fixed(profile.Spec{Name: "linux"}, capacity), Backend: f.host, Scope: scope}},
	})
	require.NoError(f.t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		assert.NoError(f.t, manager.Run(context.Background()))
	}()
	f.detach = func() {
		manager.Detach()
		<-done
		assert.NoError(f.t, store.Close())
	}
	f.t.Cleanup(f.detach)
	pass(moment)
}

func (f *fleet) queue(length time.Duration) *githubtest.Job {
	return f.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Duration: length})
}

func (f *fleet) onlyJob() history.Entry {
	f.t.Helper()
	jobs := f.jobs(history.Filter{})
	require.Len(f.t, jobs, 1)
	return f.find(jobs[0].Ref())
}

func TestJobIsKeptWithItsWaitOutputAndSamples(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.serve(profile.Capacity{Max: 1})
		f.queue(12 * time.Second)
		pass(20 * time.Second)
		e := f.onlyJob()
		j, w := e.Job, e.Worker
		assert.Equal(t, []any{"build", "acme/app", "succeeded", history.JobEnded, lifecycle.TierCold, lifecycle.CauseFinished, new(0)},
			[]any{j.Name, j.Repository, j.Result, j.State, j.Tier, j.Cause, w.ExitCode})
		assert.Regexp(t, `^https://github.example/acme/app/actions/runs/\d+$`, j.URL)
		assert.Zero(t, j.QueuedAt, "github.com does not tell")
		assert.Equal(t, bootTime, *j.Wait.Preparing)
		assert.Equal(t, *j.Wait.Total, *j.Wait.Withheld+*j.Wait.Preparing+*j.Wait.Connecting)
		assert.Equal(t, e, f.find(w.Name))
		assert.Contains(t, strings.Join(f.texts(w.Name), "\n"), "completed with result")

		samples, err := f.Samples(t.Context(), w.Name)
		require.NoError(t, err)
		require.Len(t, samples, 2)
		assert.Equal(t, history.Sample{Time: samples[0].Time.Add(5 * time.Second), Memory: 1 << 20, CPUs: new(1.5), Throttled: new(0.0)}, samples[1])

		pass(time.Hour)
		host, err := f.HostSamples(t.Context(), time.Time{}, time.Time{})
		require.NoError(t, err)
		require.Len(t, host, 2, "none is taken at rest")
		assert.Greater(t, host[0].TotalMemory, host[0].Memory)
	})
}

func TestHotWorkerIsIdleUntilItsJobWhichWaitsForNoPreparing(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.serve(profile.Capacity{Max: 1, Hot: 1})
		pass(61 * time.Minute)
		f.queue(time.Minute)
		pass(2 * time.Minute)
		j := f.onlyJob().Job
		assert.Equal(t, []any{lifecycle.TierHot, time.Duration(0), time.Duration(0)}, []any{j.Tier, *j.Wait.Withheld, *j.Wait.Preparing})

		s := f.summary()
		assert.InDelta(t, 62, s.Idle.Minutes(), 0.1, "with that of the next hot worker")
		assert.InDelta(t, 1, s.Busy.Minutes(), 0.1)
		assert.Len(t, s.Hours, 2)
		assert.Equal(t, 1, s.Tiers[lifecycle.TierHot].Count)
		entries := f.entries()
		require.Len(t, entries, 2)
		assert.Nil(t, entries[1].Job)
		assert.Equal(t, lifecycle.Idle, entries[1].Worker.State)
	})
}

func TestRestartLosesAndRepeatsNothing(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.serve(profile.Capacity{Max: 1})
		job := f.queue(0)
		pass(moment)
		before := f.onlyJob()
		f.detach()
		pass(time.Minute)

		f.serve(profile.Capacity{Max: 1})
		pass(5 * time.Minute)
		assert.Equal(t, history.JobRunning, f.onlyJob().Job.State)
		job.Finish()
		pass(moment)
		after := f.onlyJob()
		assert.Equal(t, []any{before.Job.Wait, before.Job.Tier, before.Worker.Leased, before.Worker.Launched, "succeeded"},
			[]any{after.Job.Wait, after.Job.Tier, after.Worker.Leased, after.Worker.Launched, after.Job.Result})
		output := strings.Join(f.texts(after.Worker.Name), "\n")
		assert.Equal(t, []int{1, 1}, []int{strings.Count(output, "Running job"), strings.Count(output, "completed with result")})
	})
}

func TestJobThatEndsWhileNoManagerRunsKeepsItsLengthAndLastLines(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.serve(profile.Capacity{Max: 1})
		f.queue(time.Minute)
		pass(moment)
		f.detach()
		pass(time.Hour)
		f.serve(profile.Capacity{Max: 1})
		j := f.onlyJob().Job
		assert.InDelta(t, 60, j.Ended.Sub(j.Started).Seconds(), 1)
		assert.Contains(t, strings.Join(f.texts(j.Runner), "\n"), "completed with result")
		assert.LessOrEqual(t, f.summary().Busy, time.Minute)
	})
}

func TestWorkerThatVanishesWhileNoManagerRunsDoesNotRunForEver(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.serve(profile.Capacity{Max: 1, Hot: 1})
		pass(time.Minute)
		name := f.entries()[0].Worker.Name
		f.detach()
		stopped := time.Now()
		f.host.Vanish(name)
		pass(time.Hour)

		reader, err := history.OpenReader(f.dir)
		require.NoError(t, err)
		defer reader.Close()
		e, err := reader.Find(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, history.WorkerUnknown, e.Worker.State)

		f.serve(profile.Capacity{Max: 1})
		pass(3 * time.Minute)
		e, err = reader.Find(t.Context(), name)
		require.NoError(t, err)
		assert.WithinDuration(t, stopped, e.Worker.Ended, 5*time.Second)
		assert.Empty(t, e.Worker.Cause)
	})
}

func TestDamagedDatabaseStopsNoJobAndIsReplaced(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		require.NoError(t, os.WriteFile(f.path(), []byte(strings.Repeat("junk", 4096)), 0o600))
		job := f.queue(time.Millisecond)
		f.serve(profile.Capacity{Max: 1})
		require.ErrorContains(t, f.Fault(), "is damaged")
		assert.Equal(t, githubtest.Succeeded, job.State().Phase)

		pass(moment)
		require.NoError(t, f.Fault())
		assert.Contains(t, strings.Join(f.texts(f.onlyJob().Worker.Name), "\n"), "completed with result")
		assert.FileExists(t, filepath.Join(f.dir, "history.db.damaged"))
	})
}
