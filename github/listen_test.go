package github_test

import (
	"fmt"
	"math"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
)

func TestJobIsFollowedFromQueueToEndAtEveryScopeAndBackEnd(t *testing.T) {
	for _, url := range []string{repoURL, "https://corp.ghe.com/acme", "https://git.example.com:8443/enterprises/big"} {
		for _, acquire := range []bool{false, true} {
			t.Run(fmt.Sprint(url, " acquire=", acquire), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					w := simulate(t, sim.Options{Acquire: acquire, BOM: acquire})
					p := w.listen(w.scope(github.Options{URL: url}).Listener(linux), 5, "")
					require.True(t, p.last().Connected)
					assert.Equal(t, w.onlySet().ID, p.last().ScaleSetID)
					assert.Equal(t, linux.Labels, w.onlySet().Labels)

					job := w.queue(1)[0]
					assert.Equal(t, 1, p.last().Assigned)
					w.run(p, "pc-1")
					job.Finish()
					pass(0)

					events := p.events()
					require.Len(t, events, 3)
					for i, kind := range []github.JobEventKind{github.JobAssigned, github.JobStarted, github.JobCompleted} {
						assert.Equal(t, kind, events[i].Kind)
						assert.Equal(t, events[0].Job.ID, events[i].Job.ID)
					}
					end := events[2].Job
					assert.Equal(t, []string{"acme/app", "build", "pc-1", "succeeded"}, []string{end.Repository, end.Name, end.Runner, end.Result})
					assert.Zero(t, p.last().Assigned)
					assert.Zero(t, w.onlySet().Unacknowledged)
					assert.Empty(t, p.faults())
				})
			})
		}
	}
}

func TestStoppingClosesTheSessionAndKeepsTheSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(1)
		open := p.last().Saved
		p.stop()
		assert.False(t, w.onlySet().Session)
		assert.NotEqual(t, open, p.last().Saved)

		again := w.listen(p.Listener, 1, p.last().Saved)
		assert.True(t, again.last().Connected)
		assert.Equal(t, 1, w.Calls(sim.OpDeleteSession))
		assert.Equal(t, 1, w.Calls(sim.OpCreateScaleSet))
	})
}

func TestStoppingDoesNotWaitLongForAHungServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(1)
		open, began := p.last().Saved, time.Now()
		w.spoil(sim.OpDeleteSession, always, sim.Fault{Hang: true})
		p.stop()
		assert.Equal(t, 3*time.Second, time.Since(began))
		assert.Equal(t, open, p.last().Saved, "the next process must close it")
	})
}

func TestStoppingWhileTheSessionOpensStillClosesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpCreateSession, 1, sim.Fault{Delay: 500 * time.Millisecond})
		w.serve(1).stop()
		assert.Equal(t, 1, w.Calls(sim.OpDeleteSession))
		assert.False(t, w.onlySet().Session)
	})
}

// crash leaves a session open, and returns what had been saved.
func crash(w world) string {
	p := w.serve(1)
	saved := p.last().Saved
	w.spoil(sim.OpDeleteSession, 1, sim.Fault{Status: http.StatusBadGateway})
	p.stop()
	return saved
}

func TestSavedSessionLetsServiceResumeAtOnceAfterACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.listen(w.listener(linux), 1, crash(w))
		assert.True(t, p.last().Connected)
		assert.Empty(t, p.faults())
	})
}

func TestAbandonedSessionIsWaitedOutWhenNothingUsableWasSaved(t *testing.T) {
	for _, saved := range []string{"", "v=2&set=1&session=x", "\x00%zz"} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			crash(w)
			p := w.listen(w.listener(linux), 1, saved)
			require.ErrorContains(t, p.last().Err, "waiting for it to expire")
			pass(106 * time.Second)
			assert.True(t, p.last().Connected)
			assert.Len(t, p.faults(), 1)
		})
	}
}

func TestLastingConflictSuggestsInstanceAndNeverDeletesTheSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		holder := w.serve(1)
		p := w.listen(w.listener(github.ScaleSet{Name: "linux", Labels: []string{"linux", "other"}, SelfUpdate: true}), 1, "")
		pass(10 * time.Minute)
		require.ErrorContains(t, p.last().Err, "`instance`")
		p.stop()
		assert.Zero(t, w.Calls(sim.OpDeleteScaleSet)+w.Calls(sim.OpUpdateScaleSet)+w.Calls(sim.OpDeleteSession))
		assert.Empty(t, holder.faults())
	})
}

func TestExpiredTokensAreReplacedUnnoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.ExpireAdminTokens()
		w.ExpireQueueTokens()
		w.queue(1)
		assert.Equal(t, 1, p.last().Assigned)

		w.spoil(sim.OpAcknowledge, 1, sim.Fault{Status: http.StatusUnauthorized})
		w.queue(1)
		assert.Zero(t, w.onlySet().Unacknowledged)
		pass(3 * time.Hour)
		assert.Empty(t, p.faults())
		assert.Zero(t, p.last().Reconnects)
	})
}

func TestForgottenSessionIsReopenedAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.ForgetSessions()
		w.queue(1)
		pass(time.Second)
		assert.Equal(t, 1, p.last().Reconnects)
		assert.Equal(t, 1, p.last().Assigned)
		assert.NoError(t, p.last().Err)
	})
}

func TestBadAnswersNeverMeanZeroDemand(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"500":          {Status: http.StatusInternalServerError},
		"empty body":   {Status: http.StatusOK},
		"empty object": {Status: http.StatusOK, Body: "{}"},
		"null":         {Status: http.StatusOK, Body: "null"},
		"a web page":   {Status: http.StatusOK, Body: "<html>"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := simulate(t, sim.Options{AssignmentLapse: time.Hour}) // so that a count of 0 can only come from a bad answer
				p := w.serve(5)
				w.queue(2)
				before := len(p.all())
				var calls atomic.Int32
				w.Intercept(func(sim.Call) sim.Fault { calls.Add(1); return fault })
				pass(10 * time.Minute)
				require.Error(t, p.last().Err)
				assert.Len(t, p.faults(), 2, "one for the polls, and one for the session that is to replace them")
				assert.Less(t, calls.Load(), int32(100))

				w.Intercept(nil)
				pass(20 * time.Second)
				require.NoError(t, p.last().Err)
				for _, r := range p.all()[before:] {
					assert.Equal(t, 2, r.Assigned)
					assert.True(t, r.Connected)
				}
				w.queue(1)
				assert.Equal(t, 3, p.last().Assigned)
			})
		})
	}
}

func TestLossOfASettledSessionIsNoFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(1)
		pass(time.Minute)
		w.ForgetSessions()
		pass(0)
		assert.Equal(t, 1, p.last().Reconnects)
		assert.Empty(t, p.faults())
	})
}

func TestOutageThatNamesATimeIsWaitedOutAndIsNoRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpPoll, 1, sim.Fault{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"40"}}})
		p := w.serve(1)
		pass(39 * time.Second)
		require.ErrorContains(t, p.last().Err, "503")
		require.NotErrorIs(t, p.last().Err, github.ErrThrottled)
		assert.Equal(t, 1, w.Calls(sim.OpPoll))
		pass(2 * time.Second)
		assert.Equal(t, 2, w.Calls(sim.OpPoll))
	})
}

func TestErrorClearsSoonAfterPollsAreHeldAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpPoll, 2, sim.Fault{Status: http.StatusBadGateway})
		p := w.serve(1)
		require.Error(t, p.last().Err)
		pass(3 * time.Second)
		assert.NoError(t, p.last().Err)
	})
}

func TestSessionWithoutAQueueIsClosedAndOpenedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.BlankQueueURL(true)
		p := w.serve(1)
		pass(10 * time.Minute)
		assert.False(t, p.last().Connected)
		assert.Len(t, p.faults(), 1)
		w.BlankQueueURL(false)
		pass(15 * time.Second)
		assert.True(t, p.last().Connected)
	})
}

func TestHungPollIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpPoll, 1, sim.Fault{Hang: true})
		p := w.serve(1)
		w.queue(1)
		pass(100 * time.Second)
		assert.Equal(t, 1, p.last().Assigned)
		assert.Contains(t, p.faults()[0], "no answer in time")
		assert.NoError(t, p.last().Err)
	})
}

func TestVanishedSetIsMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.queue(1)
		old := p.last().ScaleSetID
		w.DeleteScaleSet("linux")
		pass(time.Second)
		assert.NotEqual(t, old, p.last().ScaleSetID)
		assert.Equal(t, w.onlySet().ID, p.last().ScaleSetID)
		assert.Equal(t, 1, p.last().Assigned)
	})
}

func TestListenMovesToTheSetThatRegisterMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.spoil(sim.OpPoll, 1, sim.Fault{Hang: true})
		p := w.serve(1)
		w.DeleteScaleSet("linux")
		registration, err := p.Register(t.Context(), "pc-1")
		require.NoError(t, err)
		pass(0)
		assert.Equal(t, registration.ScaleSetID, p.last().ScaleSetID)
		assert.True(t, w.onlySet().Session)
	})
}

func TestRepeatsAndStrangersDoNotChangeDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.queue(2)
		w.Redeliver("linux")
		pass(time.Second)
		for _, kind := range []string{"JobCompleted", "JobStarted", "JobAssigned", "JobTeleported"} {
			w.PostEvent("linux", sim.Event{Type: kind, Job: 999, Runner: "stranger"})
			pass(time.Second)
			assert.Equal(t, 2, p.last().Assigned, kind)
		}
		assert.Zero(t, w.onlySet().Unacknowledged)
	})
}

func TestOldMessageInANewSessionDoesNotBringBackOldDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.spoil(sim.OpAcknowledge, 1, sim.Fault{Status: http.StatusBadRequest})
		w.queue(1)[0].Cancel()
		pass(0)
		before := len(p.all())
		w.ForgetSessions()
		pass(2 * time.Minute)
		require.Len(t, p.events(), 3, "the first message comes again")
		for _, r := range p.all()[before:] {
			assert.Zero(t, r.Assigned)
		}
	})
}

func TestUnreadablePartsOfAMessageDoNotHoldUpTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		body := `[7,{"messageType":"JobAssigned"},{"messageType":"JobAssigned","queueTime":"soon","workflowRunId":"x","jobId":"a"}]`
		w.spoil(sim.OpPoll, 1, sim.Fault{
			Status: http.StatusOK,
			Body:   fmt.Sprintf(`{"messageId":5,"messageType":"RunnerScaleSetJobMessages","statistics":7,"body":%q}`, body),
		})
		p := w.serve(5)
		assert.Equal(t, []github.JobEvent{{Kind: github.JobAssigned, Job: github.Job{ID: "a"}}}, p.events())
		assert.Equal(t, 1, p.last().Assigned)
		assert.Equal(t, 1, w.Calls(sim.OpAcknowledge))
	})
}

func TestRestartedMessageIDsHideNoJobForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.queue(1)
		w.RestartMessageIDs("linux")
		w.queue(1)
		pass(51 * time.Second)
		assert.Equal(t, 2, p.last().Assigned)
	})
}

func TestPollsDoNotWaitForAcknowledgementOrAcquire(t *testing.T) {
	for _, op := range []sim.Op{sim.OpAcknowledge, sim.OpAcquireJobs} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{Acquire: true})
			p := w.serve(5)
			w.spoil(op, 1, sim.Fault{Hang: true})
			w.queue(1)
			second := w.queue(1)[0]
			assert.Equal(t, sim.Assigned, second.State().Phase)
			assert.Equal(t, w.onlySet().Assigned, p.last().Assigned)
			pass(31 * time.Second)
			assert.Equal(t, 2, p.last().Assigned)
		})
	}
}

func TestOfferSurvivesFailedAcquiresAndARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{Acquire: true})
		p := w.serve(5)
		w.spoil(sim.OpAcquireJobs, always, sim.Fault{Status: http.StatusInternalServerError})
		w.queue(1)
		pass(2 * time.Minute)
		require.ErrorContains(t, p.last().Err, "acquire jobs")
		p.stop()
		assert.Equal(t, 1, w.onlySet().Unacknowledged)

		w.Intercept(nil)
		assert.Equal(t, 1, w.serve(5).last().Assigned)
	})
}

func TestNewSessionCountsJobsThatNoMessageAnnounces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.queue(3)
		p.stop()
		p = w.serve(5)
		assert.Equal(t, 3, p.all()[0].Assigned)
		assert.Empty(t, p.events())
	})
}

func TestAssignmentsAreAFloorThatExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{AssignmentLapse: time.Hour}) // so that no new assignment renews the floor
		p := w.serve(5)
		w.SkewStatistics("linux", math.MinInt)
		jobs := w.queue(4)
		assert.Equal(t, 4, p.last().Assigned)
		require.Len(t, p.last().Warnings, 1)
		assert.Contains(t, p.last().Warnings[0], "statistics")

		w.run(p, "pc-1")
		assert.Equal(t, 4, p.last().Assigned, "a running job still counts")
		jobs[3].Cancel()
		pass(0)
		assert.Equal(t, 3, p.last().Assigned)

		pass(6 * time.Minute)
		assert.Zero(t, p.last().Assigned)
		assert.Empty(t, p.last().Warnings)
	})
}

func TestMoreEventsThanAMessageHoldsRaiseNoWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(120)
		jobs := w.queue(120)
		w.spoil(sim.OpPoll, 1, sim.Fault{Delay: time.Second}) // so that the events pile up
		for _, job := range jobs {
			job.Cancel()
		}
		pass(time.Minute)
		assert.Zero(t, p.last().Assigned)
		for _, report := range p.all() {
			assert.Empty(t, report.Warnings)
		}
	})
}

func TestReassignedJobIsAFloorAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.SkewStatistics("linux", math.MinInt)
		job := w.queue(1)[0]
		pass(6 * time.Minute)
		require.Equal(t, 1, job.State().Lapses)
		assert.Equal(t, 1, p.last().Assigned)
	})
}

func TestDemandIsReadAfreshWhenTheEndOfAJobIsNeverAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		job := w.queue(1)[0]
		w.run(p, "pc-1")
		w.HoldMessages("linux")
		job.Finish()
		pass(4 * time.Minute)
		assert.Zero(t, p.last().Assigned)
	})
}

func TestAtRestTheOnlyTrafficIsTheLongPollAndARareRecount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.queue(1)[0].Cancel()
		pass(0)
		reports, polls := len(p.all()), w.Calls(sim.OpPoll)
		w.Intercept(func(call sim.Call) sim.Fault {
			assert.Contains(t, []sim.Op{sim.OpPoll, sim.OpRefreshSession, sim.OpSignIn, sim.OpGetRepository}, call.Op)
			return sim.Fault{}
		})
		pass(40 * time.Minute)
		w.Intercept(nil)
		assert.Equal(t, 48, w.Calls(sim.OpPoll)-polls)
		assert.Equal(t, 12, w.Calls(sim.OpRefreshSession))
		assert.Equal(t, 4, w.Calls(sim.OpSignIn), "a recount needs an admin token, which is renewed ahead of its 15 minutes")
		assert.Len(t, p.all(), reports)
	})
}

func TestServerThatAnswersAtOnceIsNotPolledInATightLoop(t *testing.T) {
	for _, fault := range []sim.Fault{
		{Status: http.StatusAccepted},
		{Status: http.StatusOK, Body: `{"messageId":5,"messageType":"Novel","statistics":{}}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			w.spoil(sim.OpPoll, 1000, fault)
			w.serve(1)
			pass(10 * time.Second)
			assert.Less(t, w.Calls(sim.OpPoll), 50)
		})
	}
}

func TestNewCapacityCutsAPollOnlyWhenItMattersAndOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(0)
		advertised := func(capacity int, after time.Duration) int {
			p.capacity <- capacity
			pass(after)
			return w.onlySet().Capacity
		}
		assert.Equal(t, 1, w.onlySet().Capacity, "never 0")
		w.queue(3)
		assert.Equal(t, 2, advertised(2, 0), "jobs are held back")
		assert.Equal(t, 2, p.last().Assigned)
		assert.Equal(t, 2, advertised(9, 999*time.Millisecond), "too soon")
		assert.Equal(t, 9, advertised(9, time.Millisecond))
		assert.Equal(t, 9, advertised(20, 5*time.Second), "below the limit")
		assert.Equal(t, 9, advertised(5, 5*time.Second), "two above the jobs assigned")
		assert.Equal(t, 4, advertised(4, 0), "nearly full")
		assert.Empty(t, p.faults())
	})
}
