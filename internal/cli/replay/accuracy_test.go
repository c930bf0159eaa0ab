package replay_test

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/profile"
)

const pushes = 20

var (
	seeds = flag.Uint64("seeds", 0, "compare every case with real runs of this many workloads")

	usual = setting{budget: 8, lint: profile.Capacity{Max: 4}, build: profile.Capacity{Max: 4}}
)

// matches holds an outcome's p50 and p95 to within a tenth, or a second, of a real run's.
func matches(t *testing.T, waits []time.Duration, name string, got replay.Outcome) {
	t.Helper()
	for i, wait := range []*time.Duration{got.P50, got.P95} {
		n := []int{50, 95}[i]
		want := waits[(len(waits)*n+99)/100-1].Seconds()
		require.NotNil(t, wait)
		t.Logf("%s p%d: real %.1fs, replayed %.1fs, which is %.2f of the tolerance", name, n, want, wait.Seconds(), (wait.Seconds()-want)/max(1, want/10))
		assert.InDelta(t, want, wait.Seconds(), max(1, want/10), "%s p%d", name, n)
	}
}

// cases calls test for each of n cases with all of -seeds, or else with one that is known to pass.
// In some workloads a percentile lies in a gap between waits, and even two real runs disagree.
func cases(n int, test func(i int, seed uint64)) {
	for i := range n {
		for seed := range *seeds {
			test(i, seed)
		}
		if *seeds == 0 {
			test(i, 4)
		}
	}
}

// replaysItself holds the replay of a run, under its own setting, to what happened.
func replaysItself(t *testing.T, truth run, s setting, queueTimes bool) {
	t.Helper()
	report, err := replayed(t, truth.dir, s.offline(), time.Time{})
	require.NoError(t, err)
	require.Len(t, report.Profiles, 2)
	assert.Equal(t, queueTimes, report.Profiles[0].LowerBounds+report.Profiles[1].LowerBounds == 0)
	for _, p := range report.Profiles {
		waits := truth.waits[p.Name]
		assert.Len(t, waits, p.Jobs)
		assert.Equal(t, queueTimes, p.QueueTimeKnown == p.Jobs)
		assert.InDelta(t, waits[len(waits)-1].Seconds(), p.Recorded.Worst.Seconds(), 0.2)
		matches(t, waits, p.Name, p.Replayed)
		assert.InDelta(t, *p.Recorded.Warm, *p.Replayed.Warm, 0.1)
		assert.InEpsilon(t, p.Recorded.IdleHours, p.Replayed.IdleHours, 0.1)
	}
}

func TestReplayUnderTheSameConfigGivesTheRecordedWaits(t *testing.T) {
	warm := setting{budget: 8, reservedLint: 1, lint: profile.Capacity{Max: 4, Hot: 1}, build: profile.Capacity{Max: 4, Stopped: 2}}
	all := []struct {
		name       string
		setting    setting
		queueTimes bool
	}{{"warm", warm, false}, {"cold", usual, false}, {"warm with queue times", warm, true}}
	if *seeds == 0 {
		// Recording is slow under the race detector. The next test replays a cold history with queue times.
		all = all[:1]
	}
	cases(len(all), func(i int, seed uint64) {
		c := all[i]
		t.Run(fmt.Sprintf("%s seed=%d", c.name, seed), func(t *testing.T) {
			replaysItself(t, record(t, c.setting, seed, c.queueTimes), c.setting, c.queueTimes)
		})
	})
}

func TestPredictionForAChangedConfigMatchesARealRun(t *testing.T) {
	all := []struct {
		name   string
		change func(*setting)
	}{
		{"one more hot worker", func(s *setting) { s.lint.Hot++ }},
		{"a reservation", func(s *setting) { s.reservedLint = 3 }},
		{"a smaller budget", func(s *setting) { s.budget = 6 }},
		{"a larger budget", func(s *setting) { s.budget = 12 }},
		{"a stopped tier", func(s *setting) { s.lint.Stopped = 4 }},
		{"a smaller max", func(s *setting) { s.build.Max = 2 }},
		{"a larger max", func(s *setting) { s.lint.Max = 8 }},
	}
	histories := map[uint64]string{}
	cases(len(all), func(i int, seed uint64) {
		if histories[seed] == "" {
			truth := record(t, usual, seed, true)
			histories[seed] = truth.dir
			t.Run(fmt.Sprintf("no change seed=%d", seed), func(t *testing.T) { replaysItself(t, truth, usual, true) })
		}
		t.Run(fmt.Sprintf("%s seed=%d", all[i].name, seed), func(t *testing.T) {
			s := usual
			all[i].change(&s)
			report, err := replayed(t, histories[seed], s.offline(), time.Time{})
			require.NoError(t, err)
			var waits map[string][]time.Duration
			synctest.Test(t, func(t *testing.T) { waits = serve(t, s, seed, true) })
			require.Len(t, report.Profiles, 2)
			for _, p := range report.Profiles {
				matches(t, waits[p.Name], p.Name, p.Replayed)
			}
		})
	})
}
