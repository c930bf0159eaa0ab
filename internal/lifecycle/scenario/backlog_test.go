package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// longJob outlasts all four of a job's assignments.
const longJob = 25 * time.Minute

// atScopes is a config with one profile at several scopes.
func (w *world) atScopes(p profile.Profile, paths ...string) pitcrew.Config {
	config := w.config()
	for _, path := range paths {
		config.Pools = append(config.Pools, pitcrew.Pool{Profile: p, Backend: w.host, Scope: w.ScopeOf(path, w.GitHub.Token())})
	}
	return config
}

// smallAndLarge is a host that four small workers fill, or one large one.
func (w *world) smallAndLarge() pitcrew.Config {
	costing := func(name string, units float64) profile.Profile {
		spec := profile.Spec{Name: name, Admission: profile.Admission{Cost: profile.Quantities{profile.Units: units}}}
		return profile.Fixed(spec, profile.Capacity{Max: 4})
	}
	config := w.config(costing("small", 1), costing("large", 4))
	config.Budget = profile.Quantities{profile.Units: 4}
	return config
}

func (js jobs) mostLapses() int {
	most := 0
	for _, j := range js {
		most = max(most, j.State().Lapses)
	}
	return most
}

func TestAJobAtASecondScopeOutlastsAFullMax(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.atScopes(upTo("linux", 4), "acme/app", "acme/site"))
		first := w.busy("linux", 4)
		second := w.queueAt("acme/site", "linux", 1, time.Minute)
		pass(6 * time.Hour)

		pool := m.MustStatus().Pools[1]
		require.Equal(t, lifecycle.Withheld, pool.Condition)
		require.Equal(t, admission.AtMax, pool.Reason)
		require.Equal(t, new(1), pool.Waiting)
		require.True(t, pool.HandedBack)
		require.Equal(t, githubtest.Queued, second[0].State().Phase)

		first[0].Finish()
		second.succeed(t, time.Minute+2*moment)
		require.Equal(t, 1, second.mostLapses())
		pass(time.Minute)
		require.False(t, m.MustStatus().Pools[1].Full())
	})
}

func TestAHandedBackJobKeepsItsPlaceInLine(t *testing.T) {
	for name, options := range map[string]githubtest.Options{"github.com": {}, "Enterprise Server": {Acquire: true}} {
		t.Run(name, func(t *testing.T) {
			simulateWith(t, options, func(t *testing.T, w *world) {
				w.start(w.smallAndLarge())
				var running jobs
				for i := range 4 {
					running = append(running, w.queue("small", 1, time.Duration(i+1)*longJob)...)
				}
				pass(moment)
				large := w.queue("large", 1, longJob)
				pass(moment)
				later := w.queue("small", 12, longJob)

				slices.Concat(running, large, later).succeed(t, 9*longJob)
				require.Less(t, large[0].State().StartedAt.Sub(running[3].State().FinishedAt), 2*moment)
				require.Less(t, later[3].State().StartedAt.Sub(large[0].State().FinishedAt), 4*moment, "the host fills again")
				require.Equal(t, 1, slices.Concat(large, later).mostLapses())
				require.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseFinished: 17}, w.causes(), "no worker is started in vain")
			})
		})
	}
}

func TestJobsOutlastAFaultOfHours(t *testing.T) {
	runnersThat := func(fault githubtest.RunnerFault) func(*world) {
		return func(w *world) {
			w.GitHub.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return fault })
		}
	}
	for name, fail := range map[string]func(*world){
		"no engine": func(w *world) { w.failHost(errors.New("no engine")) },
		"a rejected credential": func(w *world) {
			w.FailGitHub(githubtest.Fault{Status: http.StatusUnauthorized}, githubtest.OpRegisterRunner)
		},
		"no answer arrives":     func(w *world) { w.FailGitHub(githubtest.Fault{DropReply: true}) },
		"runners crash":         runnersThat(githubtest.Crash),
		"runners never connect": runnersThat(githubtest.NeverConnect),
		"runners listen first":  runnersThat(githubtest.JobGone),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				config := w.config(upTo("linux", 4))
				config.Logger = nil
				w.start(config)
				fail(w)
				pass(time.Minute) // for the open poll to end
				var queued jobs
				for range 10 {
					queued = append(queued, w.queue("linux", 1, time.Minute)...)
					pass(12 * time.Minute)
				}
				require.Len(t, queued.in(githubtest.Queued), 10)

				w.interceptHost(nil)
				w.GitHub.Intercept(nil)
				w.GitHub.InterceptRunners(nil)
				queued.succeed(t, 15*time.Minute)
				require.Equal(t, 1, queued.mostLapses())
			})
		})
	}
}

func TestHoursOfFailedStartsLeaveFewRunnersToDeregister(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 4))
		config.Logger = nil
		m := w.start(config)
		w.spoilRunners(githubtest.Crash)
		w.FailGitHub(githubtest.Fault{Status: http.StatusForbidden}, githubtest.OpRemoveRunner)
		queued := w.queue("linux", 1, time.Second)
		pass(2 * time.Hour)
		require.Less(t, len(m.pool("linux").Workers), 40)
		require.Less(t, w.GitHub.Calls(githubtest.OpRemoveRunner), 1500)

		w.spoilRunners("")
		w.GitHub.Intercept(nil)
		queued.succeed(t, 2*time.Minute)
		pass(moment)
		w.clean()
	})
}

