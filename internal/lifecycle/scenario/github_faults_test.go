package scenario

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// The F numbers in these tests' names are listed in the package's comment.

func TestF01SessionOfAnotherManagerIsWaitedOutAndNeverBroken(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		holder := w.serve(upTo("linux", 1))
		set := w.GitHub.ScaleSets()[0].ID
		config := w.config(upTo("linux", 1))
		config.StateDir = t.TempDir()
		m := w.start(config)
		pass(10 * time.Minute)
		assert.Equal(t, lifecycle.Failing, m.pool("linux").Condition)
		assert.Contains(t, m.pool("linux").Detail, "instance")

		holder.Stop()
		pass(moment)
		w.serves("linux", 30*time.Second)
		assert.Equal(t, set, w.GitHub.ScaleSets()[0].ID)
	})
}

func TestF02ExpiredTokensAndALostSessionDisturbNoRunner(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 2))
		busy := w.busy("linux", 1)
		for _, fault := range []func(){w.GitHub.ExpireQueueTokens, w.GitHub.ExpireAdminTokens, w.GitHub.ForgetSessions} {
			fault()
			w.serves("linux", 2*moment)
		}
		assert.Equal(t, 1, m.pool("linux").Reconnects)
		assert.Len(t, busy.in(githubtest.Running), 1)
	})
}

func TestF03BadAnswersNeverMeanZeroDemand(t *testing.T) {
	for name, status := range map[string]int{"500": http.StatusInternalServerError, "empty 200": http.StatusOK} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				m := w.start(w.budgeted(1, plain("linux"), plain("other")))
				busy := w.busy("other", 1)
				waiting := w.queue("linux", 1, time.Second)
				pass(moment)
				w.FailGitHub(githubtest.Fault{Status: status})
				polls := w.GitHub.Calls(githubtest.OpPoll)
				pass(10 * time.Minute)
				assert.Equal(t, new(1), m.pool("linux").Waiting)
				assert.Less(t, w.GitHub.Calls(githubtest.OpPoll)-polls, 200)

				w.GitHub.Intercept(nil)
				busy.finish()
				slices.Concat(busy, waiting).succeed(t, 30*time.Second)
			})
		})
	}
}

func TestF04PollThatIsNeverAnsweredIsGivenUp(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.FailGitHub(githubtest.Fault{Hang: true}, githubtest.OpPoll)
		m := w.serve(upTo("linux", 1))
		pass(100 * time.Second)
		assert.Equal(t, lifecycle.ReasonGitHub, m.pool("linux").Reason)
		w.GitHub.Intercept(nil)
		w.serves("linux", 2*time.Minute)
	})
}

func TestF05VanishedScaleSetIsRecreatedWithNewIdleRunners(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 2}))
		w.GitHub.DeleteScaleSet("linux")
		pass(3 * moment)
		runners := w.GitHub.Runners()
		require.Len(t, runners, 2)
		for _, runner := range runners {
			assert.Equal(t, w.GitHub.ScaleSets()[0].ID, runner.ScaleSetID)
		}
		w.serves("linux", latency)
	})
}

func TestF06RepeatedAndStrayEventsChangeNothing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 2))
		busy := w.busy("linux", 2)
		busy[0].Finish()
		pass(moment)
		w.GitHub.Redeliver("linux")
		for _, runner := range []string{"nobody", busy[0].State().Runner} {
			w.GitHub.PostEvent("linux", githubtest.Event{Type: "JobStarted", Runner: runner})
			w.GitHub.PostEvent("linux", githubtest.Event{Type: "JobCompleted", Runner: runner})
		}
		pass(moment)
		assert.Len(t, m.pool("linux").Workers, 1)

		more := w.queue("linux", 3, held)
		pass(moment)
		assert.Len(t, more.in(githubtest.Running), 1)
	})
}

func TestF07OfferedJobsAreAcquired(t *testing.T) {
	simulateWith(t, githubtest.Options{Acquire: true}, func(_ *testing.T, w *world) {
		w.serve(upTo("linux", 1))
		w.serves("linux", moment)
	})
}

func TestF08RateLimitIsWaitedOutAndIsNoFailure(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		w.FailGitHub(githubtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"120"}}}, githubtest.OpRegisterRunner)
		queued := w.queue("linux", 1, time.Second)
		pass(115 * time.Second)
		assert.Equal(t, 1, w.GitHub.Calls(githubtest.OpRegisterRunner))
		assert.Equal(t, lifecycle.Withheld, m.pool("linux").Condition)
		assert.Equal(t, lifecycle.ReasonThrottled, m.pool("linux").Reason)

		w.GitHub.Intercept(nil)
		queued.succeed(t, 30*time.Second)
	})
}

