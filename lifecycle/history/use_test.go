package history_test

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// climbing uses as many CPUs and bytes as seconds have passed.
type climbing struct{ from time.Time }

func (c climbing) Sample(context.Context, string) (backend.Sample, error) {
	seconds := time.Since(c.from).Seconds()
	return backend.Sample{Memory: int64(seconds), Span: 5 * time.Second, CPUs: seconds, Throttled: seconds / 100}, nil
}

func (a *archive) uses(since time.Time) (uses []history.Use) {
	for use, err := range a.Uses(a.t.Context(), since) {
		require.NoError(a.t, err)
		uses = append(uses, use)
	}
	return uses
}

func TestAJobsUseLeavesOutItsWorkersIdleTimeAndKeepsItsLimits(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		start, limits := time.Now(), profile.Quantities{profile.Memory: 1 << 30}
		a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "w", State: lifecycle.Idle, Resources: limits})
		require.NoError(t, a.Record(t.Context(), lifecycle.Recording{
			Profile: "linux", Scope: scopeURL, Worker: "w", Sampler: climbing{start},
			Lines: func(string) iter.Seq[backend.Line] { return func(func(backend.Line) bool) { pass(41 * time.Second) } },
		}))
		// As a manager tells it that has adopted the worker, and does not know its limits.
		a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w", JobStarted: start.Add(12 * time.Second), Exited: start.Add(31 * time.Second)})
		a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "running", State: lifecycle.Busy, JobStarted: start})
		pass(time.Minute)

		uses := a.uses(time.Time{})
		require.Len(t, uses, 1)
		assert.Equal(t, limits, uses[0].Resources)
		assert.EqualValues(t, 30, *uses[0].PeakMemory)
		assert.InDeltaSlice(t, []float64{25, 30, 0.25}, []float64{*uses[0].MeanCPUs, *uses[0].PeakCPUs, *uses[0].Throttled}, 1e-9)
		assert.Empty(t, a.uses(time.Now()))
	})
}

func TestEveryJobWithNoSampleHasAnUnknownUse(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const moreThanABatch = 501
		for n := range moreThanABatch {
			a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: fmt.Sprint("w", n), JobStarted: time.Now()})
		}
		pass(time.Minute)
		uses := a.uses(time.Time{})
		require.Len(t, uses, moreThanABatch)
		assert.Equal(t, history.Use{Profile: "linux", Started: uses[0].Started, Ended: uses[0].Ended}, uses[moreThanABatch-1])
	})
}
