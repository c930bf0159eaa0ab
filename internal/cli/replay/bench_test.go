package replay_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/profile"
)

// BenchmarkReplay reads and replays a month's jobs of four profiles. Each 100,000 keep about seven
// workers busy, and the host grows with them. The smaller budget leaves a day's backlog.
func BenchmarkReplay(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("jobs=", scale*100_000), func(b *testing.B) {
			dir := b.TempDir()
			require.NoError(b, historyfill.Fill(b.Context(), dir, scale*100_000))
			b.Run("room", func(b *testing.B) { measureReplay(b, dir, scale*24, scale*16) })
			b.Run("backlog", func(b *testing.B) { measureReplay(b, dir, scale*4, scale*16) })
		})
	}
}

func measureReplay(b *testing.B, dir string, budget, workers int) {
	config := pitcrew.Config{Budget: profile.Quantities{profile.Units: float64(budget)}}
	for _, name := range []string{historyfill.Profile, "linux-large", "android", "macos"} {
		config.Pools = append(config.Pools, only(profile.Fixed(profile.Spec{Name: name}, profile.Capacity{Max: workers, Hot: 1, Stopped: 1})).Pools...)
	}
	b.ReportAllocs()
	peak := watchHeap()
	for b.Loop() {
		report, err := replayed(b, dir, config, time.Time{})
		require.NoError(b, err)
		b.ReportMetric(float64(report.Profiles[0].Replayed.NeverStarted), "never-started")
	}
	b.ReportMetric(float64(peak())/(1<<20), "peak-heap-MiB")
}

// watchHeap samples the size of the heap until its result is called, which returns the largest.
func watchHeap() (peak func() uint64) {
	runtime.GC()
	result := make(chan uint64)
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		var most uint64
		for ticks := time.Tick(10 * time.Millisecond); ; {
			select {
			case result <- most:
				return
			case <-ticks:
				metrics.Read(heap)
				most = max(most, heap[0].Value.Uint64())
			}
		}
	}()
	return func() uint64 { return <-result }
}
