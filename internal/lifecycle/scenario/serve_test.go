package scenario

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestEachJobGetsAFreshWorkerAndNothingIsLeft(t *testing.T) {
	for name, opts := range map[string]githubtest.Options{"assigned": {}, "acquired": {Acquire: true}} {
		t.Run(name, func(t *testing.T) {
			simulateWith(t, opts, func(t *testing.T, w *world) {
				w.serve(upTo("linux", 2))
				queued := w.queue("linux", 5, 10*time.Second)
				queued.succeed(t, time.Minute)
				pass(moment)

				runners := map[string]bool{}
				for _, job := range queued {
					runners[job.State().Runner] = true
				}
				assert.Len(t, runners, 5)
				assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseFinished: 5}, w.causes(), "no surplus worker was started")
				w.clean()
			})
		})
	}
}

func TestWorkersArePreparedAndRegisteredAllAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(upTo("linux", 40))
		w.FailGitHub(githubtest.Fault{Delay: bootTime}, githubtest.OpRegisterRunner)
		queued := w.queue("linux", 40, time.Second)
		queued.succeed(t, time.Minute)
		for _, job := range queued {
			assert.Less(t, wait(job.State()), bootTime+5*latency)
		}
	})
}

func TestMaxHoldsAcrossScopes(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 3), upTo("linux", 3))
		config.Pools[1].Scope = w.ScopeOf("acme/site", w.GitHub.Token())
		m := w.start(config)

		first := w.busy("linux", 3)
		second := w.queueAt("acme/site", "linux", 1, time.Second)
		pass(time.Minute)
		assert.Len(t, w.host.Workers(), 3)
		pool := m.MustStatus().Pools[1]
		assert.Equal(t, lifecycle.Withheld, pool.Condition)
		assert.Equal(t, admission.AtMax, pool.Reason)
		assert.Equal(t, new(1), pool.Waiting)

		first[0].Finish()
		second.succeed(t, moment)
	})
}

func TestProfilesTakeOnlyTheirOwnJobs(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("small", 1), profile.Fixed(profile.Spec{Name: "large", Labels: []string{"gpu"}}, profile.Capacity{Max: 1}))
		config.Instance = "host-2"
		w.start(config)
		assert.Equal(t, "small-host-2", w.serves("small", moment).ScaleSet)
		assert.Equal(t, "large-host-2", w.serves("GPU", moment).ScaleSet)
	})
}

func TestSurplusWorkerGoesAfterIdleTimeout(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(profile.Fixed(profile.Spec{Name: "linux", IdleTimeout: time.Minute}, profile.Capacity{Max: 2}))
		job := w.queue("linux", 1, held)[0]
		pass(bootTime / 2)
		job.Cancel()

		pass(time.Minute)
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Idle))
		pass(moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseSurplus: 1}, w.causes())
		w.clean()
	})
}

func TestDrainFinishesJobsAndLeavesOnlyTheScaleSet(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 4, Hot: 1}))
		busy := w.busy("linux", 1)
		m.Stop()
		pass(moment)
		late := w.queue("linux", 1, time.Second)
		pass(time.Hour)
		require.False(t, m.Exited())
		assert.Equal(t, lifecycle.Draining, m.pool("linux").Condition)
		assert.Len(t, w.host.Workers(), 1)

		busy.finish()
		pass(moment)
		assert.True(t, m.Exited())
		busy.succeed(t, moment)
		assert.Equal(t, "succeeded", w.seen(lifecycle.WorkerEnded)[1].Worker.Job.Result, "with no session, from the runner's output")
		assert.Len(t, late.in(githubtest.Queued), 1)
		w.clean()
		require.Len(t, w.GitHub.ScaleSets(), 1)
		assert.False(t, w.GitHub.ScaleSets()[0].Session)
	})
}

