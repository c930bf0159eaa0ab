package scenario

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func (w *world) spoilRunners(fault githubtest.RunnerFault) {
	w.GitHub.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return fault })
}

func TestF17JobThatLandsOnARetiringWorkerSurvives(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		w.GitHub.HoldMessages("linux")
		w.FailGitHub(githubtest.Fault{Delay: time.Second}, githubtest.OpRemoveRunner)
		landed := make(chan jobs, 1)
		time.AfterFunc(time.Second/2, func() { landed <- w.queue("linux", 1, time.Hour) })

		require.ErrorIs(t, m.Remove(t.Context(), w.host.Workers()[0].Name), github.ErrBusy)
		(<-landed).succeed(t, time.Hour+moment)
	})
}

func TestF19EarlyCompletionOnlyStartsAGracePeriod(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(upTo("linux", 1))
		job := w.queue("linux", 1, 4*time.Minute)
		pass(moment)
		require.True(t, job[0].CompleteEarly())
		job.succeed(t, 4*time.Minute)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseFinished: 1}, w.causes())
	})
}

func TestF20RunnerThatHangsAfterItsJobIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.HangAfterJob)
		w.serve(upTo("linux", 2))
		w.serves("linux", moment)
		w.serves("linux", moment) // the hung one does not count as this job's worker
		pass(5*time.Minute + moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseHung: 2}, w.causes())
		w.clean()
	})
}

func TestF21GhostsAreReplacedAFewAtATime(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 6, Hot: 6}))
		for i, runner := range w.GitHub.Runners() {
			if i%2 == 0 {
				w.GitHub.DropRunnerSilently(runner.Name)
			} else {
				w.GitHub.MarkOffline(runner.Name)
			}
		}
		pass(6 * time.Minute)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseGhost: 6}, w.causes())
		ended := w.seen(lifecycle.WorkerEnded)
		assert.Greater(t, ended[5].Time.Sub(ended[0].Time), 4*time.Second)
		assert.Equal(t, 6, m.pool("linux").Count(lifecycle.Idle))
		w.serves("linux", latency)
	})
}

func TestF22DroppedIdleRunnerIsAnExpiryAndNoFailure(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		for range 5 {
			pass(3 * time.Minute)
			w.GitHub.DropRunner(w.GitHub.Runners()[0].Name)
			pass(2 * time.Second)
			require.Equal(t, 1, m.pool("linux").Count(lifecycle.Idle))
		}
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseExpired: 5}, m.pool("linux").Exits)
		assert.Nil(t, m.pool("linux").LastFailure)
	})
}

func TestF23WorkerThatNeverConnectsIsReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.NeverConnect)
		m := w.serve(linux(profile.Spec{StartTimeout: time.Minute}, profile.Capacity{Max: 1}))
		queued := w.queue("linux", 1, time.Second)
		pass(moment)
		w.spoilRunners("")
		queued.succeed(t, time.Minute+2*moment)
		pass(moment)

		failure := m.pool("linux").LastFailure
		assert.Equal(t, lifecycle.CauseStartTimeout, failure.Cause)
		assert.Contains(t, failure.Output[len(failure.Output)-1], "Runner connect error")
		w.clean()
	})
}

func TestF24KilledWorkerFreesItsPlaceAndRecordsWhy(t *testing.T) {
	for cause, kill := range map[lifecycle.Cause]func(*world, string){
		lifecycle.CauseOutOfMemory: func(w *world, name string) { w.host.Kill(name, backend.Exit{Code: 137, OutOfMemory: true}) },
		lifecycle.CauseSignal:      func(w *world, name string) { w.host.Kill(name, backend.Exit{Code: 137}) },
		lifecycle.CauseLost:        func(w *world, name string) { w.host.Vanish(name) },
	} {
		t.Run(string(cause), func(t *testing.T) {
			simulateWith(t, githubtest.Options{LostJobDelay: 10 * time.Minute}, func(t *testing.T, w *world) {
				m := w.serve(upTo("linux", 2))
				kill(w, w.busy("linux", 1)[0].State().Runner)
				later := w.queue("linux", 2, held)
				pass(4 * moment)
				assert.Len(t, later.in(githubtest.Running), 2, "all of max is usable while GitHub still counts the dead job")
				assert.Equal(t, cause, m.pool("linux").LastFailure.Cause)
				assert.NotEqual(t, lifecycle.Failing, m.pool("linux").Condition)
			})
		})
	}
}