func TestWaitingJobsTryTheNewSpecWhenTheOldOneFailsToo(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		hooked := func(script string) profile.Profile {
			return linux(profile.Spec{Preinstall: profile.Hook{Script: script}}, profile.Capacity{Max: 3})
		}
		m := w.serve(hooked("exit 1")) // no job has shown it to be broken, so it becomes the one to fall back on
		m.MustApply(w.config(hooked("sleep 1")))
		w.spoilRunners(githubtest.Crash)
		queued := w.queue("linux", 2, time.Second)
		pass(longJob)
		w.spoilRunners("")
		queued.succeed(t, 15*time.Minute)
	})
}

func TestJobsOutlastALowDisk(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		host := &meteredHost{Memory: w.host}
		config := w.config(upTo("linux", 4))
		config.Pools[0].Backend = host
		m := w.start(config)
		var queued jobs
		for range 30 {
			queued = append(queued, w.queue("linux", 1, time.Minute)...)
			pass(16 * time.Minute)
		}
		require.Equal(t, lifecycle.ReasonLowDisk, m.pool("linux").Reason)

		host.free.Store(100 << 30)
		queued.succeed(t, 10*time.Minute)
		require.Equal(t, 1, queued.mostLapses())
	})
}

func TestAnOutdatedRunnerMayUpdateItselfWhileJobsAreHandedBack(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(w.smallAndLarge())
		small := w.busy("small", 4)
		large := w.queue("large", 1, time.Minute)
		pass(longJob)
		w.spoilRunners(githubtest.Outdated)
		small.finish()
		large.succeed(t, 5*time.Minute)
	})
}

// Without GitHub's list of runners, an adopted worker's job is taken to be in the new scale set's count.
func TestALapseShowsAJobThatTheCountHid(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		first := w.busy("linux", 1)
		m.DetachAndWait()
		w.GitHub.DeleteScaleSet("linux")
		w.FailGitHub(githubtest.Fault{Status: http.StatusInternalServerError}, githubtest.OpListRunners)
		w.serve(upTo("linux", 1))
		hidden := w.queue("linux", 1, time.Minute)
		pass(time.Hour)
		first.finish()
		hidden.succeed(t, 2*time.Minute)
	})
}

// Each pool is assigned the oldest job as its own ends, just as the other gets the worker.
func TestScaleSetsThatShareALabelDoNotPassAJobBackAndForth(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(w.atScopes(upTo("linux", 1), "acme/app", "acme"))
		queued := w.queue("linux", 12, longJob)
		queued.succeed(t, 13*longJob)
		require.LessOrEqual(t, queued.mostLapses(), 2)
	})
}

func TestAHandedBackJobIsNotAcceptedForAWorkerOfAReplacedScaleSet(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.GitHub = githubtest.New(githubtest.Options{}) // with no latency, a poll can beat the session's close
		labelled := func(label string) pitcrew.Config {
			p := profile.Fixed(profile.Spec{Name: "linux", Labels: []string{label}}, profile.Capacity{Max: 1})
			return w.atScopes(p, "acme/app", "acme/site", "acme/docs")
		}
		m := w.start(labelled("old"))
		first := w.busy("linux", 1)
		waiting := slices.Concat(w.queueAt("acme/site", "linux", 1, longJob), w.queueAt("acme/docs", "linux", 1, longJob))
		pass(longJob)
		require.NoError(t, m.Apply(t.Context(), labelled("new")))
		first.finish()

		waiting.succeed(t, 2*longJob+3*time.Minute)
		require.Equal(t, 1, waiting.mostLapses())
	})
}

func TestLabelsChangeWhileJobsAreHandedBackAfterRunnersFailed(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		labelled := func(label string) pitcrew.Config {
			return w.config(profile.Fixed(profile.Spec{Name: "linux", Labels: []string{label}}, profile.Capacity{Max: 3, Hot: 2}))
		}
		w.spoilRunners(githubtest.JobGone)
		m := w.start(labelled("old"))
		queued := w.queue("linux", 1, time.Second)
		pass(longJob)
		require.NoError(t, m.Apply(t.Context(), labelled("new")))
		w.spoilRunners("")
		queued.succeed(t, 5*time.Minute)
	})
}

func TestAHandedBackJobThatIsCancelledGivesUpItsPlace(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.smallAndLarge())
		small := w.busy("small", 4)
		large := w.queue("large", 1, time.Minute)
		pass(time.Hour)
		large[0].Cancel()
		later := w.queue("small", 4, time.Second)
		small.finish()

		later.succeed(t, 2*time.Minute)
		require.Equal(t, new(0), m.pool("large").Waiting)
		require.False(t, m.pool("large").HandedBack)
	})
}

