// Package measure holds the measurements that several benchmarks take.
package measure

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"
)

// Median returns the middle value, or the mean of the two in the middle. It needs at least one.
func Median[T ~int64 | ~float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// CPUTime returns how much the process has used so far. Other load on the machine hardly changes it.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// WatchHeap samples the size of the heap until its result is called, which returns the largest.
func WatchHeap() (peakMiB func() float64) {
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
	return func() float64 { return float64(<-result) / (1 << 20) }
}
