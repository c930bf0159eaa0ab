package scenario

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// A runner says that it listens before its first poll, which a proxy may block.
func TestJobsOutlastRunnersThatListenAndStayOffline(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var repaired atomic.Bool
		standIn := w.runner
		w.runner = func(ctx context.Context, jit string, out io.Writer) int {
			if repaired.Load() {
				return standIn(ctx, jit, out)
			}
			fmt.Fprintln(out, "2026-01-02 03:04:05Z: Listening for Jobs")
			<-ctx.Done()
			return 0
		}
		config := w.config(upTo("linux", 4))
		config.Logger = nil
		w.start(config)
		queued := w.queue("linux", 3, time.Minute)
		pass(2 * time.Hour)
		require.Len(t, queued.in(githubtest.Queued), 3)

		repaired.Store(true)
		queued.succeed(t, 5*time.Minute)
		require.Equal(t, 1, queued.mostLapses())
	})
}
