package scenario

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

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

				m.MustApply(w.config(linux(profile.Spec{Image: "new"}, capacity)))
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

		m.MustApply(w.config(linux(profile.Spec{Preinstall: hook("echo typo; exit 127")}, capacity)))
		pass(time.Hour)
		pool := m.pool("linux")
		assert.Equal(t, good.Workers, slices.DeleteFunc(pool.Workers, func(w lifecycle.WorkerStatus) bool { return w.State != lifecycle.Idle }))
		assert.Equal(t, lifecycle.Ready, pool.Condition)
		require.Len(t, pool.Warnings, 1)
		assert.Contains(t, pool.Warnings[0], "the last working ones are still in use")
		assert.Contains(t, pool.Warnings[0], "typo")
		w.queue("linux", 6, time.Second).succeed(t, 2*moment)

		m.MustApply(w.config(linux(profile.Spec{Preinstall: hook("echo fixed")}, capacity)))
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
		m.MustApply(w.config(linux(profile.Spec{Image: "typo"}, profile.Capacity{Max: 1})))
		w.serves("linux", moment)
		assert.Equal(t, []string{"the last working image is still in use: manifest unknown"}, m.pool("linux").Warnings)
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
		m.MustApply(config)
		pass(moment)
		assert.Empty(t, host.keeps("linux"))
	})
}

func TestOutdatedRunnersUpdateThemselvesUntilThereIsANewerImage(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.GitHub.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.Outdated })
		m := w.serve(linux(profile.Spec{Image: "runner"}, profile.Capacity{Max: 1}))
		w.serves("linux", time.Minute)
		pool := m.pool("linux")
		assert.Equal(t, lifecycle.CauseOutdated, pool.LastFailure.Cause)
		assert.Contains(t, strings.Join(pool.Warnings, "\n"), "each runner updates itself")

		w.GitHub.InterceptRunners(nil)
		w.host.Retag("runner")
		pass(7 * time.Hour)
		assert.False(t, w.GitHub.ScaleSets()[0].SelfUpdate)
		assert.Empty(t, m.pool("linux").Warnings)
	})
}

func TestF30RolloutResumesAfterGitHubIsDown(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		capacity := profile.Capacity{Max: 9, Hot: 2}
		m := w.start(w.budgeted(3, linux(profile.Spec{Image: "old"}, capacity)))
		busy := w.busy("linux", 1)
		w.FailGitHub(githubtest.Fault{Status: http.StatusServiceUnavailable})
		m.MustApply(w.budgeted(3, linux(profile.Spec{Image: "new"}, capacity)))
		pass(10 * time.Minute)
		assert.Len(t, w.host.Workers(), 3)

		w.GitHub.Intercept(nil)
		pass(2 * time.Minute)
		assert.Equal(t, []lifecycle.State{lifecycle.Busy}, stale(m.pool("linux")))
		assert.Equal(t, 2, m.pool("linux").Count(lifecycle.Idle))
		assert.Len(t, busy.in(githubtest.Running), 1)
	})
}

func TestRolloutWithNoRoomReplacesEachHotWorkerOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		capacity := profile.Capacity{Max: 2, Hot: 2}
		m := w.serve(linux(profile.Spec{Image: "old"}, capacity))
		pass(time.Minute)
		// Its first try fails, so that hot workers are made from the old spec while the new one is on trial.
		w.spoilNextRunners(1, githubtest.Crash)
		m.MustApply(w.config(linux(profile.Spec{Image: "new"}, capacity)))
		pass(10 * time.Minute)
		pool := m.pool("linux")
		assert.Empty(t, pool.Warnings)
		assert.Empty(t, stale(pool))
		assert.Equal(t, 2, pool.Count(lifecycle.Idle))
		assert.LessOrEqual(t, len(w.seen(lifecycle.WorkerEnded)), 4)
	})
}

// The pool asks admission for one warm worker both before and after the tag moves.
func TestMovedTagIsRolledOutWhileAHotWorkerIsWithheld(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		spec := profile.Spec{Image: "runner", ImageRefresh: 10 * time.Minute}
		m := w.serve(linux(spec, profile.Capacity{Max: 3, Hot: 1, Stopped: 2}))
		m.MustApply(w.config(linux(spec, profile.Capacity{Max: 1, Hot: 2, Stopped: 2})))
		pass(2 * time.Minute)
		old := m.pool("linux")
		require.Equal(t, [2]int{1, 2}, tiers(old))

		w.host.Retag("runner")
		pass(15 * time.Minute)
		pool := m.pool("linux")
		assert.NotEqual(t, old.SpecHash, pool.SpecHash)
		assert.Empty(t, stale(pool))
	})
}
