package scenario

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// handleSIGTERM makes runners cancel and report their jobs, a time after they are signalled.
func (w *world) handleSIGTERM(delay time.Duration) {
	w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
		signalled := backendtest.CatchStop(ctx)
		interrupted, interrupt := context.WithCancel(context.Background())
		go func() {
			select {
			case <-signalled:
				if timing.Sleep(ctx, delay) {
					interrupt()
				}
			case <-ctx.Done():
			}
		}()
		return fakerunner.Listen(ctx, jit, fakerunner.Options{Client: w.GitHub.Client(), Out: out, Interrupt: interrupted})
	}
}

func TestF42RunnerReportsAJobThatTheOperatorEnds(t *testing.T) {
	for name, c := range map[string]struct {
		cause lifecycle.Cause
		end   func(m *running, worker string)
	}{
		"job_timeout": {lifecycle.CauseJobTimeout, func(*running, string) { pass(time.Hour) }},
		"terminate":   {lifecycle.CauseTerminated, func(m *running, _ string) { m.Stop() }},
		"remove by force": {lifecycle.CauseTerminated, func(m *running, worker string) {
			require.NoError(m.T, m.ForceRemove(m.T.Context(), worker))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			simulateWith(t, githubtest.Options{LostJobDelay: 10 * time.Minute}, func(t *testing.T, w *world) {
				w.handleSIGTERM(20 * time.Second)
				book := &notebook{}
				config := w.config(linux(profile.Spec{JobTimeout: time.Hour}, profile.Capacity{Max: 1}))
				config.Shutdown = pitcrew.Terminate
				config.Recorder = book
				m := w.start(config)
				job := w.busy("linux", 1)[0]

				c.end(m, job.State().Runner)
				pass(20*time.Second + moment)
				assert.Equal(t, githubtest.Failed, job.State().Phase, "it is reported, and not lost")
				assert.Equal(t, 1, book.count("completed with result: Canceled"))
				assert.Equal(t, map[lifecycle.Cause]int{c.cause: 1}, w.causes())
				w.clean()
			})
		})
	}
}

func TestF42RunnerThatIgnoresTheSignalKeepsItsLeaseFor30Seconds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.handleSIGTERM(time.Hour)
		w.serve(linux(profile.Spec{JobTimeout: time.Minute}, profile.Capacity{Max: 1}))
		job := w.busy("linux", 1)
		next := w.queue("linux", 1, time.Second)
		pass(time.Minute + 25*time.Second)
		assert.Len(t, job.in(githubtest.Running), 1)
		assert.Len(t, w.host.Workers(), 1)

		next.succeed(t, 5*time.Second+2*moment)
		assert.Len(t, job.in(githubtest.Lost), 1)
	})
}

func TestF42WorkerThatCannotBeSignalledIsRemovedAllTheSame(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		job := w.busy("linux", 1)[0]
		w.failHost(errors.New("no signal can be sent"), "Stop")
		require.NoError(t, m.ForceRemove(t.Context(), job.State().Runner))
		pass(moment)
		w.clean()
		warnings := w.seen(lifecycle.Warning)
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0].Message, "no signal can be sent")
	})
}

func TestWorkerWithNoJobIsRemovedWithNoGracePeriod(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.handleSIGTERM(time.Hour)
		w.spoilRunners(githubtest.NeverConnect)
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		m.Stop()
		pass(moment)
		assert.True(t, m.Exited())
		w.clean()
	})
}
