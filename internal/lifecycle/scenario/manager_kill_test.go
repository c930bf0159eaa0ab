package scenario

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// launchKillable runs a manager whose connection to GitHub is cut by Kill.
func (w *world) launchKillable(p profile.Profile) *running {
	m := &running{w.NewProcess()}
	config := w.config(p)
	config.Pools[0].Scope = m.ScopeOf(repository)
	m.Start(config)
	return m
}

// delayHost makes methods of the backend take some time before they have any effect.
func (w *world) delayHost(d time.Duration, methods ...string) {
	w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
		if slices.Contains(methods, call.Method) {
			timing.Sleep(ctx, d)
		}
		return ctx.Err()
	})
}

// peakRunners returns a function that tells the most runners that GitHub has held at once from now on.
func (w *world) peakRunners() func() int {
	var peak atomic.Int64
	go func() {
		for timing.Sleep(w.T.Context(), latency/4) {
			peak.Store(max(peak.Load(), int64(len(w.GitHub.Runners()))))
		}
	}()
	return func() int { return int(peak.Load()) }
}

func TestKillsWhileWorkersAreRegisteredKeepToMax(t *testing.T) {
	for tier, capacity := range map[string]profile.Capacity{"cold": {Max: 3}, "stopped": {Max: 3, Stopped: 3}} {
		t.Run(tier, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				p := linux(profile.Spec{}, capacity)
				m := w.launchKillable(p)
				pass(moment)
				peak := w.peakRunners()
				w.delayHost(time.Minute, "Prepare", "Unpark")
				w.FailGitHub(githubtest.Fault{Delay: time.Second}, githubtest.OpRemoveRunner)
				queued := w.queue("linux", 3, time.Second)
				for range 4 {
					pass(2 * moment)
					require.NotEmpty(t, w.GitHub.Runners())
					m.Kill()
					m = w.launchKillable(p)
				}
				w.interceptHost(nil)
				queued.succeed(t, 3*moment)
				pass(moment)
				assert.Equal(t, 3, peak())
				assert.Empty(t, w.GitHub.Runners())
				notes, err := os.ReadDir(filepath.Join(w.StateDir, "runners"))
				require.NoError(t, err)
				assert.Empty(t, notes)
			})
		})
	}
}

func TestStoppedWorkerThatWasBeingWokenAtAKillLeavesNoRunner(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		p := linux(profile.Spec{}, profile.Capacity{Max: 1, Stopped: 1})
		m := w.launchKillable(p)
		pass(moment)
		w.delayHost(time.Minute, "Unpark")
		job := w.queue("linux", 1, held)
		pass(time.Second)
		interrupted := w.GitHub.Runners()
		require.Len(t, interrupted, 1)
		m.Kill()
		job[0].Cancel()
		w.serve(p)
		assert.NotContains(t, w.GitHub.Runners(), interrupted[0])
	})
}

func TestKillLeavesHotWorkersRegistered(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		p := linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 2})
		m := w.launchKillable(p)
		pass(moment)
		before := w.GitHub.Runners()
		m.Kill()
		w.delayHost(time.Second, "List")
		w.serve(p)
		assert.Equal(t, before, w.GitHub.Runners())
		assert.Empty(t, w.causes())
	})
}

func TestKillOnceASessionIsKnownCostsNoWait(t *testing.T) {
	// The save of a session may follow another by any time.
	for delay := time.Duration(0); delay < 300*time.Millisecond; delay += 50 * time.Millisecond {
		t.Run(fmt.Sprint(delay), func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				m := w.launchKillable(upTo("linux", 1))
				pass(moment)
				require.NoError(t, m.Pause(t.Context(), "linux"))
				pass(moment)
				w.FailGitHub(githubtest.Fault{Delay: delay}, githubtest.OpCreateSession)
				require.NoError(t, m.Resume(t.Context(), "linux"))
				for m.pool("linux").Condition != lifecycle.Ready {
					pass(time.Millisecond)
				}
				pass(0)
				m.Kill()
				w.serve(upTo("linux", 1))
				w.serves("linux", moment)
			})
		})
	}
}
