package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestDeletedStateIsNoticedAndMadeAgain(t *testing.T) {
	for _, name := range []string{"", "lock", "state.json"} {
		simulate(t, func(t *testing.T, w *world) {
			config := w.config(upTo("linux", 1), upTo("paused", 1))
			m := w.start(config)
			require.NoError(t, m.Pause(t.Context(), "paused"))
			busy := w.busy("linux", 1)
			pass(time.Minute)
			before, err := os.ReadFile(filepath.Join(w.StateDir, "state.json"))
			require.NoError(t, err)

			require.NoError(t, os.RemoveAll(filepath.Join(w.StateDir, name)))
			pass(10 * time.Second)
			warnings := w.seen(lifecycle.Warning)
			require.Len(t, warnings, 1, name)
			assert.Contains(t, warnings[0].Message, w.StateDir+" was deleted")
			after, err := os.ReadFile(filepath.Join(w.StateDir, "state.json"))
			require.NoError(t, err)
			assert.JSONEq(t, string(before), string(after))

			second, err := pitcrew.New(config)
			require.NoError(t, err)
			require.ErrorContains(t, second.Run(t.Context()), "in use by another manager")
			busy.finish()
			busy.succeed(t, moment)
		})
	}
}

func TestAManagerGivesWayToOneThatTookItsDeletedDirectory(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 2))
		first, err := pitcrew.New(config)
		require.NoError(t, err)
		t.Cleanup(first.Detach)
		ended := make(chan error, 1)
		go func() { ended <- first.Run(t.Context()) }()
		pass(moment)
		busy := w.busy("linux", 1)
		pass(time.Minute)

		require.NoError(t, os.RemoveAll(w.StateDir))
		second := w.launch(config)
		require.NoError(t, second.Pause(t.Context(), ""))
		pass(10 * time.Second)
		require.Len(t, ended, 1)
		require.ErrorContains(t, <-ended, "another manager has started there")
		state, err := os.ReadFile(filepath.Join(w.StateDir, "state.json"))
		require.NoError(t, err)
		assert.Contains(t, string(state), "all_paused", "the first has not written over the second's state")

		require.NoError(t, second.Resume(t.Context(), ""))
		w.serves("linux", 2*time.Minute)
		busy.finish()
		busy.succeed(t, moment)
	})
}

func TestSecondManagerIsToldWhoHoldsTheStateDirectory(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.serve(upTo("linux", 1))
		second, err := pitcrew.New(w.config(upTo("linux", 1)))
		require.NoError(t, err)
		require.ErrorContains(t, second.Run(t.Context()), fmt.Sprintf("in use by another manager (pid %d on ", os.Getpid()))
		w.serves("linux", moment)
	})
}
