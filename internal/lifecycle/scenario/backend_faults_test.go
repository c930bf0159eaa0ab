package scenario

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

var errEngine = errors.New("the engine does not answer")

func TestF31BackendThatCannotBeListedKeepsItsCharge(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var down atomic.Bool
		flaky := w.NewHost(bootTime, func(ctx context.Context, _ backendtest.Call) error {
			if down.Load() {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		config := w.budgeted(3, plain("flaky"), plain("sound"))
		config.Pools[0].Backend = flaky
		m := w.start(config)
		busy := w.busy("flaky", 2)
		m.DetachAndWait()

		down.Store(true)
		m = w.start(config)
		sound := w.queue("sound", 3, held)
		pass(moment)
		assert.Len(t, sound.in(githubtest.Running), 1, "the other backend serves, within what is left")
		pass(time.Minute)
		assert.Equal(t, lifecycle.ReasonBackend, m.pool("flaky").Reason)

		busy.finish()
		down.Store(false)
		pass(time.Minute)
		assert.Len(t, sound.in(githubtest.Running), 3)
		assert.Empty(t, flaky.Workers())
	})
}

func TestF31HungWaitIsOpenedAgain(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
			if call.Method == "Wait" || call.Method == "Output" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		w.serve(upTo("linux", 1))
		w.serves("linux", moment)
		w.interceptHost(nil)
		pass(time.Minute + moment)
		w.clean()
	})
}

// lateHost fails its first Prepare, which then succeeds behind its caller's back.
type lateHost struct {
	*backendtest.Memory
	first sync.Once
}

func (h *lateHost) Prepare(ctx context.Context, req backend.Request) (err error) {
	h.first.Do(func() {
		err = errEngine
		time.AfterFunc(10*time.Second, func() { _ = h.Memory.Prepare(context.WithoutCancel(ctx), req) })
	})
	if err != nil {
		return err
	}
	return h.Memory.Prepare(ctx, req)
}

func TestF31WorkerThatAppearsLateIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 1))
		config.Pools[0].Backend = &lateHost{Memory: w.host}
		w.start(config)
		w.serves("linux", 2*moment)
		pass(15 * time.Second)
		require.Len(t, w.host.Workers(), 1)
		pass(time.Minute)
		w.clean()
	})
}

func TestF32PrunedImageIsFetchedAgain(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.serve(linux(profile.Spec{Image: "runner"}, profile.Capacity{Max: 1}))
		w.host.RemoveImage("runner")
		w.serves("linux", 2*moment)
	})
}

type meteredHost struct {
	*backendtest.Memory
	free atomic.Int64 // negative means unknown
}

func (h *meteredHost) FreeDisk(context.Context) (int64, error) {
	if free := h.free.Load(); free >= 0 {
		return free, nil
	}
	return 0, errors.ErrUnsupported
}

func TestF33LowDiskTrimsStoppedWorkersAndThenWithholds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		host := &meteredHost{Memory: w.host}
		host.free.Store(-1)
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 4, Stopped: 2}))
		config.Pools[0].Backend = host
		m := w.start(config)
		assert.Nil(t, m.pool("linux").FreeDisk)
		busy := w.busy("linux", 1)

		host.free.Store(1 << 30)
		pass(time.Minute)
		waiting := w.queue("linux", 1, time.Second)
		pass(time.Minute)
		pool := m.pool("linux")
		assert.Equal(t, lifecycle.Withheld, pool.Condition)
		assert.Contains(t, pool.Detail, "has 1GiB free, and min_free_disk is 2GiB")
		assert.Len(t, w.host.Workers(), 1)
		assert.Len(t, busy.in(githubtest.Running), 1)

		host.free.Store(3 << 30)
		waiting.succeed(t, 10*time.Second)
		pass(2 * time.Minute)
		assert.Equal(t, [2]int{0, 0}, tiers(m.pool("linux")))
		host.free.Store(5 << 30)
		pass(2 * time.Minute)
		assert.Equal(t, [2]int{0, 2}, tiers(m.pool("linux")))
	})
}

func TestFullBackendIsWithheldAndNotFailing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.failHost(fmt.Errorf("two guests are running: %w", backend.ErrNoRoom), "Prepare")
		m := w.serve(upTo("linux", 1))
		queued := w.queue("linux", 1, time.Second)
		pass(time.Minute)
		assert.Equal(t, lifecycle.Withheld, m.pool("linux").Condition)
		assert.Nil(t, m.pool("linux").LastFailure)
		w.interceptHost(nil)
		queued.succeed(t, 20*time.Second)
	})
}

func TestStopBeforeTheFirstListingStillDrains(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 3, Hot: 1, Stopped: 1}))
		m := w.start(config)
		busy := w.busy("linux", 1)
		pass(moment)
		m.DetachAndWait()

		w.interceptHost(func(_ context.Context, call backendtest.Call) error {
			if call.Method == "List" {
				time.Sleep(2 * moment)
			}
			return nil
		})
		m = w.start(config)
		m.Stop()
		pass(3 * moment)
		assert.False(t, m.Exited())
		assert.Len(t, w.host.Workers(), 1)
		busy.finish()
		busy.succeed(t, moment)
		pass(moment)
		assert.True(t, m.Exited())
		w.clean()
	})
}
