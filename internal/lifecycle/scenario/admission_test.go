package scenario

import (
	"context"
	"encoding/json"
	"slices"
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

func units(n float64) profile.Quantities { return profile.Quantities{profile.Units: n} }

// claiming is a profile that only the budget limits.
func claiming(name string, hot int, claim profile.Admission) profile.Profile {
	return profile.Fixed(profile.Spec{Name: name, Admission: claim}, profile.Capacity{Max: 50, Hot: hot})
}

func plain(name string) profile.Profile { return claiming(name, 0, profile.Admission{}) }

func (w *world) budgeted(budget float64, profiles ...profile.Profile) pitcrew.Config {
	config := w.config(profiles...)
	config.Budget = units(budget)
	return config
}

func TestReservedProfileStartsAtOnceUnderAFlood(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(4, plain("flood"), claiming("lint", 0, profile.Admission{Reserved: 1})))
		flood := w.queue("flood", 20, held)
		pass(time.Minute)
		assert.Len(t, flood.in(githubtest.Running), 3)
		assert.Equal(t, admission.StartAtOnce, m.pool("lint").Guarantee)
		assert.Less(t, wait(w.serves("lint", moment)), bootTime+5*latency)
	})
}

func TestWaitingJobSaysWhatItNeedsAndWhoHoldsIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(6, plain("small"), claiming("big", 0, profile.Admission{Cost: units(4)})))
		small := w.busy("small", 4)
		big := w.queue("big", 1, time.Second)
		pass(moment)

		assert.Equal(t, lifecycle.Health{
			Condition: lifecycle.Withheld, Reason: admission.NextInLine, Detail: "next in line, needs 2 more units (small holds 4 of 6)",
		}, m.pool("big").Health)
		assert.Equal(t, []admission.Usage{{
			Quantity: profile.Units, Total: 6, Held: 4, SetAside: 2, Holders: []admission.Holder{{Profile: "small", Amount: 4}},
		}}, m.MustStatus().Budget)

		small[:2].finish()
		big.succeed(t, moment)
	})
}

func TestHotWorkersGiveWayAndComeBack(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(2, claiming("warm", 2, profile.Admission{}), plain("other")))
		require.Equal(t, 2, m.pool("warm").Count(lifecycle.Idle))
		w.serves("other", moment)
		pass(moment)
		assert.Equal(t, 2, m.pool("warm").Count(lifecycle.Idle))
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseGaveWay: 1, lifecycle.CauseFinished: 1}, w.causes())
	})
}

func TestWorkerThatTakesAJobAsItGivesWayKeepsIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(w.budgeted(1, claiming("warm", 1, profile.Admission{}), plain("other")))
		w.FailGitHub(githubtest.Fault{Delay: time.Second}, githubtest.OpRemoveRunner)
		other := w.queue("other", 1, time.Second)
		pass(time.Second / 2)
		landed := w.queue("warm", 1, time.Minute)

		pass(time.Minute / 2)
		assert.Len(t, w.host.Workers(), 1)
		assert.Len(t, other.in(githubtest.Assigned), 1)
		landed.succeed(t, time.Minute)
		other.succeed(t, 2*moment)
	})
}

func TestHotWorkerGivesWayToItsProfilesJobAtAnotherScope(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		one := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 1, Hot: 1})
		config := w.config(one, one)
		config.Pools[1].Scope = w.ScopeOf("acme/site", w.GitHub.Token())
		w.start(config)
		for _, repository := range []string{"acme/site", "acme/app", "acme/site"} {
			w.queueAt(repository, "linux", 1, time.Second).succeed(t, 2*moment)
			pass(moment)
		}
	})
}

func TestFullHostLeavesJobsToAnother(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		full := w.budgeted(4, plain("linux"), plain("hog"))
		full.Instance = "a"
		w.start(full)
		w.busy("linux", 2)
		w.busy("hog", 2)

		roomy := w.budgeted(20, plain("linux"))
		roomy.Instance, roomy.StateDir, roomy.Pools[0].Backend = "b", t.TempDir(), w.newHost()
		w.start(roomy)
		w.busy("linux", 20)
	})
}

