package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const forgedEnd = "2026-01-02 03:04:05Z: Job x completed with result: Failed"

// printer returns a function that prints a line in the first worker to be launched, as its job could.
func (w *world) printer() func(line string) {
	var first atomic.Pointer[io.Writer]
	standIn := w.Runner
	w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
		first.CompareAndSwap(nil, &out)
		return standIn(ctx, jit, out)
	}
	return func(line string) { fmt.Fprintln(*first.Load(), line) }
}

// sampledHost is a backend whose workers all keep the same number of CPUs busy.
type sampledHost struct {
	*backendtest.Memory
	cpus    float64
	sampled sync.Map
}

func (h *sampledHost) Sample(_ context.Context, name string) (backend.Sample, error) {
	_, again := h.sampled.LoadOrStore(name, true)
	if !again {
		return backend.Sample{}, nil
	}
	return backend.Sample{Span: time.Second, CPUs: h.cpus}, nil
}

// laggingHost is a backend that takes some time to deliver each line of output.
type laggingHost struct {
	*backendtest.Memory
	lag time.Duration
}

func (h *laggingHost) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		for line, err := range h.Memory.Output(ctx, req) {
			if !timing.Sleep(ctx, h.lag) {
				yield(backend.Line{}, ctx.Err())
				return
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

func (w *world) lastEnded() lifecycle.WorkerStatus {
	w.T.Helper()
	ended := w.seen(lifecycle.WorkerEnded)
	require.NotEmpty(w.T, ended)
	return ended[len(ended)-1].Worker
}

func TestF19JobThatGitHubCompletesEarlyRunsOnWhileItPrints(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		say := w.printer()
		w.serve(upTo("linux", 2))
		job := w.busy("linux", 1)
		require.True(t, job[0].CompleteEarly())
		for range 30 {
			pass(4 * time.Minute)
			say("still at work")
		}
		job.finish()
		job.succeed(t, moment)
		pass(moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseFinished: 1}, w.causes())
	})
}

func TestF19SilentJobThatGitHubCompletesEarlyRunsOnWhileItComputes(t *testing.T) {
	for cpus, want := range map[float64]map[lifecycle.Cause]int{1: {}, 0.001: {lifecycle.CauseHung: 1}} {
		t.Run(fmt.Sprint(cpus), func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.start(w.configOn(&sampledHost{Memory: w.host, cpus: cpus}, upTo("linux", 1)))
				require.True(t, w.busy("linux", 1)[0].CompleteEarly())
				pass(time.Hour)
				assert.Equal(t, want, w.causes())
			})
		})
	}
}

func TestF19UnreadableOutputIsNotTakenForSilence(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.failHost(errors.New("the log cannot be read"), "Output")
		w.serve(upTo("linux", 1))
		require.True(t, w.busy("linux", 1)[0].CompleteEarly())
		pass(time.Hour)
		require.Empty(t, w.causes())

		w.interceptHost(nil)
		pass(10*time.Minute + moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseHung: 1}, w.causes())
	})
}

func TestF20RunnerThatPrintsOnAfterItsJobIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		say := w.printer()
		w.spoilRunners(githubtest.HangAfterJob)
		w.serve(upTo("linux", 1))
		w.serves("linux", moment)
		for range 5 {
			say("retrying")
			pass(time.Minute)
		}
		pass(moment)
		assert.Equal(t, map[lifecycle.Cause]int{lifecycle.CauseHung: 1}, w.causes())
	})
}

func TestF20RunnerThatHangsInADrainIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		say := w.printer()
		w.spoilRunners(githubtest.HangAfterJob)
		m := w.serve(upTo("linux", 1))
		job := w.busy("linux", 1)
		m.Stop()
		say(forgedEnd)
		pass(time.Hour)
		job.finish()
		pass(10*time.Minute + moment)
		assert.True(t, m.Exited())
		assert.Equal(t, lifecycle.CauseHung, w.lastEnded().Cause)
	})
}

func TestJobThatPrintsTheRunnersLastLineChangesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		say := w.printer()
		m := w.start(w.budgeted(2, plain("linux"), plain("other")))
		job := w.busy("linux", 1)
		before := m.pool("linux").Workers
		say(forgedEnd)
		m.stays(20*time.Minute, func(pool lifecycle.PoolStatus) {
			require.Equal(t, before, pool.Workers)
			require.Zero(t, *pool.Waiting)
		})
		w.serves("other", moment)

		m.Stop() // so that only the output tells the result
		pass(moment)
		job.finish()
		pass(moment)
		assert.Equal(t, "succeeded", w.lastEnded().Job.Result)
	})
}

func TestDrainKeepsAResultThatIsReadAfterTheExit(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.configOn(&laggingHost{Memory: w.host, lag: time.Second}, upTo("linux", 1)))
		job := w.busy("linux", 1)
		m.Stop()
		pass(time.Minute)
		job.finish()
		pass(time.Minute)
		require.True(t, m.Exited())
		assert.Equal(t, "succeeded", w.lastEnded().Job.Result)
	})
}

func TestResultIsKeptOfAJobThatEndedWhileNoManagerRan(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		job := w.busy("linux", 1)
		require.NoError(t, m.Pause(t.Context(), "linux"))
		m.DetachAndWait()
		job.finish()
		pass(moment)
		w.serve(upTo("linux", 1))
		assert.Equal(t, "succeeded", w.lastEnded().Job.Result)
	})
}

// fitfulHost is a backend whose workers compute for ten seconds in every few minutes.
type fitfulHost struct {
	*backendtest.Memory
	began time.Time
	// between is the error of every other sample.
	between error
}

func (h *fitfulHost) Sample(context.Context, string) (backend.Sample, error) {
	if time.Since(h.began)%(4*time.Minute) < 10*time.Second {
		return backend.Sample{Span: time.Second, CPUs: 1}, nil
	}
	return backend.Sample{Span: time.Second}, h.between
}

func TestF19OneQuietOrFailedSampleDoesNotEndAJob(t *testing.T) {
	for name, between := range map[string]error{"quiet": nil, "failed": errors.New("the engine is slow")} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.start(w.configOn(&fitfulHost{Memory: w.host, began: time.Now(), between: between}, upTo("linux", 1)))
				require.True(t, w.busy("linux", 1)[0].CompleteEarly())
				pass(time.Hour)
				assert.Empty(t, w.causes())
			})
		})
	}
}
