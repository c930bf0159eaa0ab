package scenario

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// interruptingProfile calls a function when it is asked for its capacity for the nth time.
type interruptingProfile struct {
	profile.Profile
	n         int32
	asked     atomic.Int32
	interrupt func()
}

func (p *interruptingProfile) Capacity(now time.Time) profile.Capacity {
	if p.asked.Add(1) == p.n {
		p.interrupt()
	}
	return p.Profile.Capacity(now)
}

func TestApplyAnswersTrulyWheneverItsContextEnds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		// The capacity is read to check the config, and last to apply it.
		for n, applied := int32(1), false; !applied; n++ {
			ctx, cancel := context.WithCancel(t.Context())
			added := &interruptingProfile{Profile: upTo("added", 1), n: n, interrupt: func() {
				cancel()
				time.Sleep(time.Millisecond) // the caller sees the end of ctx before any answer
			}}
			err := m.Apply(ctx, w.config(upTo("linux", 1), added))
			require.Error(t, ctx.Err())
			applied = len(m.MustStatus().Pools) == 2
			require.Equal(t, applied, err == nil, "Apply returned %v", err)
		}
	})
}

func TestCallWhoseContextHasEndedChangesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for range 20 {
			require.ErrorIs(t, m.Apply(ctx, w.config(upTo("other", 1))), context.Canceled)
			require.ErrorIs(t, m.Pause(ctx, "linux"), context.Canceled)
			require.ErrorIs(t, m.Remove(ctx, w.host.Workers()[0].Name), context.Canceled)
		}
		pass(moment)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
		assert.Empty(t, w.causes())
	})
}

func TestPauseWithLittleTimeSucceedsJustAfterAnotherSave(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1), upTo("other", 1))
		require.NoError(t, m.Pause(t.Context(), "other"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.NoError(t, m.Pause(ctx, "linux"))
		assert.Equal(t, lifecycle.Paused, m.pool("linux").Condition)
	})
}

func TestRemovalThatEndsADrainSucceeds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		job := w.busy("linux", 1)[0]
		m.Stop()
		pass(moment)
		w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
			if call.Method == "Destroy" {
				timing.Sleep(ctx, time.Second+time.Millisecond) // so that the deregistration is done first
			}
			return nil
		})
		require.NoError(t, m.ForceRemove(t.Context(), job.State().Runner))
		synctest.Wait()
		assert.True(t, m.Exited())
	})
}

func TestRemoveThatStopsWaitingSaysThatTheRemovalGoesOn(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		ctx, cancel := context.WithTimeout(t.Context(), latency/2)
		defer cancel()
		err := m.Remove(ctx, w.host.Workers()[0].Name)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, "is still being removed")
		pass(moment)
		assert.Equal(t, 1, w.causes()[lifecycle.CauseTerminated])
	})
}