func TestALapseIsNotReportedAsACancellation(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(w.smallAndLarge())
		small := w.busy("small", 4)
		cancelled := w.queue("large", 1, time.Minute)
		pass(2 * time.Minute)
		cancelled[0].Cancel()
		lapsing := w.queue("large", 1, time.Minute)
		pass(longJob)
		small.finish()
		lapsing.succeed(t, 2*time.Minute)
		pass(time.Minute)

		var results []string
		for _, e := range w.seen(lifecycle.JobCompleted) {
			if e.Profile == "large" {
				results = append(results, e.Job.Result)
			}
		}
		require.Equal(t, []string{"canceled", github.ResultLapsed, "succeeded"}, results)
	})
}

func TestAFullPoolCountsItsTimeAndMarksWaitsAsLowerBounds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 2))
		pass(time.Minute)
		require.False(t, m.pool("linux").Full())

		began := time.Now()
		queued := w.queue("linux", 6, time.Minute)
		pass(150 * time.Second)
		require.WithinDuration(t, began, m.pool("linux").FullSince, time.Second, "one job after another is no break")

		queued.succeed(t, time.Minute)
		pass(time.Hour)
		require.False(t, m.pool("linux").Full())
		require.InDelta(t, 180, m.pool("linux").FullSeconds, 10)
		var marks []bool
		for _, e := range w.seen(lifecycle.JobAssigned) {
			marks = append(marks, e.MayHaveQueued)
		}
		require.Equal(t, []bool{false, false, true, true, true, true}, marks)
	})
}

func TestHandingJobsBackIsAnnouncedOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(w.smallAndLarge())
		w.busy("small", 4)
		w.queue("large", 1, held)
		pass(time.Hour)

		notices := w.seen(lifecycle.Notice)
		require.Len(t, notices, 1)
		require.Equal(t, "large", notices[0].Profile)
		require.Contains(t, notices[0].Message, "jobs wait on GitHub")
	})
}

func TestAJobThatDiesWhileOthersAreHandedBackDoesNotHoldThemUp(t *testing.T) {
	for name, countedFor := range map[string]time.Duration{"GitHub counts it": 9 * time.Minute, "GitHub ends it": 0} {
		t.Run(name, func(t *testing.T) {
			simulateWith(t, githubtest.Options{LostJobDelay: countedFor}, func(t *testing.T, w *world) {
				m := w.serve(upTo("linux", 2))
				w.busy("linux", 1)
				dying := w.host.Workers()[0].Name
				w.failHost(errors.New("no space left"), "Prepare")
				queued := w.queue("linux", 3, held)
				pass(time.Hour)
				require.NoError(t, m.Apply(t.Context(), w.config(upTo("linux", 1))))
				pass(time.Hour)
				require.True(t, m.pool("linux").HandedBack)

				w.interceptHost(nil)
				require.True(t, w.host.Kill(dying, backend.Exit{Code: 137}))
				pass(2 * moment)
				require.Len(t, queued.in(githubtest.Running), 1)
				require.Len(t, queued.in(githubtest.Queued), 2, "no job is assigned without a worker")
			})
		})
	}
}

// A runner says that it listens before its first poll, which a proxy may block.
func TestJobsOutlastRunnersThatListenAndStayOffline(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var repaired atomic.Bool
		standIn := w.Runner
		w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
			if repaired.Load() {
				return standIn(ctx, jit, out)
			}
			fmt.Fprintln(out, "2026-01-02 03:04:05Z: Listening for Jobs")
			<-ctx.Done()
			return 0
		}
		config := w.config(upTo("linux", 4))
		config.Logger = nil
		w.start(config)
		queued := w.queue("linux", 3, time.Minute)
		pass(2 * time.Hour)
		require.Len(t, queued.in(githubtest.Queued), 3)

		repaired.Store(true)
		queued.succeed(t, 5*time.Minute)
		require.Equal(t, 1, queued.mostLapses())
	})
}

// With no list of runners, only the worker itself can show that its runner does not listen.
func TestJobsOutlastRunnersThatHaveStoppedListeningWhileNoneCanBeListed(t *testing.T) {
	for name, exits := range map[string]bool{"it updates itself for ever": false, "it exits, and Wait fails": true} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				var repaired atomic.Bool
				standIn := w.Runner
				w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
					if repaired.Load() {
						return standIn(ctx, jit, out)
					}
					fmt.Fprintln(out, "2026-01-02 03:04:05Z: Listening for Jobs")
					if !exits {
						fmt.Fprintln(out, "Runner update in progress, do not shutdown runner.")
						<-ctx.Done()
					}
					return 0
				}
				if exits {
					w.failHost(errors.New("no answer"), "Wait")
				}
				w.FailGitHub(githubtest.Fault{Status: http.StatusOK}, githubtest.OpListRunners)
				config := w.config(upTo("linux", 4))
				config.Logger = nil
				w.start(config)
				queued := w.queue("linux", 3, time.Minute)
				pass(2 * time.Hour)
				require.Len(t, queued.in(githubtest.Queued), 3)

				repaired.Store(true)
				w.interceptHost(nil)
				w.GitHub.Intercept(nil)
				queued.succeed(t, 20*time.Minute)
				require.Equal(t, 1, queued.mostLapses())
			})
		})
	}
}
