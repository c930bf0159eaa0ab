package history_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func (a *archive) mirrorUse(worker string) lifecycle.MirrorUse {
	use, err := a.MirrorUse(a.t.Context(), worker)
	require.NoError(a.t, err)
	return use
}

func TestMirrorUseAddsUpFromBeforeAWorkersFirstEventToAfterItsLast(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		a.AddMirrorUse("w", lifecycle.MirrorUse{ActionHits: 3, ActionMisses: 4})
		pass(time.Second)
		assert.Empty(t, a.entries())

		var handlers sync.WaitGroup
		for range 5000 {
			handlers.Go(func() { a.AddMirrorUse("w", lifecycle.MirrorUse{Hits: 1, HitBytes: 1 << 30}) })
		}
		a.run("w", 1)
		a.run("other", 1)
		handlers.Wait()
		a.AddMirrorUse("w", lifecycle.MirrorUse{Misses: 2, MissBytes: 6, UploadBytes: 7})
		require.NoError(t, a.Close())

		a.open(history.Options{})
		want := lifecycle.MirrorUse{Hits: 5000, Misses: 2, ActionHits: 3, ActionMisses: 4, HitBytes: 5000 << 30, MissBytes: 6, UploadBytes: 7}
		assert.Equal(t, want, a.mirrorUse("w"))
		assert.Zero(t, a.mirrorUse("other"))
	})
}

func TestMirrorUseIsCountedOnceAcrossAFullDisk(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		require.NoError(t, a.LimitPages(1))
		a.AddMirrorUse("w", lifecycle.MirrorUse{Hits: 1})
		a.run("w", 1000)
		require.ErrorContains(t, a.Fault(), "disk is full")
		a.AddMirrorUse("w", lifecycle.MirrorUse{Hits: 2})
		pass(time.Minute)

		require.NoError(t, a.LimitPages(1<<20))
		pass(time.Minute)
		assert.Equal(t, lifecycle.MirrorUse{Hits: 3}, a.mirrorUse("w"))
	})
}

func TestMirrorUseGoesWithItsWorker(t *testing.T) {
	withStore(t, history.Options{MaxAge: 24 * time.Hour}, func(t *testing.T, a *archive) {
		use := lifecycle.MirrorUse{Hits: 1}
		a.run("ended", 1)
		a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "running", State: lifecycle.Busy})
		a.AddMirrorUse("running", use)
		a.AddMirrorUse("never seen", use)
		pass(12 * time.Hour)
		a.AddMirrorUse("ended", use)
		pass(time.Second)
		assert.Equal(t, use, a.mirrorUse("ended"))
		assert.Equal(t, use, a.mirrorUse("never seen"))

		pass(15 * time.Hour)
		assert.Zero(t, a.mirrorUse("ended"))
		assert.Zero(t, a.mirrorUse("never seen"))
		assert.Equal(t, use, a.mirrorUse("running"))
	})
}
