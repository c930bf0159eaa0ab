package scenario

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// adjustable is a profile whose capacity a test sets.
type adjustable struct {
	capacity atomic.Pointer[profile.Capacity]
	reads    atomic.Int64
	changed  chan struct{}
}

// newAdjustable has no buffer in its channel, so that set can tell whether anything receives.
func newAdjustable(c profile.Capacity) *adjustable {
	a := &adjustable{changed: make(chan struct{})}
	a.capacity.Store(&c)
	return a
}

func (a *adjustable) Spec() profile.Spec       { return profile.Spec{Name: "linux"} }
func (a *adjustable) Changed() <-chan struct{} { return a.changed }

func (a *adjustable) Capacity(time.Time) profile.Capacity {
	a.reads.Add(1)
	return *a.capacity.Load()
}

func (a *adjustable) set(c profile.Capacity) (received bool) {
	pass(0)
	a.capacity.Store(&c)
	select {
	case a.changed <- struct{}{}:
		return true
	default:
		return false
	}
}

func TestOneNoticeResizesEveryPoolOfAProfile(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		p := newAdjustable(profile.Capacity{Max: 1})
		m := w.start(w.atScopes(p, repository, "acme/site"))
		require.True(t, p.set(profile.Capacity{Max: 4, Hot: 2}))
		pass(moment)
		pools := m.MustStatus().Pools
		require.Len(t, pools, 2)
		for _, pool := range pools {
			assert.Equal(t, 2, pool.Count(lifecycle.Idle), pool.Scope)
		}
	})
}

func TestProfileThatShrinksByNoticeCostsNoJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		p := newAdjustable(profile.Capacity{Max: 3, Hot: 1})
		m := w.serve(p)
		busy := w.busy("linux", 2)
		require.True(t, p.set(profile.Capacity{}))
		pass(10 * time.Minute)
		assert.Equal(t, lifecycle.Paused, m.pool("linux").Condition)
		assert.Len(t, w.host.Workers(), 2)
		busy.finish()
		busy.succeed(t, moment)
	})
}

func TestProfileIsWatchedOnlyWhileItIsInARunningManagersConfig(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		one := profile.Capacity{Max: 1}
		first := newAdjustable(one)
		second := newAdjustable(one)
		m := w.start(w.atScopes(first, repository, "acme/site"))
		w.busy("linux", 1) // keeps the pool after its profile has gone
		m.MustApply(w.config(first))
		assert.True(t, first.set(one), "after a reload that keeps it")

		m.MustApply(w.config(second))
		assert.False(t, first.set(one), "once it is replaced")
		assert.True(t, second.set(one))

		m.MustApply(w.config())
		assert.False(t, second.set(one), "once it is removed")
		m.MustApply(w.config(second))
		assert.True(t, second.set(one), "once it is added again")

		m.DetachAndWait()
		assert.False(t, second.set(one), "once the manager has stopped")
	})
}

func TestClosingAProfilesChannelIsOneLastNotice(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		p := newAdjustable(profile.Capacity{Max: 1})
		m := w.serve(p)
		reads := p.reads.Load()
		p.capacity.Store(&profile.Capacity{Max: 5})
		close(p.changed)
		pass(time.Minute)
		assert.Equal(t, 5, m.pool("linux").Max)
		assert.Equal(t, reads+1, p.reads.Load())
	})
}

// doubled wraps a profile, and doubles its max.
type doubled struct{ profile.Profile }

func (d doubled) Unwrap() profile.Profile { return d.Profile }

func (d doubled) Capacity(at time.Time) profile.Capacity {
	c := d.Profile.Capacity(at)
	c.Max *= 2
	return c
}

func TestNoticeOfAWrappedProfileHasTheWrapperAskedAgain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		p := newAdjustable(profile.Capacity{Max: 1})
		m := w.serve(doubled{p})
		require.True(t, p.set(profile.Capacity{Max: 3}))
		pass(0)
		assert.Equal(t, 6, m.pool("linux").Max)
	})
}
