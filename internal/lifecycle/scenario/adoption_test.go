package scenario

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func names(workers []backend.Worker) (names []string) {
	for _, w := range workers {
		names = append(names, w.Name)
	}
	return names
}

func TestF18WorkersInEveryStateAreAdoptedAndCharged(t *testing.T) {
	for name, lose := range map[string]bool{"with its state": false, "with its state lost": true} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				config := w.budgeted(4, linux(profile.Spec{}, profile.Capacity{Max: 9, Hot: 1, Stopped: 1}), plain("other"))
				config.Shutdown = pitcrew.Detach
				m := w.start(config)
				busy := w.busy("linux", 2)
				pass(moment)
				before := names(w.host.Workers())
				m.Stop()
				pass(moment)
				require.True(t, m.Exited())
				if lose {
					require.NoError(t, os.RemoveAll(w.StateDir))
				}

				m = w.start(config)
				if lose {
					pass(3 * time.Minute) // for the worker that looks for jobs which were handed back
				}
				assert.Equal(t, before, names(w.host.Workers()))
				assert.Equal(t, [2]int{1, 1}, tiers(m.pool("linux")))
				others := w.queue("other", 4, held)
				pass(time.Minute)
				assert.Len(t, others.in(githubtest.Running), 2)
				busy.finish()
				busy.succeed(t, moment)
			})
		})
	}
}

func TestWorkerCaughtBeforeItsLaunchIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		queued := w.queue("linux", 1, time.Second)
		pass(bootTime / 2)
		m.DetachAndWait()
		require.Len(t, w.GitHub.Runners(), 1)

		w.serve(upTo("linux", 1))
		queued.succeed(t, moment)
		pass(moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseAbandoned: 1, lifecycle.CauseFinished: 1}, w.causes())
		w.clean()
	})
}

func TestHostRebootLeavesNothingBehind(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		warm := linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 1, Stopped: 1})
		m := w.serve(warm)
		w.busy("linux", 1)
		pass(moment)
		m.DetachAndWait()
		before := names(w.host.Workers())
		for _, name := range before {
			w.host.Kill(name, backend.Exit{Code: 143})
		}

		m = w.serve(warm)
		assert.Equal(t, [2]int{1, 1}, tiers(m.pool("linux")))
		assert.NotSubset(t, names(w.host.Workers()), before[:1])
		assert.Len(t, w.host.Workers(), 2)
		assert.Len(t, w.GitHub.Runners(), 1)
	})
}

func TestF29OnlyThisInstallationsLeftoversAreRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		neighbour := w.config(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		neighbour.StateDir, neighbour.Instance = t.TempDir(), "neighbour"
		w.start(neighbour).DetachAndWait()
		theirs := names(w.host.Workers())

		// A crash between registering and creating leaves a runner with no worker.
		w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
			if call.Method == "Prepare" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1})).DetachAndWait()
		w.interceptHost(nil)
		require.NoError(t, os.RemoveAll(filepath.Join(w.StateDir, "runners"))) // a power failure can lose its note
		leftover := w.GitHub.Runners()[1].Name
		lookalike := leftover[:len(leftover)-1] + "x"
		_, err := w.scope.Listener(github.ScaleSet{Name: "linux"}).Register(t.Context(), lookalike)
		require.NoError(t, err)

		w.serve(upTo("linux", 1))
		assert.Len(t, w.GitHub.Runners(), 3, "one listing is not enough")
		pass(time.Hour)
		var left []string
		for _, runner := range w.GitHub.Runners() {
			left = append(left, runner.Name)
		}
		assert.Equal(t, append(slices.Clone(theirs), lookalike), left)
		assert.Equal(t, theirs, names(w.host.Workers()))
	})
}

func TestWorkerIsAdoptedAtTheCostThatWasRaisedWhileItWasStopped(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		costing := func(n float64) profile.Profile {
			return linux(profile.Spec{Admission: profile.Admission{Cost: units(n)}}, profile.Capacity{Max: 1, Stopped: 1})
		}
		m := w.start(w.budgeted(4, costing(1)))
		m.MustApply(w.budgeted(4, costing(2)))
		pass(moment)
		w.busy("linux", 1)
		m.DetachAndWait()

		workers := w.start(w.budgeted(4, costing(2))).pool("linux").Workers
		require.Len(t, workers, 1)
		assert.Equal(t, units(2), workers[0].Cost)
	})
}

