package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func (m *running) apply(config pitcrew.Config) {
	m.t.Helper()
	require.NoError(m.t, m.Apply(m.t.Context(), config))
}

// stale lists the states of a pool's workers that are not of its spec.
func stale(pool lifecycle.PoolStatus) (states []lifecycle.State) {
	for _, w := range pool.Workers {
		if w.SpecHash != pool.SpecHash {
			states = append(states, w.State)
		}
	}
	return states
}

func TestRolloutReplacesWarmWorkersAndLetsBusyOnesFinish(t *testing.T) {
	for name, limit := range map[string]int{"with room": 6, "with none": 3} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				capacity := profile.Capacity{Max: limit, Hot: 2, Stopped: limit / 6}
				m := w.serve(linux(profile.Spec{Image: "old"}, capacity))
				busy := w.busy("linux", 1)
				pass(time.Minute)

				m.apply(w.config(linux(profile.Spec{Image: "new"}, capacity)))
				pass(20 * time.Second)
				pool := m.pool("linux")
				assert.Equal(t, []lifecycle.State{lifecycle.Busy}, stale(pool))
				assert.Equal(t, [2]int{2, capacity.Stopped}, tiers(pool))
				busy.finish()
				busy.succeed(t, moment)
			})
		})
	}
}

func TestSpecThatCannotStartLeavesTheLastGoodOneServing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		capacity := profile.Capacity{Max: 9, Hot: 2}
		m := w.serve(linux(profile.Spec{}, capacity))
		pass(time.Minute)
		good := m.pool("linux")

		m.apply(w.config(linux(profile.Spec{Preinstall: hook("echo typo; exit 127")}, capacity)))
		pass(time.Hour)
		pool := m.pool("linux")
		assert.Equal(t, good.Workers, slices.DeleteFunc(pool.Workers, func(w lifecycle.WorkerStatus) bool { return w.State != lifecycle.Idle }))
		assert.Equal(t, lifecycle.Ready, pool.Condition)
		require.Len(t, pool.Warnings, 1)
		assert.Contains(t, pool.Warnings[0], "the last good one is serving")
		assert.Contains(t, pool.Warnings[0], "typo")
		w.queue("linux", 6, time.Second).succeed(t, 2*moment)

		m.apply(w.config(linux(profile.Spec{Preinstall: hook("echo fixed")}, capacity)))
		pass(time.Minute)
		pool = m.pool("linux")
		assert.NotEqual(t, good.SpecHash, pool.SpecHash)
		assert.Empty(t, stale(pool))
		assert.Empty(t, pool.Warnings)
	})
}

func TestImageThatCannotBeHadLeavesTheLastGoodOneServing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		w.failHost(errors.New("manifest unknown"), "Resolve")
		m.apply(w.config(linux(profile.Spec{Image: "typo"}, profile.Capacity{Max: 1})))
		w.serves("linux", moment)
		assert.Equal(t, []string{"the last good image is serving: manifest unknown"}, m.pool("linux").Warnings)
	})
}

// pruningHost remembers what it was last told to keep.
type pruningHost struct {
	*backendtest.Memory
	mu   sync.Mutex
	kept map[string][]string
}

func (h *pruningHost) Prune(_ context.Context, req backend.PruneRequest) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept[req.Profile] = req.Keep
	return nil
}

func (h *pruningHost) keeps(profile string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.kept[profile]
}

func TestMovedTagIsRolledOutAndTheOldImageGoesOnceUnused(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		host := &pruningHost{Memory: w.host, kept: map[string][]string{}}
		config := w.config(linux(profile.Spec{Image: "runner", ImageRefresh: time.Hour}, profile.Capacity{Max: 4, Hot: 1}))
		config.Pools[0].Backend = host
		m := w.start(config)
		busy := w.busy("linux", 1)
		pass(10 * time.Minute)
		old := m.pool("linux").Image

		w.host.Retag("runner")
		pass(50 * time.Minute)
		assert.Equal(t, old, m.pool("linux").Image)
		pass(2 * time.Minute)
		newest := m.pool("linux").Image
		assert.NotEqual(t, old, newest)
		assert.ElementsMatch(t, []string{old, newest}, host.keeps("linux"))

		busy.finish()
		pass(moment)
		assert.Equal(t, []string{newest}, host.keeps("linux"))

		config.Pools = nil
		m.apply(config)
		pass(moment)
		assert.Empty(t, host.keeps("linux"))
	})
}

func TestOutdatedRunnersUpdateThemselvesUntilThereIsANewerImage(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.github.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.Outdated })
		m := w.serve(linux(profile.Spec{Image: "runner"}, profile.Capacity{Max: 1}))
		w.serves("linux", time.Minute)
		pool := m.pool("linux")
		assert.Equal(t, lifecycle.CauseOutdated, pool.LastFailure.Cause)
		assert.Contains(t, strings.Join(pool.Warnings, "\n"), "each runner updates itself")

		w.github.InterceptRunners(nil)
		w.host.Retag("runner")
		pass(7 * time.Hour)
		assert.False(t, w.github.ScaleSets()[0].SelfUpdate)
		assert.Empty(t, m.pool("linux").Warnings)
	})
}

