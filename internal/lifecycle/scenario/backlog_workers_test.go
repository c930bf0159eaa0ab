package scenario

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestAJobThatIsCancelledWhileNoManagerRunsIsSoonForgotten(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		job := w.queue("linux", 1, held)
		pass(bootTime / 2)
		m.detach()
		job[0].Cancel()
		m = w.serve(upTo("linux", 1))
		require.Equal(t, new(1), m.pool("linux").Waiting)

		pass(time.Minute + moment)
		require.Equal(t, new(0), m.pool("linux").Waiting)
		require.False(t, m.pool("linux").HandedBack)
	})
}

func TestAJobThatDiesWhileOthersAreHandedBackDoesNotHoldThemUp(t *testing.T) {
	for name, countedFor := range map[string]time.Duration{"GitHub counts it": 9 * time.Minute, "GitHub ends it": 0} {
		t.Run(name, func(t *testing.T) {
			simulateWith(t, githubtest.Options{LostJobDelay: countedFor}, func(t *testing.T, w *world) {
				m := w.serve(upTo("linux", 2))
				w.busy("linux", 1)
				dying := w.host.Workers()[0].Name
				w.failHost(errors.New("no space left"), "Prepare")
				queued := w.queue("linux", 3, held)
				pass(time.Hour)
				require.NoError(t, m.Apply(t.Context(), w.config(upTo("linux", 1))))
				pass(time.Hour)
				require.True(t, m.pool("linux").HandedBack)

				w.interceptHost(nil)
				require.True(t, w.host.Kill(dying, backend.Exit{Code: 137}))
				pass(2 * moment)
				require.Len(t, queued.in(githubtest.Running), 1)
				require.Len(t, queued.in(githubtest.Queued), 2, "no job is assigned without a worker")
			})
		})
	}
}