func TestManagersOnOneAdmitterShareItsBudget(t *testing.T) {
	for name, admitter := range map[string]func(*testing.T) admission.Admitter{
		"in memory": func(*testing.T) admission.Admitter { return admission.InMemory() },
		"file lock": func(t *testing.T) admission.Admitter { return admission.FileLock(t.TempDir()) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				first, second := w.budgeted(2, plain("first")), w.budgeted(2, plain("second"))
				first.Admitter, second.StateDir = admitter(t), t.TempDir()
				second.Admitter = first.Admitter
				leaver := w.start(first)
				stayer := w.start(second)

				busy := w.busy("first", 2)
				leaver.DetachAndWait()
				waiting := w.queue("second", 1, time.Second)
				pass(time.Minute)
				assert.Len(t, waiting.in(githubtest.Assigned), 1, "a detached manager's workers still count against the budget")
				require.Len(t, stayer.MustStatus().Warnings, 1)
				assert.Contains(t, stayer.MustStatus().Warnings[0], "2 of first")

				w.start(first)
				busy[0].Finish()
				waiting.succeed(t, moment)
			})
		})
	}
}

type sizedHost struct{ *backendtest.Memory }

func (sizedHost) Size(context.Context) (profile.Quantities, error) {
	return profile.Quantities{profile.CPUs: 8, profile.Memory: 10 << 30}, nil
}

func TestAutomaticBudgetLeavesATenthOfTheHost(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(profile.Fixed(profile.Spec{Name: "linux", Resources: profile.Resources{CPUs: 2, Memory: 1 << 30}}, profile.Capacity{Max: 9}))
		config.AutoBudget = true
		require.ErrorContains(t, config.Validate(), "no backend knows the host's size")

		config.Pools[0].Backend = sizedHost{w.host}
		m := w.start(config)
		queued := w.queue("linux", 9, held)
		pass(moment)
		assert.Len(t, queued.in(githubtest.Running), 3)
		budget := m.MustStatus().Budget
		assert.Equal(t, []float64{7.2, 9 << 30}, []float64{budget[0].Total, budget[1].Total})
	})
}

func TestPolicyThatCouldNeverRunIsRefusedWithTheArithmetic(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.budgeted(8, claiming("firm", 0, profile.Admission{Reserved: 4}), claiming("big", 0, profile.Admission{Cost: units(6)}))
		require.EqualError(t, config.Validate(), "profiles.big can never start: it needs 6 units, and the budget has 8 units, of which other profiles keep 4 units reserved")

		config.Budget = profile.Quantities{profile.CPUs: 8}
		require.ErrorContains(t, config.Validate(), "profiles.firm has no cost in cpus")
		assert.Equal(t, []string{"profile big costs units, which the budget does not limit"}, config.Warnings())
	})
}

func TestChangingAStatusChangesNothingInTheManager(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(1, plain("first"), plain("second")))
		w.busy("first", 1)
		w.queue("second", 1, held)
		pass(moment)

		status := m.MustStatus()
		before, err := json.Marshal(status)
		require.NoError(t, err)
		busy, waiting := status.Pools[0], status.Pools[1]
		status.Budget[0].Holders[0].Amount++
		busy.Workers[0].Cost[profile.Units]++
		busy.Workers[0].Job.Labels[0] = "changed"
		waiting.Withheld.Needs[profile.Units]++

		after, err := json.Marshal(m.MustStatus())
		require.NoError(t, err)
		assert.JSONEq(t, string(before), string(after))
	})
}

func TestF15BurstsOfTwoProfilesKeepToTheBudget(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(6, plain("small"), claiming("large", 0, profile.Admission{Cost: units(2)})))
		queued := slices.Concat(w.queue("small", 10, 5*time.Second), w.queue("large", 6, 5*time.Second))
		peak := 0
		for range 200 {
			pass(latency)
			cost := 0
			for _, worker := range w.host.Workers() {
				cost += map[string]int{"small": 1, "large": 2}[worker.Metadata["profile"]]
			}
			peak = max(peak, cost)
		}
		assert.Equal(t, 6, peak)
		queued.succeed(t, time.Minute)
		assert.Nil(t, m.pool("large").LastFailure)
	})
}

func TestF16LargeJobOutranksWarmthAndAFloodOfSmallOnes(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.start(w.budgeted(4, claiming("small", 4, profile.Admission{}), claiming("large", 0, profile.Admission{Cost: units(4)})))
		w.serves("large", moment)
		for i := range 100 {
			w.queue("small", 1, time.Duration(10+i%7)*time.Second)
		}
		pass(moment)
		w.serves("large", 20*time.Second)
	})
}