// A namedBackend is one of several that share a host, as profiles with different options do.
type namedBackend struct {
	*backendtest.Memory
	name      string
	listTakes time.Duration
	calls     chan<- string // gets its name and the worker's, at each Launch and Destroy
}

func (b *namedBackend) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	time.Sleep(b.listTakes)
	return b.Memory.List(ctx, owner)
}

func (b *namedBackend) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	b.calls <- b.name + " " + req.Name
	return b.Memory.Launch(ctx, req, jit)
}

func (b *namedBackend) Destroy(ctx context.Context, name string) error {
	b.calls <- b.name + " " + name
	return b.Memory.Destroy(ctx, name)
}

func TestAdoptedBusyWorkerIsDestroyedByItsOwnProfilesBackend(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 1), upTo("other", 1))
		m := w.start(config)
		running := w.busy("linux", 1)
		m.DetachAndWait()
		busy := w.host.Workers()[0].Name

		calls := make(chan string, 10)
		config.Pools[0].Backend = &namedBackend{w.host, "own", 10 * time.Second, calls}
		config.Pools[1].Backend = &namedBackend{w.host, "other", 0, calls}
		w.start(config)
		running.finish()
		running.succeed(t, time.Minute)
		assert.Equal(t, "own "+busy, <-calls)
	})
}

func TestStoppedWorkerWaitsForItsOwnBackendIfThatFailsAtFirst(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: 1}), upTo("other", 1))
		w.start(config).DetachAndWait()
		stopped := w.host.Workers()[0].Name

		calls := make(chan string, 10)
		config.Pools[0].Backend = &namedBackend{w.host, "own", 0, calls}
		config.Pools[1].Backend = &namedBackend{w.host, "other", time.Second, calls}
		w.failHost(errors.New("the engine is starting"), "List")
		queued := w.queue("linux", 1, time.Second)
		w.launch(config)
		pass(time.Second - time.Millisecond)
		w.interceptHost(nil)
		queued.succeed(t, time.Minute)
		assert.Equal(t, "own "+stopped, <-calls)
	})
}

func TestAdoptedStoppedWorkerIsLaunchedByItsOwnProfilesBackend(t *testing.T) {
	for name, c := range map[string]struct{ ownList, otherList, resolve time.Duration }{
		"own listing first":               {0, time.Second, 0},
		"other listing first":             {time.Second, 0, 0},
		"both listings before its image":  {time.Second, 0, 2 * time.Second},
		"own listing long after the rest": {20 * time.Second, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: 1}), upTo("other", 1))
				w.start(config).DetachAndWait()
				stopped := w.host.Workers()
				require.Len(t, stopped, 1)
				require.Equal(t, backend.Parked, stopped[0].Phase)

				calls := make(chan string, 10)
				config.Pools[0].Backend = &namedBackend{w.host, "own", c.ownList, calls}
				config.Pools[1].Backend = &namedBackend{w.host, "other", c.otherList, calls}
				w.interceptHost(func(_ context.Context, call backendtest.Call) error {
					if call.Method == "Resolve" {
						time.Sleep(c.resolve)
					}
					return nil
				})
				queued := w.queue("linux", 1, time.Second)
				w.start(config)
				queued.succeed(t, time.Minute)
				assert.Equal(t, "own "+stopped[0].Name, <-calls)
			})
		})
	}
}

func TestStoppedWorkerOnAnotherHostIsReplacedThoughItsSpecIsTheSame(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: 1}))
		w.start(config).DetachAndWait()
		require.Len(t, w.host.Workers(), 1)

		next := w.newHost()
		config.Pools[0].Backend = next
		config.FormerBackends = []backend.Backend{w.host}
		w.start(config)
		pass(moment)
		assert.Empty(t, w.host.Workers())
		assert.Len(t, next.Workers(), 1)
	})
}
