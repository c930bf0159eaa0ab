package github_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	sim "github.com/pitcrew/pitcrew/github/githubtest"
)

// registerMany registers n runners at once, and returns how long that took.
func (w world) registerMany(l github.Listener, prefix string, n int) time.Duration {
	began := time.Now()
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			_, err := l.Register(w.t.Context(), fmt.Sprint(prefix, i))
			assert.NoError(w.t, err)
		})
	}
	all.Wait()
	return time.Since(began)
}

func TestBurstOfRegistrationsTakesOneRoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{Latency: 100 * time.Millisecond})
		l := w.listener(linux)
		assert.Equal(t, 500*time.Millisecond, w.registerMany(l, "cold-", 40))
		assert.Equal(t, 100*time.Millisecond, w.registerMany(l, "warm-", 40))
		assert.Equal(t, 1, w.Calls(sim.OpCreateScaleSet))
	})
}

func TestRegistrationsArePacedAcrossTheScope(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		scope := w.scope(github.Options{})
		assert.Zero(t, w.registerMany(scope.Listener(linux), "a-", 1500))
		assert.InDelta(t, 302, w.registerMany(scope.Listener(github.ScaleSet{Name: "other"}), "b-", 2).Seconds(), 1)
	})
}

func TestOnlyAFewThrottledRegistrationsRetryAndNoneThatGaveUpHoldsTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{Latency: time.Second})
		l := w.listener(linux)
		w.registerMany(l, "first-", 1)
		w.Intercept(func(sim.Call) sim.Fault {
			return sim.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"60"}}}
		})
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		var all sync.WaitGroup
		for i := range 100 {
			all.Go(func() {
				_, err := l.Register(ctx, fmt.Sprint("impatient-", i))
				assert.ErrorIs(t, err, github.ErrThrottled)
			})
		}
		time.Sleep(30 * time.Second)
		refused := w.Calls(sim.OpRegisterRunner)
		all.Wait()
		assert.Equal(t, 16, w.Calls(sim.OpRegisterRunner)-refused)

		w.Intercept(nil)
		assert.Less(t, w.registerMany(l, "patient-", 100), time.Minute)
	})
}

func TestOnlyALongListingOfRunnersIsSharedAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		scope := w.scope(github.Options{})
		count := func(set github.ScaleSet) int {
			runners, err := scope.Listener(set).Runners(t.Context())
			require.NoError(t, err)
			return len(runners)
		}
		l := scope.Listener(linux)
		w.registerMany(l, "a-", 499)
		assert.Equal(t, 499, count(linux))
		w.registerMany(l, "b-", 1)
		assert.Equal(t, 500, count(linux))
		w.registerMany(l, "c-", 1)
		assert.Equal(t, 500, count(github.ScaleSet{Name: "other"}))
		time.Sleep(15 * time.Second)
		assert.Equal(t, 501, count(linux))
	})
}

func TestRateLimitIsObeyedByEveryCallerInTheScope(t *testing.T) {
	for name, limit := range map[string]func(until time.Time) sim.Fault{
		"429 with seconds": func(time.Time) sim.Fault {
			return sim.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"60"}}}
		},
		"403 with a date": func(until time.Time) sim.Fault {
			return sim.Fault{Status: http.StatusForbidden, Header: http.Header{"Retry-After": {until.UTC().Format(http.TimeFormat)}}}
		},
		"403 with a reset": func(until time.Time) sim.Fault {
			return sim.Fault{Status: http.StatusForbidden, Header: http.Header{
				"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(until.Unix(), 10)},
			}}
		},
		"403 with a reset by a clock that is behind": func(until time.Time) sim.Fault {
			until = until.Add(-time.Minute)
			return sim.Fault{Status: http.StatusForbidden, Header: http.Header{
				"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(until.Unix(), 10)},
				"Date": {until.Add(-time.Minute).UTC().Format(http.TimeFormat)},
			}}
		},
		"403 with words alone": func(time.Time) sim.Fault {
			return sim.Fault{Status: http.StatusForbidden, Body: `{"message":"You have exceeded a secondary rate limit."}`}
		},
	} {
		for _, op := range []sim.Op{sim.OpRegistrationToken, sim.OpSignIn, sim.OpRegisterRunner} {
			t.Run(name+" on "+string(op), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					w := simulate(t, sim.Options{})
					w.spoil(op, 1, limit(time.Now().Add(time.Minute)))
					scope := w.scope(github.Options{})
					p := w.listen(scope.Listener(linux), 1, "")
					go w.registerMany(p, "patient-", 1)
					pass(time.Second)
					require.ErrorIs(t, p.last().Err, github.ErrThrottled)

					ctx, cancel := context.WithTimeout(t.Context(), 58*time.Second)
					defer cancel()
					_, err := scope.Listener(github.ScaleSet{Name: "other"}).Register(ctx, "hurried")
					require.ErrorIs(t, err, github.ErrThrottled)
					assert.Equal(t, 1, w.Calls(op))

					pass(2 * time.Second)
					assert.Len(t, w.Runners(), 1)
					require.NoError(t, p.last().Err)
					assert.Len(t, p.faults(), 1)
				})
			})
		}
	}
}

func TestLimitOnRegistrationsHoldsUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(5)
		w.registerMany(p, "pc-", 1)
		w.spoil(sim.OpRegisterRunner, 1, sim.Fault{Status: http.StatusTooManyRequests})
		go w.registerMany(p, "late-", 1)
		pass(0)
		began := time.Now()
		require.NoError(t, p.Deregister(t.Context(), "pc-0"))
		w.queue(1)
		assert.Equal(t, 1, p.last().Assigned)
		assert.Zero(t, time.Since(began))
		pass(61 * time.Second)
	})
}

func TestRegisterOutlastsAPassingFault(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"lost reply":    {DropReply: true},
		"503":           {Status: http.StatusServiceUnavailable},
		"empty body":    {Status: http.StatusOK},
		"hang":          {Hang: true},
		"expired token": {Status: http.StatusUnauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := simulate(t, sim.Options{})
				p := w.serve(1)
				job := w.queue(1)[0]
				w.spoil(sim.OpRegisterRunner, 1, fault)
				w.run(p, "pc-1")
				assert.Equal(t, sim.Running, job.State().Phase)
				assert.Len(t, w.Runners(), 1)
			})
		})
	}
}

func TestRegisterGivesUpOnALastingFault(t *testing.T) {
	for status, attempts := range map[int]int{http.StatusInternalServerError: 5, http.StatusUnauthorized: 2, http.StatusBadRequest: 1} {
		synctest.Test(t, func(t *testing.T) {
			w := simulate(t, sim.Options{})
			w.spoil(sim.OpRegisterRunner, always, sim.Fault{Status: status})
			_, err := w.listener(linux).Register(t.Context(), "pc-1")
			require.ErrorContains(t, err, strconv.Itoa(status))
			assert.Equal(t, attempts, w.Calls(sim.OpRegisterRunner))
		})
	}
}

func TestRegisterLeavesAForeignRunnerOfTheSameNameAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		w.AddForeignRunner("acme/app", "pc-1")
		_, err := w.listener(linux).Register(t.Context(), "pc-1")
		require.ErrorContains(t, err, "outside this scale set")
		assert.Len(t, w.Runners(), 1)
	})
}

func TestDeregisterRemovesIdleRunnersAndSparesBusyOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(1)
		w.queue(1)
		w.run(p, "busy")
		w.registerMany(p, "idle-", 2)
		require.ErrorIs(t, p.Deregister(t.Context(), "busy"), github.ErrBusy)
		require.NoError(t, p.Deregister(t.Context(), "idle-0"))
		assert.Zero(t, w.Calls(sim.OpListRunners), "their ids are remembered")

		stranger := w.listener(github.ScaleSet{Name: "other"})
		require.NoError(t, stranger.Deregister(t.Context(), "idle-1"))
		require.NoError(t, p.Deregister(t.Context(), "idle-1"))
		require.NoError(t, p.Deregister(t.Context(), "never & more"))
		assert.Len(t, w.Runners(), 1)
	})
}

func TestFailedSignInIsNotTakenForARunnerThatIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		l := w.listener(linux)
		w.registerMany(l, "pc-", 1)
		w.ExpireAdminTokens()
		w.spoil(sim.OpRegistrationToken, always, sim.Fault{Status: http.StatusNotFound})
		assert.Error(t, l.Deregister(t.Context(), "pc-0"))
	})
}

func TestRunnersTellsTheSetsOwnFromOtherSets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		l := w.listener(linux)
		w.AddForeignRunner("acme/app", "foreign")
		w.registerMany(w.listener(github.ScaleSet{Name: "other"}), "other-", 1)
		w.run(l, "connected")
		w.registerMany(l, "pc-", 1)
		runners, err := l.Runners(t.Context())
		require.NoError(t, err)
		assert.ElementsMatch(t, []github.Runner{{Name: "connected"}, {Name: "pc-0", Offline: true}, {Name: "other-0", Offline: true, Elsewhere: true}}, runners)

		w.spoil(sim.OpListRunners, always, sim.Fault{Status: http.StatusOK, Body: "{}"})
		_, err = l.Runners(t.Context())
		assert.Error(t, err, "a bad answer is not an empty list")
	})
}

func TestOnlyListenAndRegisterCreateASet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		l := w.listener(linux)
		runners, err := l.Runners(t.Context())
		require.NoError(t, err)
		assert.Empty(t, runners)
		require.NoError(t, l.Deregister(t.Context(), "pc-1"))
		require.NoError(t, l.(github.Deleter).Delete(t.Context()))
		assert.Zero(t, w.Calls(sim.OpCreateScaleSet))
	})
}

func TestDeleteRemovesTheSetUnlessAJobRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := simulate(t, sim.Options{})
		p := w.serve(1)
		job := w.queue(1)[0]
		w.run(p, "pc-1")
		p.stop()
		deleter := p.Listener.(github.Deleter)
		require.ErrorIs(t, deleter.Delete(t.Context()), github.ErrBusy)
		job.Finish()
		pass(0)
		require.NoError(t, deleter.Delete(t.Context()))
		assert.Empty(t, w.ScaleSets())
	})
}
