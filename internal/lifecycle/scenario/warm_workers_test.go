package scenario

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// linux is a profile of that name.
func linux(spec profile.Spec, capacity profile.Capacity) profile.Profile {
	spec.Name = "linux"
	return profile.Fixed(spec, capacity)
}

func hook(script string) profile.Hook { return profile.Hook{Script: script} }

// tiers returns how many of a pool's workers are idle, and how many stopped.
func tiers(pool lifecycle.PoolStatus) [2]int {
	return [2]int{pool.Count(lifecycle.Idle), pool.Count(lifecycle.Stopped)}
}

func TestHotPickUpNeedsNoCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
		w.FailGitHub(githubtest.Fault{Hang: true})
		w.interceptHost(func(ctx context.Context, _ backendtest.Call) error { <-ctx.Done(); return ctx.Err() })
		assert.Zero(t, wait(w.serves("linux", moment)))
		changes := w.seen(lifecycle.WorkerChanged)
		started := slices.IndexFunc(changes, func(e lifecycle.Event) bool { return e.Worker.State == lifecycle.Busy })
		assert.Equal(t, lifecycle.TierHot, changes[started].Worker.Tier, "though GitHub has not told of the job")
	})
}

func TestJobsTakeHotThenStoppedThenColdAndTheTiersRefill(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{Preinstall: hook("sleep 60")}, profile.Capacity{Max: 10, Hot: 1, Stopped: 1}))
		pass(2 * time.Minute)
		require.Equal(t, [2]int{1, 1}, tiers(m.pool("linux")))
		assert.Len(t, w.GitHub.Runners(), 1, "a stopped worker has no registration")

		queued := w.queue("linux", 3, time.Hour)
		pass(moment)
		assert.Len(t, queued.in(githubtest.Running), 2, "the stopped worker does not wait for preinstall")
		pass(3 * time.Minute)
		var used []lifecycle.Tier
		for _, e := range w.seen(lifecycle.WorkerChanged) {
			if e.Worker.State == lifecycle.Busy {
				used = append(used, e.Worker.Tier)
			}
		}
		assert.Equal(t, []lifecycle.Tier{lifecycle.TierHot, lifecycle.TierStopped, lifecycle.TierCold}, used)
		assert.Equal(t, [2]int{1, 1}, tiers(m.pool("linux")))
	})
}

func TestStoppedWorkersHoldNoLease(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(1, linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: 3})))
		pass(time.Minute)
		assert.Equal(t, [2]int{0, 3}, tiers(m.pool("linux")))
		assert.Zero(t, m.MustStatus().Budget[0].Held)
	})
}

func TestPreparingAStoppedWorkerGivesWayToAJob(t *testing.T) {
	slow := linux(profile.Spec{Preinstall: hook("sleep 300")}, profile.Capacity{Max: 1, Stopped: 2})
	t.Run("of another profile", func(t *testing.T) {
		simulate(t, func(t *testing.T, w *world) {
			w.start(w.budgeted(1, slow, plain("other")))
			w.serves("other", 2*moment)
			assert.Equal(t, 1, w.causes()[lifecycle.CauseGaveWay])
		})
	})
	t.Run("of its own, which takes the one that is ready", func(t *testing.T) {
		simulate(t, func(t *testing.T, w *world) {
			m := w.start(w.budgeted(1, slow))
			pass(310 * time.Second)
			require.Equal(t, 1, m.pool("linux").Count(lifecycle.Stopped))
			w.serves("linux", 2*moment)
		})
	})
	t.Run("of its own, which takes it over if none is ready", func(t *testing.T) {
		simulate(t, func(_ *testing.T, w *world) {
			w.start(w.budgeted(1, slow))
			pass(290 * time.Second)
			w.serves("linux", 15*time.Second)
		})
	})
}

func TestFailingHookShowsItsOutputAndBacksOff(t *testing.T) {
	for name, spec := range map[string]profile.Spec{
		"preinstall": {Preinstall: hook("echo no such package; exit 3")},
		"prerun":     {Prerun: hook("echo no such package; exit 3")},
		"timeout":    {Preinstall: profile.Hook{Script: "echo no such package; sleep 999", Timeout: time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				m := w.serve(linux(spec, profile.Capacity{Max: 4, Hot: 2, Stopped: 1}))
				pass(5 * time.Minute)
				pool := m.pool("linux")
				assert.Equal(t, lifecycle.ReasonWorker, pool.Reason)
				assert.Contains(t, pool.LastFailure.Message, "no such package")
				assert.Less(t, pool.Exits[lifecycle.CauseStartFailed], 25)
			})
		})
	}
}

func TestWarmWorkersAreRecycledAtDifferentTimes(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		began := time.Now()
		m := w.serve(linux(profile.Spec{MaxIdleAge: time.Hour}, profile.Capacity{Max: 9, Hot: 4, Stopped: 4}))
		pass(time.Hour + moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseReplaced: 8}, w.causes())
		assert.Equal(t, [2]int{4, 4}, tiers(m.pool("linux")))

		ended := w.seen(lifecycle.WorkerEnded)
		assert.Greater(t, ended[0].Time.Sub(began), 53*time.Minute)
		assert.Greater(t, ended[7].Time.Sub(ended[0].Time), 20*time.Second)
	})
}