func TestF25DeregistrationIsRetriedAcrossRestartsAndHoldsNoLease(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.Crash)
		w.FailGitHub(githubtest.Fault{Status: http.StatusBadGateway}, githubtest.OpRemoveRunner, githubtest.OpListRunners)
		m := w.serve(upTo("linux", 1))
		queued := w.queue("linux", 1, time.Second)
		pass(bootTime + time.Second/2)
		w.spoilRunners("")
		queued.succeed(t, 2*moment)
		pass(10 * time.Minute)
		m.Stop()
		pass(time.Minute)
		require.True(t, m.Exited(), "a drain does not wait for it")
		require.Len(t, w.GitHub.Runners(), 1)

		w.GitHub.Intercept(nil)
		w.serve(upTo("linux", 1))
		w.clean()
	})
}

func TestF27OutdatedRunnerIsNamedAndANewImageEndsIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.Outdated)
		w.FailGitHub(githubtest.Fault{Status: http.StatusForbidden}, githubtest.OpUpdateScaleSet)
		m := w.serve(linux(profile.Spec{Image: "runner", ImageRefresh: 2 * time.Minute}, profile.Capacity{Max: 1, Hot: 1}))
		pass(10 * time.Minute)
		pool := m.pool("linux")
		assert.Equal(t, lifecycle.Failing, pool.Condition)
		assert.Contains(t, pool.Detail, "use a newer image")
		assert.Less(t, pool.Exits[lifecycle.CauseOutdated], 35)

		w.spoilRunners("")
		w.host.Retag("runner")
		pass(3 * time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
	})
}

func TestF28FailedStartsBackOffAndNeverGiveUp(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.Crash)
		m := w.serve(upTo("linux", 20), upTo("other", 1))
		queued := w.queue("linux", 20, time.Second)
		pass(time.Hour)
		pool := m.pool("linux")
		assert.Equal(t, lifecycle.ReasonWorker, pool.Reason)
		assert.NotEmpty(t, pool.LastFailure.Output)
		assert.InDelta(t, 150, pool.Exits[lifecycle.CauseCrashed], 30)

		w.spoilRunners("")
		w.serves("other", moment)
		queued.succeed(t, 40*time.Second)
	})
}

func TestFailingProfileRecoversWithNoJobToTryIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.Crash)
		m := w.serve(upTo("linux", 1))
		job := w.queue("linux", 1, held)
		pass(moment)
		job[0].Cancel()
		pass(time.Minute)
		require.Equal(t, lifecycle.Failing, m.pool("linux").Condition)

		w.spoilRunners("")
		pass(10 * time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
		w.clean()
	})
}

func TestStoppedWorkersThatParkWellAndCannotBeWokenDoNotEndTheBackoff(t *testing.T) {
	for name, fault := range map[string]error{"broken": errors.New("cannot start container"), "full": backend.ErrNoRoom} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.serve(linux(profile.Spec{}, profile.Capacity{Max: 4, Stopped: 3}))
				w.failHost(fault, "Unpark")
				// The stopped workers are not replaced meanwhile, so the job gets a cold one in the end.
				w.serves("linux", time.Minute)
				causes := w.causes()
				assert.LessOrEqual(t, causes[lifecycle.CauseStartFailed]+causes[lifecycle.CauseNoRoom], 4, "the three, and one made at the first wake")
			})
		})
	}
}

func TestIdleWorkerFromBeforeAFailureDoesNotEndTheBackoff(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		broken := errors.New("cannot create container")
		w.failHost(broken, "Prepare")
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
		pass(10 * time.Second)
		w.interceptHost(nil)
		pass(5 * time.Minute)
		require.Equal(t, 1, m.pool("linux").Count(lifecycle.Idle), "it was started after several failures")

		w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
			if call.Method != "Prepare" {
				return nil
			}
			timing.Sleep(ctx, bootTime)
			return broken
		})
		before := w.causes()[lifecycle.CauseStartFailed]
		m.MustApply(w.config(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 2})))
		pass(2 * time.Minute)
		assert.Equal(t, lifecycle.Failing, m.pool("linux").Condition)
		assert.Less(t, w.causes()[lifecycle.CauseStartFailed]-before, 15)
	})
}

func TestJobThatOnlyAGhostLeavesUntakenIsNoPhantom(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(linux(profile.Spec{StartTimeout: 10 * time.Second}, profile.Capacity{Max: 1, Hot: 1}))
		w.GitHub.MarkOffline(w.GitHub.Runners()[0].Name)
		w.serves("linux", 2*time.Minute)
		for _, e := range w.seen(lifecycle.Warning) {
			assert.NotContains(t, e.Message, "does not hand them to any connected worker")
		}
	})
}
