package scenario

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// onHost moves a config to a machine of its own.
func (w *world) onHost(instance string, config pitcrew.Config) pitcrew.Config {
	config.Instance, config.StateDir = instance, w.T.TempDir()
	host := w.newHost()
	for i := range config.Pools {
		config.Pools[i].Backend = host
	}
	return config
}

// taken counts the jobs that have been assigned to a scale set.
func (js jobs) taken(set string) int {
	return len(slices.DeleteFunc(slices.Clone(js), func(j *githubtest.Job) bool { return j.State().ScaleSet != set }))
}

func TestStoppedHostLeavesItsJobsToAnother(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		a := w.start(w.onHost("a", w.budgeted(4, plain("linux"))))
		w.start(w.onHost("b", w.budgeted(2, plain("linux"))))
		both := w.busy("linux", 6)
		assert.Equal(t, 4, both.taken("linux-a"))

		a.Stop()
		pass(moment)
		later := w.queue("linux", 6, time.Second)
		both.finish()
		slices.Concat(both, later).succeed(t, time.Minute)
		assert.Equal(t, 6, later.taken("linux-b"))
	})
}

func TestFullHostTakesOneExtraJobForEachPoolBelowItsShare(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		profiles := []profile.Profile{plain("above"), plain("below"), plain("empty")}
		w.start(w.onHost("a", w.budgeted(6, profiles...)))
		w.busy("below", 1)
		w.busy("above", 5)

		extra := slices.Concat(w.queue("above", 5, held), w.queue("below", 5, held), w.queue("empty", 5, held))
		pass(time.Minute)
		w.start(w.onHost("b", w.budgeted(50, profiles...)))
		assert.Equal(t, []int{0, 1, 1}, []int{extra.taken("above-a"), extra.taken("below-a"), extra.taken("empty-a")})
		assert.Len(t, extra.in(githubtest.Running), 13)
	})
}

func TestWorkerOnALostMachineIsDestroyedOnlyOnceItHoldsNoJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var lost atomic.Pointer[[]string]
		lost.Store(&[]string{})
		w.interceptHost(func(_ context.Context, call backendtest.Call) error {
			if call.Method == "Wait" && slices.Contains(*lost.Load(), call.Name) {
				return backend.ErrUnreachable
			}
			return nil
		})
		w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
		job := w.busy("linux", 1)
		lost.Store(new(names(w.host.Workers())))
		pass(time.Minute + moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseLost: 1}, w.causes(), "the idle one")

		w.busy("linux", 2)
		pass(time.Hour)
		require.Len(t, job.in(githubtest.Running), 1)
		job.finish()
		pass(6 * time.Minute)
		job.succeed(t, moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseLost: 2}, w.causes())
	})
}
