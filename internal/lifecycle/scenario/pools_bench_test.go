package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// BenchmarkPools starts a manager with 1,000 and with 10,000 pools, and gives it a job each second.
// The figures include the simulated GitHub and backends. Those of a job leave out what the idle pools cost meanwhile.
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
		count = 45
		// period is as long as an empty poll, so that each pool has one in it.
		period = 50 * time.Second
	)
	config := w.gridOfPools(profiles, scopes)
	empty := liveMemory()
	start := spentOn(b, func() {
		m := w.launch(config)
		pass(10 * time.Second)
		for _, pool := range m.MustStatus().Pools {
			require.Equal(w.T, lifecycle.Ready, pool.Condition, pool.Detail)
		}
	})
	held := liveMemory() - empty
	idle := spentOn(b, func() { pass(period) })
	busy := spentOn(b, func() {
		var all jobs
		for i := range count {
			all = append(all, w.queueAt(fmt.Sprint("acme/app", i%scopes), fmt.Sprint("p", i%profiles), 1, time.Second)...)
			pass(time.Second)
		}
		pass(period - count*time.Second)
		all.succeed(w.T, moment)
	})
	b.ReportMetric(start.cpu.Seconds()*1e3, "start-cpu-ms")
	b.ReportMetric(float64(start.bytes)/(1<<20), "start-allocated-MiB")
	b.ReportMetric(float64(held)/(1<<20), "live-MiB")
	b.ReportMetric(idle.cpu.Seconds()*1e3/period.Seconds(), "idle-cpu-ms/s")
	b.ReportMetric((busy.cpu-idle.cpu).Seconds()*1e3/count, "cpu-ms/job")
	b.ReportMetric((float64(busy.bytes)-float64(idle.bytes))/(1<<20)/count, "allocated-MiB/job")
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

func spentOn(b *testing.B, work func()) spending {
	before := spent(b)
	work()
	after := spent(b)
	return spending{after.cpu - before.cpu, after.objects - before.objects, after.bytes - before.bytes}
}