func TestF08RateLimitThatOutlastsStartTimeoutFailsNoWorker(t *testing.T) {
	for name, c := range map[string]struct {
		stopped int
		limit   time.Duration
		// answer is how long GitHub takes once the limit is over.
		answer time.Duration
	}{
		"a cold worker":                        {limit: 12 * time.Minute},
		"a stopped worker":                     {limit: 12 * time.Minute, stopped: 1},
		"start_timeout cuts the next call off": {limit: 5*time.Minute - 2*time.Second, answer: 4 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: c.stopped}))
				w.FailGitHub(githubtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {fmt.Sprint(c.limit.Seconds())}}}, githubtest.OpRegisterRunner)
				queued := w.queue("linux", 1, time.Second)
				pass(moment)
				w.FailGitHub(githubtest.Fault{Delay: c.answer}, githubtest.OpRegisterRunner)
				for end := time.Now().Add(c.limit - moment); time.Now().Before(end); pass(time.Second) {
					require.Equal(t, lifecycle.ReasonThrottled, m.pool("linux").Reason)
				}

				queued.succeed(t, 30*time.Second)
				pass(moment)
				assert.Nil(t, m.pool("linux").LastFailure)
				assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseFinished: 1}, w.causes())
				assert.Empty(t, w.GitHub.Runners())
			})
		})
	}
}

func TestF08ThrottledWorkerLeavesOnceItsJobIsCancelled(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		w.FailGitHub(githubtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"60"}}}, githubtest.OpRegisterRunner)
		queued := w.queue("linux", 1, time.Second)
		pass(2 * time.Minute) // a job that has been handed back is cancelled unseen
		queued[0].Cancel()
		pass(10 * time.Minute)
		w.clean()
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
		assert.Nil(t, m.pool("linux").LastFailure)
	})
}

func TestF09RejectedCredentialStopsOneProfileUntilItIsReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("good", 1), upTo("bad", 1))
		config.Pools[1].Scope = w.ScopeOf("acme/site", "ghp_revoked")
		m := w.start(config)
		waiting := w.queueAt("acme/site", "bad", 1, time.Second)
		w.serves("good", moment)
		pass(time.Hour)
		assert.Equal(t, lifecycle.ReasonGitHub, m.pool("bad").Reason)
		assert.NotContains(t, m.pool("bad").Detail, "ghp_revoked")
		assert.Less(t, w.GitHub.Calls(githubtest.OpRegistrationToken), 150)

		config.Pools[1].Scope = w.ScopeOf("acme/site", w.GitHub.Token())
		m.MustApply(config)
		waiting.succeed(t, 2*moment)
	})
}

func TestF10JobsQueuedWhileTheManagerWasDownAreServed(t *testing.T) {
	t.Run("from the new session's statistics", func(t *testing.T) {
		simulate(t, func(t *testing.T, w *world) {
			config := w.budgeted(1, plain("linux"), plain("other"))
			m := w.start(config)
			busy := w.busy("other", 1)
			waiting := w.queue("linux", 1, time.Second)
			pass(moment) // its message is read and acknowledged
			m.DetachAndWait()
			busy.finish()
			w.start(config)
			waiting.succeed(t, moment)
		})
	})
	t.Run("by a hot worker, if GitHub never tells of them", func(t *testing.T) {
		simulate(t, func(t *testing.T, w *world) {
			w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
			w.GitHub.SkewStatistics("linux", math.MinInt)
			w.GitHub.HoldMessages("linux")
			w.queue("linux", 4, time.Second).succeed(t, 30*time.Second)
		})
	})
}

func TestF11AssignmentsCountWhenTheStatisticsOmitThem(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 4))
		w.GitHub.SkewStatistics("linux", math.MinInt)
		w.busy("linux", 4)
		assert.NotEmpty(t, m.pool("linux").Warnings)
	})
}

