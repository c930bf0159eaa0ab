package pitcrew_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTenThousandJobsLeaveNoGoroutineOrMemoryBehind(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.budgeted(60, plain("small"), plain("large"))
		config.Logger, config.Observers = nil, nil
		w.start(config)
		run := func(jobs int) (goroutines int, heap uint64) {
			for range jobs / 100 {
				append(w.queue("small", 50, time.Second), w.queue("large", 50, time.Second)...).succeed(t, time.Hour)
			}
			// What is remembered in order to recognize repeats lapses, and goes at the next message.
			pass(2 * time.Hour)
			w.serves("small", moment)
			w.serves("large", moment)
			pass(20 * time.Second)

			var memory runtime.MemStats
			runtime.GC()
			runtime.GC()
			runtime.ReadMemStats(&memory)
			return runtime.NumGoroutine(), memory.HeapAlloc
		}
		goroutinesBefore, heapBefore := run(200) // caches fill
		goroutines, heap := run(10_000)
		t.Logf("goroutines %d to %d, heap %d KiB to %d KiB", goroutinesBefore, goroutines, heapBefore>>10, heap>>10)
		assert.Equal(t, goroutinesBefore, goroutines)
		assert.Less(t, heap, heapBefore+20*10_000, "under 20 bytes a job")
	})
}
