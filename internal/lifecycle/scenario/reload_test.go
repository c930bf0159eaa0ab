package scenario

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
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

// smallHost has four CPUs and a full disk.
type smallHost struct{ *backendtest.Memory }

func (smallHost) FreeDisk(context.Context) (int64, error) { return 1, nil }

func (smallHost) Size(context.Context) (profile.Quantities, error) {
	return profile.Quantities{profile.CPUs: 4, profile.Memory: 1 << 30}, nil
}

// gatedProfile holds up the loop, so that calls queue up behind it.
type gatedProfile struct {
	profile.Profile
	gate atomic.Pointer[chan struct{}]
}

func (p *gatedProfile) Capacity(at time.Time) profile.Capacity {
	if gate := p.gate.Swap(nil); gate != nil {
		<-*gate
	}
	return profile.Capacity{Max: 1, Until: at.Add(time.Hour)}
}

func TestStatusRightBehindAReloadAwayFromAFullDisk(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		gated, gate := &gatedProfile{Profile: upTo("linux", 1)}, make(chan struct{})
		config := w.config(gated)
		config.Pools[0].Backend = smallHost{w.host}
		m := w.start(config)
		require.Equal(t, lifecycle.ReasonLowDisk, m.pool("linux").Reason)
		gated.gate.Store(&gate)
		pass(time.Hour)

		var calls sync.WaitGroup
		calls.Go(func() { m.MustApply(w.config(upTo("linux", 1))) })
		synctest.Wait()
		calls.Go(func() { assert.NotEqual(t, lifecycle.ReasonLowDisk, m.pool("linux").Reason) })
		synctest.Wait()
		close(gate)
		calls.Wait()
	})
}

func TestReloadToAnAutomaticBudgetHoldsUpNoJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{Resources: profile.Resources{CPUs: 1, Memory: 1 << 20}}, profile.Capacity{Max: 1}))
		config.Pools[0].Backend, config.MinFreeDisk = smallHost{w.host}, -1
		m := w.start(config)
		config.AutoBudget = true
		m.MustApply(config)
		w.serves("linux", moment)
		assert.Len(t, m.MustStatus().Budget, 2)
	})
}

func TestRemovedProfileDrainsWithARotatedCredential(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}), upTo("other", 1))
		w.scope = w.ScopeOf(repository, w.GitHub.AddToken(githubtest.Grant{}))
		w.GitHub.RevokeToken(w.GitHub.Token())
		w.GitHub.ExpireAdminTokens()
		m.MustApply(w.config(upTo("other", 1)))
		pass(time.Minute)
		w.clean()
	})
}

func TestRemovedProfileDrainsOnceItsScopeIsServedAgain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1})).DetachAndWait()
		config := w.config(upTo("other", 1))
		config.Pools[0].Scope = w.ScopeOf("acme/site", w.GitHub.Token())
		m := w.start(config)
		require.Len(t, w.host.Workers(), 1)

		m.MustApply(w.config(upTo("other", 1)))
		pass(moment)
		w.clean()
	})
}

func TestProfileThatIsAddedAgainKeepsItsOwnRecord(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(&gatedProfile{Profile: upTo("linux", 1)})
		m.MustApply(w.config(upTo("other", 1)))
		pass(moment)
		m.MustApply(w.config(upTo("linux", 1)))
		pass(moment)
		w.busy("linux", 1)
		for range 10 {
			pass(17 * time.Second)
			state, err := os.ReadFile(filepath.Join(w.StateDir, "state.json"))
			require.NoError(t, err)
			require.Contains(t, string(state), `"charge"`)
		}
	})
}

func TestJobsOfAFormerScaleSetHideNoneOfTheNewOne(t *testing.T) {
	changes := map[string]func(*world, *running, pitcrew.Config){
		"reload":  func(_ *world, m *running, config pitcrew.Config) { m.MustApply(config) },
		"restart": func(w *world, m *running, config pitcrew.Config) { m.DetachAndWait(); w.start(config) },
		"deleted": func(w *world, _ *running, _ pitcrew.Config) { w.GitHub.DeleteScaleSet("linux") },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				config := w.config(upTo("linux", 4))
				m := w.start(config)
				busy := w.busy("linux", 1)
				config.Instance = "two"
				change(w, m, config)
				pass(2 * time.Minute)
				w.serves("linux", moment)
				busy.finish()
				busy.succeed(t, moment)
			})
		})
	}
}

