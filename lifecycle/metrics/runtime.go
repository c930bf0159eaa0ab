package metrics

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// addPlain adds a sample of a family that has no labels.
func (s *samples) addPlain(name, help string, n float64) { s.add(&family{name: name, help: help}, n) }

// readRuntime returns the series that dashboards expect of a Go program.
func readRuntime() (s samples) {
	settings := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(settings)
	threads, _ := runtime.ThreadCreateProfile(nil)
	s.add(&family{"go_info", "Always 1.", []string{"version"}}, 1, runtime.Version())
	s.addPlain("go_goroutines", "Live goroutines.", float64(runtime.NumGoroutine()))
	s.addPlain("go_threads", "Threads that the runtime has made.", float64(threads))
	s.addPlain("go_sched_gomaxprocs_threads", "The GOMAXPROCS in force.", float64(runtime.GOMAXPROCS(0)))
	s.addPlain("go_gc_gogc_percent", "The GOGC in force.", float64(settings[0].Value.Uint64()))
	s.addPlain("go_gc_gomemlimit_bytes", "The GOMEMLIMIT in force.", float64(settings[1].Value.Uint64()))
	s.addMemory()

	collections := debug.GCStats{PauseQuantiles: make([]time.Duration, 5)}
	debug.ReadGCStats(&collections)
	return append(s, sample{family: &family{name: "go_gc_duration_seconds", help: "Pauses for garbage collection."}, value: pauses(collections)})
}

func (s *samples) addMemory() {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	s.addPlain("go_memstats_last_gc_time_seconds", "When the last collection ended.", time.Duration(m.LastGC).Seconds())
	for _, stat := range []struct {
		name, help string
		n          uint64
	}{
		{"alloc_bytes", "Heap objects that are not yet freed.", m.Alloc},
		{"alloc_bytes_total", "Heap objects ever allocated.", m.TotalAlloc},
		{"buck_hash_sys_bytes", "The profiler's tables.", m.BuckHashSys},
		{"frees_total", "Heap objects ever freed.", m.Frees},
		{"gc_sys_bytes", "The garbage collector's own data.", m.GCSys},
		{"heap_alloc_bytes", "Heap objects that are not yet freed.", m.HeapAlloc},
		{"heap_idle_bytes", "Heap spans with no object.", m.HeapIdle},
		{"heap_inuse_bytes", "Heap spans with an object.", m.HeapInuse},
		{"heap_objects", "Objects on the heap.", m.HeapObjects},
		{"heap_released_bytes", "Heap that was given back to the system.", m.HeapReleased},
		{"heap_sys_bytes", "Address space taken for the heap.", m.HeapSys},
		{"mallocs_total", "Heap objects ever allocated.", m.Mallocs},
		{"mcache_inuse_bytes", "The allocator's caches in use.", m.MCacheInuse},
		{"mcache_sys_bytes", "Memory taken for the allocator's caches.", m.MCacheSys},
		{"mspan_inuse_bytes", "Span records in use.", m.MSpanInuse},
		{"mspan_sys_bytes", "Memory taken for span records.", m.MSpanSys},
		{"next_gc_bytes", "The heap size that the next collection aims for.", m.NextGC},
		{"other_sys_bytes", "The rest of the runtime's own memory.", m.OtherSys},
		{"stack_inuse_bytes", "Stacks in use.", m.StackInuse},
		{"stack_sys_bytes", "Memory taken for stacks.", m.StackSys},
		{"sys_bytes", "Address space that the runtime has taken in all.", m.Sys},
	} {
		s.addPlain("go_memstats_"+stat.name, stat.help, float64(stat.n))
	}
}

// pauses is a summary of the garbage collector's.
type pauses debug.GCStats

func (pauses) kind(string) string { return "summary" }

func (p pauses) lines() (all []line) {
	for i, pause := range p.PauseQuantiles {
		all = append(all, line{label: "quantile", bound: formatFloat(float64(i) / float64(len(p.PauseQuantiles)-1)), number: pause.Seconds()})
	}
	return append(all, line{suffix: "_sum", number: p.PauseTotal.Seconds()}, line{suffix: "_count", number: float64(p.NumGC)})
}
