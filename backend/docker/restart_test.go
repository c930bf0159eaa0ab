package docker_test

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// A fleet is a real manager on a private engine. That engine has no way to the
// simulated GitHub, so each runner runs in the test, and its container prints
// the runner's lines and exits with it.
type fleet struct {
	*fixture
	engine  *enginetest.Engine
	github  *githubtest.Server
	manager *pitcrew.Manager
	runners sync.WaitGroup
}

func newFleet(t *testing.T, opts enginetest.Options, capacity profile.Capacity) *fleet {
	t.Helper()
	f := &fleet{engine: enginetest.New(t, opts), github: githubtest.New(githubtest.Options{})}
	f.fixture = fixtureOn(t, f.engine, f.engine.Host, standin.Options{})
	scope, err := github.NewScope(github.Options{URL: "https://github.example/acme/app", Token: profile.NewSecret(f.github.Token()), HTTPClient: f.github.Client()})
	require.NoError(t, err)
	f.manager, err = pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: profile.Fixed(profile.Spec{Name: "linux", Image: f.image}, capacity), Backend: f, Scope: scope}},
		StateDir: t.TempDir(), MinFreeDisk: enginetest.DiskSize / 10,
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	require.NoError(t, err)
	ran := make(chan error)
	go func() { ran <- f.manager.Run(context.WithoutCancel(t.Context())) }()
	t.Cleanup(func() {
		f.manager.Detach()
		assert.NoError(t, <-ran)
		f.runners.Wait()
	})
	return f
}

func (f *fleet) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return f.Backend.Output(ctx, req)
}

func (f *fleet) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	const script = `trap 'exit 0' USR1; echo "2026-01-01 00:00:00Z: Listening for Jobs"; sleep 3600 & wait`
	if err := f.Backend.Launch(ctx, req, profile.NewSecret(script)); err != nil {
		return err
	}
	alive, die := context.WithCancel(f.Context())
	f.runners.Go(func() {
		githubtest.RunRunner(alive, f.github.Client(), jit.Reveal(), io.Discard)
		_ = f.api.ContainerKill(alive, req.Name, "USR1") // it may be dead
	})
	f.runners.Go(func() {
		defer die()
		for ticks := time.Tick(tick); alive.Err() == nil; <-ticks {
			if found, err := f.api.ContainerInspect(alive, req.Name); cerrdefs.IsNotFound(err) || err == nil && !found.State.Running {
				return
			}
		}
	})
	return nil
}

const patience, tick = 90 * time.Second, 100 * time.Millisecond

// until waits for the pool to be as wanted, and returns it.
func (f *fleet) until(what string, wanted func(lifecycle.PoolStatus) bool) (pool lifecycle.PoolStatus) {
	f.Helper()
	require.Eventually(f, func() bool {
		status, err := f.manager.Status(f.Context())
		if err != nil || len(status.Pools) == 0 {
			return false
		}
		pool = status.Pools[0]
		return wanted(pool)
	}, patience, tick, what)
	return pool
}

// busy returns a job that runs until it is finished.
func (f *fleet) busy() *githubtest.Job {
	f.Helper()
	job := f.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}})
	f.until("the job starts", func(p lifecycle.PoolStatus) bool {
		return slices.ContainsFunc(p.Workers, func(w lifecycle.WorkerStatus) bool { return w.Name == job.State().Runner && w.State == lifecycle.Busy })
	})
	return job
}

// parked returns the name of the one stopped worker.
func (f *fleet) parked() string {
	f.Helper()
	pool := f.until("a worker is parked", func(p lifecycle.PoolStatus) bool { return p.Count(lifecycle.Stopped) == 1 })
	return pool.Workers[slices.IndexFunc(pool.Workers, func(w lifecycle.WorkerStatus) bool { return w.State == lifecycle.Stopped })].Name
}

func (f *fleet) removed(name string) {
	f.Helper()
	require.Eventually(f, func() bool {
		_, err := f.api.ContainerInspect(f.Context(), name)
		return cerrdefs.IsNotFound(err)
	}, patience, tick, "%s is removed", name)
}

func (f *fleet) succeeds(job *githubtest.Job) {
	f.Helper()
	job.Finish()
	f.removed(job.State().Runner)
	assert.Equal(f, githubtest.Succeeded, job.State().Phase)
}

var endings = map[string]func(*enginetest.Engine){"stop": (*enginetest.Engine).Stop, "crash": (*enginetest.Engine).Kill}

func TestAnEngineRestartEndsTheWorkersAndServiceResumes(t *testing.T) {
	t.Parallel()
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, enginetest.Options{}, profile.Capacity{Max: 2, Stopped: 1})
			lost := f.busy()
			parked := f.parked()
			end(f.engine)
			f.engine.Start()

			f.removed(lost.State().Runner)
			f.succeeds(f.busy())
			f.removed(parked)
			assert.Equal(t, githubtest.Lost, lost.State().Phase)
			f.until("nothing is left", func(p lifecycle.PoolStatus) bool {
				return len(p.Workers) == 1 && p.Count(lifecycle.Stopped) == 1 && len(f.github.Runners()) == 0
			})
			// The container that measures the disk comes and goes.
			assert.Eventually(t, func() bool { return len(f.containers()) == 1 }, patience, tick)
		})
	}
}

func TestUnderLiveRestoreRunningAndParkedWorkersOutliveTheEngine(t *testing.T) {
	t.Parallel()
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, enginetest.Options{LiveRestore: true}, profile.Capacity{Max: 2, Stopped: 1})
			job := f.busy()
			parked := f.parked()
			end(f.engine)
			f.engine.Start()

			assert.True(t, f.inspect(job.State().Runner).State.Running)
			assert.True(t, f.inspect(parked).State.Paused)
			f.succeeds(job)
			next := f.busy()
			assert.Equal(t, parked, next.State().Runner)
			f.succeeds(next)
			pool := f.until("both have ended", func(p lifecycle.PoolStatus) bool { return p.Exits[lifecycle.CauseFinished] == 2 })
			assert.Len(t, pool.Exits, 1)
		})
	}
}

func TestF24ABusyWorkerRemovedByHandFreesItsSlot(t *testing.T) {
	t.Parallel()
	f := newFleet(t, enginetest.Options{}, profile.Capacity{Max: 1})
	victim := f.busy().State().Runner
	require.NoError(t, f.api.ContainerRemove(t.Context(), victim, container.RemoveOptions{Force: true}))
	f.until("the cause is recorded", func(p lifecycle.PoolStatus) bool {
		return p.Exits[lifecycle.CauseSignal]+p.Exits[lifecycle.CauseLost] == 1
	})
	next := f.busy()
	assert.NotEqual(t, victim, next.State().Runner)
	f.succeeds(next)
}