func TestF12PhantomDemandCausesNoChurnAndYieldsToRealJobs(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(4, plain("linux"), claiming("warm", 1, profile.Admission{})))
		w.GitHub.SkewStatistics("linux", 15)
		pass(10 * time.Minute)
		assert.Contains(t, strings.Join(m.pool("linux").Warnings, "\n"), "does not hand them to any connected worker")

		w.busy("warm", 1)
		w.busy("warm", 1)
		pass(time.Minute)
		registered := w.GitHub.Calls(githubtest.OpRegisterRunner)
		pass(6 * time.Hour)
		assert.Equal(t, registered, w.GitHub.Calls(githubtest.OpRegisterRunner))
		assert.Len(t, w.host.Workers(), 4)
		w.serves("linux", moment)
	})
}

func TestF13CancellationOnlyLowersDemand(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(upTo("linux", 2))
		first := w.queue("linux", 1, held)
		pass(bootTime / 2)
		first[0].Cancel()
		pass(time.Minute)
		assert.Zero(t, wait(w.serves("linux", latency)), "the worker that was started for one job takes another")
		pass(moment)
		w.clean()
	})
}

func TestF14PausedProfileLeavesJobsToAPeer(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 9))
		peer := w.config(upTo("linux", 2))
		peer.Instance, peer.StateDir = "peer", t.TempDir()
		w.start(peer)
		require.NoError(t, m.Pause(t.Context(), "linux"))
		pass(moment)

		queued := w.queue("linux", 4, time.Second)
		queued.succeed(t, time.Minute)
		for _, job := range queued {
			assert.Equal(t, "linux-peer", job.State().ScaleSet)
		}
	})
}

func TestF26LostRegistrationReplyLeavesNoRunnerBehind(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.serve(upTo("linux", 1))
		var dropped atomic.Bool
		w.GitHub.Intercept(func(call githubtest.Call) githubtest.Fault {
			return githubtest.Fault{DropReply: call.Op == githubtest.OpRegisterRunner && !dropped.Swap(true)}
		})
		w.serves("linux", 2*moment)
		pass(moment)
		w.clean()
	})
}

// expiring is a GitHub whose answers say when the token ends.
type expiring struct {
	github http.RoundTripper
	at     string
}

func (e expiring) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := e.github.RoundTrip(r)
	if err == nil {
		response.Header.Set("GitHub-Authentication-Token-Expiration", e.at)
	}
	return response, err
}

func TestStatusSaysWhenTheTokenExpires(t *testing.T) {
	for _, at := range []string{"2000-02-03 04:05:06 UTC", "2000-02-03 05:05:06 +0100"} {
		simulate(t, func(t *testing.T, w *world) {
			scope, err := github.NewScope(github.Options{
				URL: w.scope.URL(), Token: profile.NewSecret(w.GitHub.Token()), HTTPClient: &http.Client{Transport: expiring{w.GitHub, at}},
			})
			require.NoError(t, err)
			w.scope = scope
			assert.Equal(t, time.Date(2000, 2, 3, 4, 5, 6, 0, time.UTC), w.serve(upTo("linux", 1)).pool("linux").CredentialExpires)
		})
	}
}

func TestF03EmptyAnswerIsNoProofThatARunnerWasRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		w.FailGitHub(githubtest.Fault{Status: http.StatusOK}, githubtest.OpRemoveRunner)
		m.Stop()
		pass(time.Minute)
		assert.Len(t, w.host.Workers(), 1)

		w.GitHub.Intercept(nil)
		pass(time.Minute)
		w.clean()
	})
}

func TestPoolThatCouldNotRegisterRecoversWithNoJobToTryIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		w.FailGitHub(githubtest.Fault{Status: http.StatusForbidden}, githubtest.OpRegisterRunner)
		job := w.queue("linux", 1, held)
		pass(time.Minute)
		job[0].Cancel()
		pass(time.Minute)
		require.Equal(t, lifecycle.Failing, m.pool("linux").Condition)

		w.GitHub.Intercept(nil)
		pass(10 * time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
	})
}

func TestF05RunnerThatAVanishedScaleSetLeftBehindIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1})).DetachAndWait()
		w.host.Vanish(w.host.Workers()[0].Name)
		require.NoError(t, os.RemoveAll(w.StateDir))
		w.GitHub.DeleteScaleSet("linux")
		require.Len(t, w.GitHub.Runners(), 1)

		w.serve(upTo("linux", 1))
		pass(2 * time.Minute)
		w.clean()
	})
}

func TestF06JobWhoseMessageIsLostRunsThoughTheCountWasZero(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.serve(upTo("linux", 1))
		release, _ := w.GitHub.HoldMessages("linux")
		defer release()
		w.serves("linux", 4*time.Minute+moment)
	})
}
