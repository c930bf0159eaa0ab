package scenario

import (
	"context"
	"errors"
	"fmt"
	"iter"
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

func TestJobTimeoutDestroysAWorkerAlsoAfterARestart(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		limited := linux(profile.Spec{JobTimeout: time.Hour}, profile.Capacity{Max: 1})
		m := w.serve(limited)
		job := w.busy("linux", 1)
		pass(30 * time.Minute)
		m.DetachAndWait()
		w.serve(limited)
		pass(29 * time.Minute)
		assert.Len(t, job.in(githubtest.Running), 1)
		pass(time.Minute)
		assert.Equal(t, 1, w.causes()[lifecycle.CauseJobTimeout])
	})
}

func TestJobTimeoutEndsAnAdoptedJobWhoseOutputIsLost(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(linux(profile.Spec{JobTimeout: 20 * time.Minute}, profile.Capacity{Max: 1}))
		m := w.start(config)
		job := w.busy("linux", 1)
		m.DetachAndWait()
		w.failHost(errors.New("this logging driver cannot be read"), "Output")
		m = w.start(config)
		pass(19 * time.Minute)
		assert.Len(t, job.in(githubtest.Running), 1)
		assert.Nil(t, m.pool("linux").LastFailure, "a busy worker has not failed to connect")
		pass(7 * time.Minute)
		assert.Equal(t, 1, w.causes()[lifecycle.CauseJobTimeout])
	})
}

// steppedHost is a backend whose lines were printed before the clock stepped forward.
type steppedHost struct {
	*backendtest.Memory
	step time.Duration
}

func (h *steppedHost) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		for line, err := range h.Memory.Output(ctx, req) {
			line.Time = line.Time.Add(-h.step)
			if !yield(line, err) {
				return
			}
		}
	}
}

func TestJobTimeoutIgnoresAStepOfTheClock(t *testing.T) {
	for _, step := range []time.Duration{2 * time.Hour, -2 * time.Hour} {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				limited := linux(profile.Spec{JobTimeout: time.Hour}, profile.Capacity{Max: 1})
				m := w.launchKillable(limited)
				pass(moment)
				job := w.busy("linux", 1)
				pass(20 * time.Minute)
				m.Kill()
				config := w.configOn(&steppedHost{Memory: w.host, step: step}, limited)
				next := w.start(config)
				pass(20 * time.Minute)
				next.DetachAndWait()
				w.start(config)
				pass(19 * time.Minute)
				require.Len(t, job.in(githubtest.Running), 1)
				pass(2 * time.Minute) // of which a kill may forget one
				assert.Equal(t, 1, w.causes()[lifecycle.CauseJobTimeout])
			})
		})
	}
}
