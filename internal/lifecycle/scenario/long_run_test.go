package scenario

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/race"
	"github.com/pitcrew/pitcrew/profile"
)

func TestTenThousandJobsLeaveNoGoroutineOrMemoryBehind(t *testing.T) {
	race.Skip(t)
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
		// Fill what has a fixed size first, such as the record of the last 1,500 registrations.
		goroutinesBefore, heapBefore := run(2_000)
		goroutines, heap := run(10_000)
		t.Logf("goroutines %d to %d, heap %d KiB to %d KiB", goroutinesBefore, goroutines, heapBefore>>10, heap>>10)
		assert.Equal(t, goroutinesBefore, goroutines)
		assert.Less(t, heap, heapBefore+20*10_000, "under 20 bytes a job")
	})
}

func TestFortnightAcrossAClockChangeHasTheRightTiersAtEveryBoundary(t *testing.T) {
	race.Skip(t)
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	weekdays := []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}
	scheduled := profile.Scheduled(profile.Spec{Name: "linux", IdleTimeout: time.Second, MaxIdleAge: 1000 * time.Hour}, profile.Capacity{Max: 9}, profile.Schedule{
		Location: paris, Windows: []profile.Window{
			{Name: "rest", Stopped: new(1)},
			{Name: "office", Days: weekdays, From: 8 * time.Hour, To: 19 * time.Hour, Hot: new(2), Stopped: new(3)},
			{Name: "batch", Days: []time.Weekday{time.Saturday}, From: 22 * time.Hour, To: 4 * time.Hour, Hot: new(1)},
		},
	})
	rest, office, batch := [2]int{0, 1}, [2]int{2, 3}, [2]int{1, 0}

	// The virtual clock starts in 2000, when the clocks changed on 26 March and 29 October.
	for _, monday := range []time.Time{time.Date(2000, time.March, 20, 0, 0, 0, 0, paris), time.Date(2000, time.October, 23, 0, 0, 0, 0, paris)} {
		t.Run(monday.Month().String(), func(t *testing.T) {
			simulateWith(t, githubtest.Options{PollHold: 80 * time.Second}, func(t *testing.T, w *world) {
				pass(time.Until(monday))
				config := w.config(scheduled)
				config.Logger = nil
				m := w.start(config)
				boundary := func(day, hour int, before, after [2]int) {
					at := time.Date(2000, monday.Month(), monday.Day()+day, hour, 0, 0, 0, paris)
					pass(time.Until(at) - time.Millisecond)
					require.Equal(t, before, tiers(m.pool("linux")), "just before %v", at)
					pass(moment)
					require.Equal(t, after, tiers(m.pool("linux")), "just after %v", at)
				}
				for day := range 14 {
					switch weekday := time.Weekday((day + 1) % 7); {
					case slices.Contains(weekdays, weekday):
						boundary(day, 8, rest, office)
						boundary(day, 19, office, rest)
					case weekday == time.Saturday:
						boundary(day, 22, rest, batch)
						boundary(day+1, 4, batch, rest)
					}
				}
			})
		})
	}
}
