package scenario

import (
	"context"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
)

func TestAJobThatIsCancelledWhileNoManagerRunsIsSoonForgotten(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		job := w.queue("linux", 1, held)
		pass(bootTime / 2)
		m.DetachAndWait()
		job[0].Cancel()
		m = w.serve(upTo("linux", 1))
		require.Equal(t, new(1), m.pool("linux").Waiting)

		pass(time.Minute + moment)
		require.Equal(t, new(0), m.pool("linux").Waiting)
		require.False(t, m.pool("linux").HandedBack)
	})
}

func TestAHandedBackJobOutlastsRestartsAndPauses(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.smallAndLarge())
		small := w.busy("small", 4)
		large := w.queue("large", 1, time.Minute)
		for range 5 {
			pass(moment)
			m.DetachAndWait()
			pass(10 * time.Minute)
			m = w.start(w.smallAndLarge())
			require.Equal(t, new(1), m.pool("large").Waiting)
			require.NoError(t, m.Pause(t.Context(), "large"))
			pass(10 * time.Minute)
			require.NoError(t, m.Resume(t.Context(), "large"))
		}
		small.finish()
		large.succeed(t, time.Minute+2*moment)
		require.Equal(t, 1, large.mostLapses())
	})
}

func TestAHandedBackJobOutlastsLostStateDirectories(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.smallAndLarge())
		small := w.busy("small", 4)
		large := w.queue("large", 1, time.Minute)
		for range 5 {
			pass(10 * time.Minute)
			m.DetachAndWait()
			require.NoError(t, os.RemoveAll(w.StateDir))
			m = w.start(w.smallAndLarge())
		}
		small.finish()
		large.succeed(t, 3*time.Minute)
		require.Equal(t, 1, large.mostLapses())
	})
}

func TestJobsThatRanWhileNoManagerDidLeaveTheBacklog(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		standIn := w.Runner
		w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
			timing.Sleep(ctx, 20*time.Second)
			return standIn(ctx, jit, out)
		}
		m := w.serve(upTo("linux", 3))
		queued := w.queue("linux", 3, time.Second)
		pass(moment)
		m.DetachAndWait()
		queued.succeed(t, time.Minute)

		m = w.serve(upTo("linux", 3))
		require.Equal(t, new(0), m.pool("linux").Waiting)
	})
}

func TestAHandedBackJobOutlastsRebootsThatKillItsWorker(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.NeverConnect)
		m := w.serve(upTo("linux", 1))
		queued := w.queue("linux", 1, time.Second)
		for range 5 {
			pass(7 * time.Minute)
			m.DetachAndWait()
			for _, worker := range w.host.Workers() {
				w.host.Kill(worker.Name, backend.Exit{Code: 143})
			}
			m = w.serve(upTo("linux", 1))
		}
		w.spoilRunners("")
		queued.succeed(t, 10*time.Minute)
		require.Equal(t, 1, queued.mostLapses())
	})
}

func TestJobsThatAdoptedWorkersTakeLeaveTheBacklog(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		standIn := w.Runner
		w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
			timing.Sleep(ctx, 20*time.Second)
			return standIn(ctx, jit, out)
		}
		m := w.serve(upTo("linux", 3))
		queued := w.queue("linux", 3, held)
		pass(moment)
		for range 2 {
			m.DetachAndWait()
			m = w.serve(upTo("linux", 3))
		}
		pass(time.Minute)
		require.Len(t, queued.in(githubtest.Running), 3)
		require.Equal(t, new(0), m.pool("linux").Waiting)
		require.False(t, m.pool("linux").HandedBack)
	})
}