func TestApplyAddsAndRemovesProfilesAndABadConfigChangesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(2, claiming("old", 1, profile.Admission{})))
		busy := w.busy("old", 2)

		require.Error(t, m.Apply(t.Context(), w.budgeted(2, upTo("bad name", 1))))
		moved := w.budgeted(2, plain("new"))
		moved.StateDir = t.TempDir()
		require.ErrorContains(t, m.Apply(t.Context(), moved), "state_dir cannot change")
		assert.Equal(t, lifecycle.Ready, m.pool("old").Condition)

		m.apply(w.budgeted(2, plain("new")))
		waiting := w.queue("new", 1, time.Second)
		pass(time.Minute)
		assert.Equal(t, lifecycle.ReasonRemoved, m.pool("old").Reason)
		assert.Zero(t, m.status().Budget[0].Free, "nothing is free until the removed profile drains")

		busy.finish()
		slices.Concat(busy, waiting).succeed(t, moment)
		pass(moment)
		assert.Len(t, m.status().Pools, 1)
		w.clean()
	})
}

func TestSmallerBudgetDrainsWithoutStoppingBusyWorkers(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(4, plain("linux"), claiming("warm", 1, profile.Admission{})))
		busy := w.busy("linux", 3)
		m.apply(w.budgeted(2, plain("linux"), claiming("warm", 1, profile.Admission{})))
		pass(moment)
		waiting := w.queue("warm", 1, held)
		pass(moment)
		assert.Len(t, w.host.Workers(), 3)
		assert.Equal(t, admission.OverBudget, m.pool("warm").Reason)

		busy[0].Finish()
		pass(moment)
		assert.Empty(t, waiting.in(githubtest.Running))
		busy[1].Finish()
		pass(moment)
		assert.Len(t, waiting.in(githubtest.Running), 1)
	})
}

func TestProfileRemovedWhileTheManagerWasDownDrains(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 1, Stopped: 1}))
		busy := w.busy("linux", 1)
		pass(moment)
		m.detach()

		config := w.config(upTo("other", 1))
		config.Pools[0].Scope, config.Pools[0].Backend = w.scopeOf("acme/site", w.github.Token()), w.newHost()
		config.FormerBackends = []backend.Backend{w.host}
		config.FormerScope = func(string) github.Scope { return w.scope }
		m = w.start(config)
		assert.Len(t, w.host.Workers(), 1)
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Busy))

		busy.finish()
		pass(moment)
		busy.succeed(t, moment)
		w.clean()
	})
}

func TestPauseIsKeptAcrossRestarts(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 1, Stopped: 1}), upTo("other", 1))
		m := w.start(config)
		busy := w.busy("linux", 1)
		require.ErrorContains(t, m.Pause(t.Context(), "linus"), `no profile "linus"`)
		require.NoError(t, m.Pause(t.Context(), ""))
		require.NoError(t, m.Resume(t.Context(), "other"))
		pass(moment)
		m.detach()

		m = w.start(config)
		waiting := w.queue("linux", 1, time.Second)
		w.serves("other", moment)
		pass(time.Hour)
		assert.Equal(t, lifecycle.Paused, m.pool("linux").Condition)
		assert.Len(t, waiting.in(githubtest.Queued), 1)
		assert.Len(t, w.host.Workers(), 1)

		require.NoError(t, m.Resume(t.Context(), "linux"))
		busy.finish()
		slices.Concat(busy, waiting).succeed(t, 2*moment)
	})
}

func TestRemoveSparesABusyWorkerUnlessForced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
		job := w.busy("linux", 1)
		workers := m.pool("linux").Workers

		require.ErrorIs(t, m.Remove(t.Context(), workers[0].Name), github.ErrBusy)
		require.NoError(t, m.Remove(t.Context(), workers[1].Name))
		require.ErrorIs(t, m.Remove(t.Context(), "nobody"), backend.ErrNotFound)
		assert.Len(t, job.in(githubtest.Running), 1)

		require.NoError(t, m.ForceRemove(t.Context(), workers[0].Name))
		assert.Len(t, job.in(githubtest.Lost), 1)
	})
}

func TestTeardownWaitsForJobsAndRemovesOnlyItsOwn(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		neighbour := w.config(claiming("theirs", 1, profile.Admission{}))
		neighbour.StateDir = t.TempDir()
		w.start(neighbour)

		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 1, Stopped: 1}), upTo("dropped", 1))
		busy := w.queue("linux", 1, time.Hour)
		pass(moment)
		m.detach()

		manager, err := pitcrew.New(w.config(upTo("linux", 1)))
		require.NoError(t, err)
		require.NoError(t, manager.Teardown(t.Context()))
		busy.succeed(t, moment)
		require.Len(t, w.github.ScaleSets(), 1)
		assert.Equal(t, "theirs", w.github.ScaleSets()[0].Name)
		assert.Len(t, w.host.Workers(), 1)
		assert.Len(t, w.github.Runners(), 1)
	})
}
