package scenario

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// BenchmarkPools starts a manager with 1,000 and with 10,000 pools, leaves it at rest, and then gives it a job each second.
// The figures include the simulated GitHub and backends, and garbage collection at the default GOGC.
func BenchmarkPools(b *testing.B) {
	for _, size := range []struct{ profiles, scopes int }{{10, 100}, {10, 1000}, {100, 10}, {1000, 10}} {
		b.Run(fmt.Sprintf("profiles=%d,scopes=%d", size.profiles, size.scopes), func(b *testing.B) {
			for b.Loop() {
				simulateFor(b, func(_ *testing.T, w *world) { measurePools(b, w, size.profiles, size.scopes) })
			}
		})
	}
}

func measurePools(b *testing.B, w *world, profiles, scopes int) {
	const (
		startup = 10 * time.Second
		// rest has six empty polls and an audit of each pool, and five listings of each backend.
		rest = 5 * time.Minute
		// The jobs end before the next of those.
		count = 35
	)
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	config := w.gridOfPools(profiles, scopes)
	debug.FreeOSMemory() // else a small fleet starts faster after a large one
	empty := liveMemory()
	start := spentOn(func() {
		m := w.launch(config)
		pass(startup)
		for _, pool := range m.MustStatus().Pools {
			require.Equal(w.T, lifecycle.Ready, pool.Condition, pool.Detail)
		}
	})
	live := liveMemory()
	idle := spentOn(func() { pass(rest) })
	collection := spentOn(runtime.GC)
	busy := spentOn(func() {
		var all jobs
		for i := range count {
			all = append(all, w.queueAt(fmt.Sprint("acme/app", i%scopes), fmt.Sprint("p", i%profiles), 1, time.Second)...)
			pass(time.Second)
		}
		all.succeed(w.T, moment)
	})
	// A collection runs each time that as much has been allocated as is live. The jobs
	// make too little garbage for one, so they are charged for their part of the next.
	require.Less(w.T, busy.bytes, live)
	busy.cpu += time.Duration(float64(collection.cpu) * float64(busy.bytes) / float64(live))

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(start.cpu.Seconds()*1e3, "start-cpu-ms")
	b.ReportMetric(busy.cpu.Seconds()*1e3/count, "job-cpu-ms")
	b.ReportMetric(idle.cpu.Seconds()*1e3/rest.Seconds(), "rest-cpu-ms/s")
	b.ReportMetric(float64(live-empty)/(1<<20), "held-MiB")
}

// gridOfPools returns a silent config that serves each profile at each scope. Each profile
// has a backend to itself, as it does in a file that gives each its own options.
func (w *world) gridOfPools(profiles, scopes int) pitcrew.Config {
	var all []github.Scope
	for i := range scopes {
		all = append(all, w.ScopeOf(fmt.Sprint("acme/app", i), w.GitHub.Token()))
	}
	config := pitcrew.Config{StateDir: w.StateDir, Budget: profile.Quantities{profile.Units: 100}}
	for i := range profiles {
		pool := pitcrew.Pool{Profile: upTo(fmt.Sprint("p", i), 4), Backend: w.newHost()}
		for _, scope := range all {
			pool.Scope = scope
			config.Pools = append(config.Pools, pool)
		}
	}
	return config
}

func spentOn(work func()) spending {
	before := spent()
	work()
	after := spent()
	return spending{after.cpu - before.cpu, after.objects - before.objects, after.bytes - before.bytes}
}
