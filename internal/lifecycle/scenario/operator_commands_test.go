package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestPauseIsKeptAcrossRestarts(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 1, Stopped: 1}), upTo("other", 1))
		m := w.start(config)
		busy := w.busy("linux", 1)
		require.ErrorContains(t, m.Pause(t.Context(), "linus"), `no profile "linus"`)
		require.NoError(t, m.Pause(t.Context(), ""))
		require.NoError(t, m.Resume(t.Context(), "other"))
		pass(moment)
		m.DetachAndWait()

		m = w.start(config)
		waiting := w.queue("linux", 1, time.Second)
		w.serves("other", moment)
		pass(time.Hour)
		assert.Equal(t, lifecycle.Paused, m.pool("linux").Condition)
		assert.Len(t, waiting.in(githubtest.Queued), 1)
		assert.Len(t, w.host.Workers(), 1)

		require.NoError(t, m.Resume(t.Context(), "linux"))
		busy.finish()
		slices.Concat(busy, waiting).succeed(t, 2*moment)
	})
}

func TestRemoveSparesABusyWorkerUnlessForced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1}))
		job := w.busy("linux", 1)
		workers := m.pool("linux").Workers

		require.ErrorIs(t, m.Remove(t.Context(), workers[0].Name), github.ErrBusy)
		require.NoError(t, m.Remove(t.Context(), workers[1].Name))
		require.ErrorIs(t, m.Remove(t.Context(), "nobody"), backend.ErrNotFound)
		assert.Len(t, job.in(githubtest.Running), 1)

		require.NoError(t, m.ForceRemove(t.Context(), workers[0].Name))
		assert.Len(t, job.in(githubtest.Lost), 1)
	})
}

func TestTeardownWaitsForJobsAndRemovesOnlyItsOwn(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		neighbour := w.config(claiming("theirs", 1, profile.Admission{}))
		neighbour.StateDir = t.TempDir()
		w.start(neighbour)

		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 4, Hot: 1, Stopped: 1}), upTo("dropped", 1))
		busy := w.queue("linux", 1, time.Hour)
		pass(moment)
		m.DetachAndWait()

		manager, err := pitcrew.New(w.config(upTo("linux", 1)))
		require.NoError(t, err)
		require.NoError(t, manager.Teardown(t.Context()))
		busy.succeed(t, moment)
		require.Len(t, w.GitHub.ScaleSets(), 1)
		assert.Equal(t, "theirs", w.GitHub.ScaleSets()[0].Name)
		assert.Len(t, w.host.Workers(), 1)
		assert.Len(t, w.GitHub.Runners(), 1)
	})
}

func TestPauseGoesWithItsProfile(t *testing.T) {
	for name, reconfigure := range map[string]func(*world, *running, ...profile.Profile) *running{
		"at a reload": func(w *world, m *running, profiles ...profile.Profile) *running {
			m.MustApply(w.config(profiles...))
			pass(moment)
			return m
		},
		"at a restart": func(w *world, m *running, profiles ...profile.Profile) *running {
			m.DetachAndWait()
			return w.serve(profiles...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				kept, removed := upTo("kept", 1), upTo("removed", 1)
				m := w.serve(kept, removed)
				require.NoError(t, m.Pause(t.Context(), "kept"))
				require.NoError(t, m.Pause(t.Context(), "removed"))
				m = reconfigure(w, reconfigure(w, m, kept), kept, removed)
				assert.Equal(t, lifecycle.Paused, m.pool("kept").Condition)
				w.serves("removed", moment)

				require.NoError(t, m.Pause(t.Context(), ""))
				require.NoError(t, m.Resume(t.Context(), "removed"))
				m = reconfigure(w, reconfigure(w, m, kept), kept, removed)
				assert.Equal(t, lifecycle.Paused, m.pool("removed").Condition, "a pause of everything covers a profile that is added")
			})
		})
	}
}