func TestHotWorkersFollowAPoolBackToItsEarlierScaleSet(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		m := w.start(config)
		for _, config.Instance = range []string{"two", ""} {
			m.MustApply(config)
			pass(2 * moment)
			w.serves("linux", moment)
			pass(2 * moment)
		}
	})
}

func TestBackendOfTheLastGoodSpecIsStillListed(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 1}))
		config.Pools[0].Backend = w.NewHost(bootTime, func(_ context.Context, call backendtest.Call) error {
			if call.Method == "Resolve" {
				return errors.New("manifest unknown")
			}
			return nil
		})
		m.MustApply(config)
		pass(2 * time.Minute)
		config.Pools[0].Profile = linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: 1})
		m.MustApply(config)
		pass(moment)

		lost := w.host.Workers()[0].Name
		w.host.Vanish(lost)
		pass(2 * time.Minute)
		assert.Len(t, w.host.Workers(), 1)
	})
}

func TestApplyThatHasGivenUpChangesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		gated, gate := &gatedProfile{Profile: upTo("linux", 1)}, make(chan struct{})
		m := w.serve(gated)
		gated.gate.Store(&gate)
		pass(time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := m.Apply(ctx, w.config(upTo("other", 1)))
		close(gate)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		pass(moment)
		assert.Equal(t, "linux", m.MustStatus().Pools[0].Profile)
	})
}

func TestPoolMovesToAnotherRunnerGroupUnderARunningJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.scope = w.ScopeOf("acme", w.GitHub.Token())
		w.GitHub.AddRunnerGroup(githubtest.RunnerGroup{Scope: "acme", Name: "builds"})
		capacity := profile.Capacity{Max: 2, Hot: 1}
		m := w.serve(linux(profile.Spec{}, capacity))
		busy := w.busy("linux", 1)

		m.MustApply(w.config(linux(profile.Spec{RunnerGroup: "builds"}, capacity)))
		pass(2 * time.Minute)
		w.serves("linux", moment)
		busy.finish()
		busy.succeed(t, moment)
	})
}

func TestReloadLeavesAnUnchangedProfilesPullAlone(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
			if call.Method == "Resolve" && call.Name == "linux" {
				select {
				case <-time.After(5 * time.Minute):
				case <-ctx.Done():
				}
			}
			return ctx.Err()
		})
		m := w.serve(upTo("linux", 1))
		pass(4 * time.Minute)
		m.MustApply(w.config(upTo("linux", 2), upTo("other", 1)))
		w.serves("linux", time.Minute)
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

		m.MustApply(w.budgeted(2, plain("new")))
		waiting := w.queue("new", 1, time.Second)
		pass(time.Minute)
		assert.Equal(t, lifecycle.ReasonRemoved, m.pool("old").Reason)
		assert.Zero(t, m.MustStatus().Budget[0].Free, "nothing is free until the removed profile drains")

		busy.finish()
		slices.Concat(busy, waiting).succeed(t, moment)
		pass(moment)
		assert.Len(t, m.MustStatus().Pools, 1)
		w.clean()
	})
}

func TestSmallerBudgetDrainsWithoutStoppingBusyWorkers(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(4, plain("linux"), claiming("warm", 1, profile.Admission{})))
		busy := w.busy("linux", 3)
		m.MustApply(w.budgeted(2, plain("linux"), claiming("warm", 1, profile.Admission{})))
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
		m.DetachAndWait()

		config := w.config(upTo("other", 1))
		config.Pools[0].Scope, config.Pools[0].Backend = w.ScopeOf("acme/site", w.GitHub.Token()), w.newHost()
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
