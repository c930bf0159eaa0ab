package scenario

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/measure"
	"github.com/pitcrew/pitcrew/profile"
)

// GitHub lets a scope register this many runners in this time.
const (
	registrationLimit  = 1500
	registrationWindow = 5 * time.Minute
)

func TestABurstIsRegisteredAtGitHubsRateAndLosesNoJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		const profiles, workers = 10, registrationLimit + 100
		peak := w.countRegistrations()
		m, labels := w.serveFleet(profiles, workers)
		var burst jobs
		for _, label := range labels {
			burst = append(burst, w.queue(label, workers/profiles, time.Second)...)
		}
		burst.succeed(t, registrationWindow+time.Minute)
		assert.Equal(t, registrationLimit, peak())
		for _, pool := range m.MustStatus().Pools {
			assert.Nil(t, pool.LastFailure)
		}
	})
}

// BenchmarkScale fills 100 profiles at one scope with busy workers, and lets
// their jobs end. The figures include the simulated GitHub, workers and runners.
// They also include writes to the state directory and empty polls, which weigh more on each job of the smaller fleet.
func BenchmarkScale(b *testing.B) {
	const (
		profiles = 100
		// Jobs come faster than GitHub lets their runners register,
		spacing = 180 * time.Millisecond
		// and are long enough for 10,000 to run at once all the same.
		length = 40 * time.Minute
	)
	for _, workers := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			var held uint64
			var registrations int
			b.ReportAllocs()
			before := spent()
			for b.Loop() {
				simulateFor(b, func(t *testing.T, w *world) {
					peak := w.countRegistrations()
					_, labels := w.serveFleet(profiles, workers)
					idle, end := liveMemory(), time.Now().Add(length)
					var all jobs
					for i := range workers {
						all = append(all, w.queue(labels[i%profiles], 1, length)...)
						time.Sleep(spacing)
					}
					pass(time.Until(end))
					require.Len(t, all.in(githubtest.Running), workers)
					held = liveMemory() - idle
					all.succeed(t, length)
					registrations = peak()
					require.LessOrEqual(t, registrations, registrationLimit)
				})
			}
			after, total := spent(), float64(b.N*workers)
			b.ReportMetric(b.Elapsed().Seconds()*1e6/total, "wall-µs/job")
			b.ReportMetric((after.cpu-before.cpu).Seconds()*1e6/total, "cpu-µs/job")
			b.ReportMetric(float64(after.objects-before.objects)/total, "allocs/job")
			b.ReportMetric(float64(after.bytes-before.bytes)/1024/total, "allocated-KiB/job")
			b.ReportMetric(float64(held)/1024/float64(workers), "live-KiB/job")
			b.ReportMetric(float64(registrations), "registrations/5min")
		})
	}
}

// simulateFor gives a benchmark a world. A virtual clock needs a *testing.T,
// and RunTests is the one source of those. It would repeat the test for -count.
func simulateFor(b *testing.B, run func(*testing.T, *world)) {
	var once sync.Once
	test := testing.InternalTest{Name: b.Name(), F: func(t *testing.T) { once.Do(func() { simulate(t, run) }) }}
	if !testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{test}) {
		b.FailNow()
	}
}

// serveFleet runs a silent manager whose profiles have equal parts of a budget, and returns it with their labels.
func (w *world) serveFleet(profiles, workers int) (m *running, labels []string) {
	var fleet []profile.Profile
	for i := range profiles {
		labels = append(labels, fmt.Sprint("p", i))
		fleet = append(fleet, upTo(labels[i], workers/profiles))
	}
	config := w.budgeted(float64(workers), fleet...)
	config.Logger, config.Observers = nil, nil
	return w.start(config), labels
}

// countRegistrations returns a function that tells the most that GitHub has been asked for in any one window.
func (w *world) countRegistrations() (peak func() int) {
	var mu sync.Mutex
	var recent []time.Time
	var most int
	w.GitHub.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Op == githubtest.OpRegisterRunner {
			mu.Lock()
			defer mu.Unlock()
			lapsed, _ := slices.BinarySearchFunc(recent, time.Now().Add(-registrationWindow), time.Time.Compare)
			recent = append(recent[lapsed:], time.Now())
			most = max(most, len(recent))
		}
		return githubtest.Fault{}
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return most
	}
}

// spending is what this process has used since it began.
type spending struct {
	cpu            time.Duration
	objects, bytes uint64
}

func spent() spending {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return spending{measure.CPUTime(), memory.Mallocs, memory.TotalAlloc}
}

// liveMemory is the size of the reachable heap and of all stacks.
func liveMemory() uint64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc + memory.StackInuse
}
