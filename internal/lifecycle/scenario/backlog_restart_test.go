package scenario

import (
	"context"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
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
	for _, tt := range []struct {
		name      string
		running   []string // the profiles of the jobs that fill the host
		deleteSet bool
	}{
		{name: "behind another pool's jobs", running: []string{"other", "other", "other", "other"}},
		{name: "behind a job of its own pool", running: []string{"linux", "other", "other", "other"}},
		{name: "with its scale set lost too", running: []string{"other", "other", "other", "other"}, deleteSet: true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				config := w.budgeted(4, plain("linux"), plain("other"))
				m := w.start(config)
				var running jobs
				for _, label := range tt.running {
					running = append(running, w.busy(label, 1)...)
				}
				waiting := w.queue("linux", 1, time.Minute)
				pass(10 * time.Minute)
				if tt.deleteSet {
					require.True(t, w.GitHub.DeleteScaleSet("linux"))
				}
				w.interceptHost(func(ctx context.Context, call backendtest.Call) error {
					if call.Method == "Output" { // until it is read, an adopted worker may be idle
						timing.Sleep(ctx, time.Second)
					}
					return nil
				})
				for range 5 {
					m.DetachAndWait()
					require.NoError(t, os.RemoveAll(w.StateDir))
					m = w.start(config)
					pass(10 * time.Minute)
				}
				running.finish()
				waiting.succeed(t, 3*time.Minute)
				require.Equal(t, 1, waiting.mostLapses())
			})
		})
	}
}

func TestAFirstManagersOwnWorkersSuggestNoLostBacklog(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 2))
		w.busy("linux", 1)

		// A change of a backend's options gives a new backend, which lists the same workers.
		config := w.config(upTo("linux", 2))
		config.Pools[0].Backend = struct{ backend.Backend }{w.host}
		m.MustApply(config)
		pass(moment)
		require.False(t, m.pool("linux").HandedBack)
		require.Equal(t, new(0), m.pool("linux").Waiting)
	})
}

func TestEveryHandedBackJobOutlastsALostStateDirectory(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.budgeted(3, plain("linux")))
		w.spoilRunners(githubtest.NeverConnect)
		queued := w.queue("linux", 3, longJob)
		pass(10 * time.Minute)
		require.Equal(t, 1, queued.mostLapses())
		m.DetachAndWait()
		require.NoError(t, os.RemoveAll(w.StateDir))
		require.True(t, w.GitHub.DeleteScaleSet("linux"), "and with it the news of the lapses")

		w.spoilRunners("")
		w.start(w.budgeted(1, plain("linux")))
		queued.succeed(t, 4*longJob)
		require.Equal(t, 1, queued.mostLapses())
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
