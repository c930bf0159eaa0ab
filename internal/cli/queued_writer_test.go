package cli

import (
	"fmt"
	"io"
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
		in := &invocation{Process: Process{Stdout: io.Discard, Stderr: pipe}}
		flush := in.queueOutput()
		in.logger = logFlags{LogFormat: "json"}.logger(in.Process)

		const written = 3000
		line := func(n int) string { return fmt.Sprintf("%1023d\n", n) }
		began := time.Now()
		for n := range written {
			fmt.Fprint(in.Stderr, line(n))
		}
		flush()
		assert.Equal(t, outputPatience+flushTimeout, time.Since(began))

		read := make(chan []byte)
		go func() {
			data, _ := io.ReadAll(reader)
			read <- data
		}()
		synctest.Wait()
		fmt.Fprint(in.Stderr, "later")
		require.NoError(t, pipe.Close())

		const kept = 1 + maxQueuedOutput/1024
		lines := strings.SplitAfter(string(<-read), "\n")
		for n := range kept {
			assert.Equal(t, line(n), lines[n])
		}
		assert.Contains(t, lines[kept], fmt.Sprintf(`nothing was reading it","lines":%d}`, written-kept))
		assert.Equal(t, []string{"later"}, lines[kept+1:], "once the reader has caught up, a write returns only when it is done")
	})
}
