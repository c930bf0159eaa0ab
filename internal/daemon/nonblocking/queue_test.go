package nonblocking

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutputThatNobodyReadsIsQueuedAndThenDroppedWithANote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, pipe := io.Pipe()
		var queue Queue
		stream := queue.Writer(pipe)
		logger := queue.Logger(slog.New(slog.NewJSONHandler(pipe, nil))).With("from", "test")
		queue.Dropped = func(writes int) { logger.Warn("dropped", "lines", writes) }

		const written = 2 * maxQueued
		began := time.Now()
		for n := range written {
			fmt.Fprintln(stream, n)
		}
		queue.Flush()
		assert.Equal(t, patience+flushTimeout, time.Since(began))

		read := make(chan []byte)
		go func() {
			data, _ := io.ReadAll(reader)
			read <- data
		}()
		synctest.Wait()
		fmt.Fprint(stream, "later")
		require.NoError(t, pipe.Close())

		const kept = 1 + maxQueued
		lines := strings.SplitAfter(string(<-read), "\n")
		for n := range kept {
			assert.Equal(t, fmt.Sprintln(n), lines[n])
		}
		assert.Contains(t, lines[kept], fmt.Sprintf(`"dropped","from":"test","lines":%d}`, written-kept))
		assert.Equal(t, []string{"later"}, lines[kept+1:], "once the reader has caught up, a write returns only when it is done")
	})
}