func TestDrainServesJobsThatWereAlreadyAssigned(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 2))
		queued := w.queue("linux", 2, time.Second)
		pass(bootTime / 2)
		m.Stop()
		queued.succeed(t, moment)
		pass(moment)
		assert.True(t, m.Exited())
		w.clean()
	})
}

func TestTerminateDestroysBusyWorkers(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 2))
		config.Shutdown = pitcrew.Terminate
		m := w.start(config)
		busy := w.busy("linux", 2)
		m.Stop()
		pass(moment)
		assert.True(t, m.Exited())
		assert.Len(t, busy.in(githubtest.Lost), 2)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseTerminated: 2}, w.causes())
		w.clean()
	})
}

func TestChangedLabelsReplaceTheScaleSetAfterItsJobs(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 2))
		busy := w.busy("linux", 1)
		m.DetachAndWait()

		m = w.serve(profile.Fixed(profile.Spec{Name: "linux", Labels: []string{"x64"}}, profile.Capacity{Max: 2}))
		pass(time.Minute)
		assert.Equal(t, lifecycle.ReasonRelabelling, m.pool("linux").Reason)
		busy.finish()
		busy.succeed(t, moment)
		w.serves("x64", time.Minute)
	})
}

func TestUnknownIsNotShownAsZero(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.failHost(errors.New("the engine is not running"))
		w.FailGitHub(githubtest.Fault{Status: 500})
		pool := w.serve(upTo("linux", 1)).pool("linux")
		assert.Nil(t, pool.Waiting)
		assert.Nil(t, pool.Workers)
		assert.Equal(t, lifecycle.Failing, pool.Condition)
		assert.Contains(t, pool.Detail, "the engine is not running")
		require.Len(t, pool.Warnings, 1, "one fault does not hide the other")
		assert.Contains(t, pool.Warnings[0], "500")
	})
}

func TestNoJobIsAskedForUntilTheImageIsThere(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.failHost(errors.New("manifest unknown"), "Resolve")
		m := w.serve(upTo("linux", 1))
		queued := w.queue("linux", 1, time.Second)
		pass(time.Hour)
		assert.Equal(t, lifecycle.ReasonImage, m.pool("linux").Reason)
		assert.Len(t, queued.in(githubtest.Queued), 1)
		assert.Zero(t, w.GitHub.Calls(githubtest.OpRegisterRunner))

		w.interceptHost(nil)
		queued.succeed(t, time.Minute)
	})
}

func TestPublicRepositoryIsRefusedWithTheReason(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.GitHub.SetVisibility(repository, githubtest.Public)
		pool := w.serve(profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 1, Hot: 1})).pool("linux")
		assert.Equal(t, lifecycle.Failing, pool.Condition)
		assert.Contains(t, pool.Detail, "allow_public")
		assert.Empty(t, w.GitHub.ScaleSets())
		w.clean()
	})
}

func TestSlowObserverDelaysNoLaunchAndLearnsWhatItMissed(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		release, missed := make(chan struct{}), make(chan int, 1)
		config := w.config(upTo("linux", 200))
		config.Logger = nil
		config.Observers = []lifecycle.Observer{lifecycle.ObserverFunc(func(e lifecycle.Event) {
			if <-release; e.Missed > 0 {
				missed <- e.Missed
			}
		})}
		w.start(config)
		w.queue("linux", 200, time.Second).succeed(t, 2*moment)

		pass(moment)
		close(release)
		pass(moment)
		w.serves("linux", moment)
		assert.Positive(t, <-missed)
	})
}

func TestIdleManagerOnlyPolls(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(upTo("linux", 1))
		polls := w.GitHub.Calls(githubtest.OpPoll)
		w.interceptHost(func(_ context.Context, call backendtest.Call) error {
			t.Errorf("called %s at rest", call.Method)
			return nil
		})
		pass(55 * time.Second)
		assert.Equal(t, polls+1, w.GitHub.Calls(githubtest.OpPoll))
	})
}
