package alert

import (
	"context"
	"iter"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAFailedJobNamesItsStepThoughTheOutputComesAfterTheNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := history.Open(t.TempDir(), history.Options{})
		require.NoError(t, err)
		defer store.Close()
		var h hook
		a, err := New(Config{
			URL: profile.NewSecret("https://hook.invalid"), Transport: &h, History: store.Reader,
			Status: func(context.Context) (lifecycle.Status, error) { return lifecycle.Status{}, nil },
		})
		require.NoError(t, err)

		go func() {
			time.Sleep(interval - time.Millisecond)
			events := failedJobs(1, 3)
			events[0].Scope = "https://github.example/acme"
			events[0].Job.Repository, events[0].Job.RunID, events[0].Job.Runner = "acme/app", 7, "linux-1"
			for _, e := range events {
				e.Time = time.Now()
				a.Observe(e)
				store.Observe(e)
			}
			time.Sleep(time.Second)
			const header = "[WORKER 2000-01-01 00:00:14Z INFO StepsRunner] "
			lines := []backend.Line{{Text: header + "Processing step: DisplayName='go\atest'"}, {Text: header + "Step result: Failed"}}
			output := func(string) iter.Seq[backend.Line] { return slices.Values(lines) }
			assert.NoError(t, store.Record(t.Context(), lifecycle.Recording{Worker: "linux-1", Lines: output}))
		}()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		a.Run(ctx)

		require.Len(t, h.bodies, 1)
		assert.Contains(t, h.bodies[0], `["job 1 of acme/app: step 1 \"go test\" failed https://github.example/acme/app/actions/runs/7","job 2"]`)
	})
}
