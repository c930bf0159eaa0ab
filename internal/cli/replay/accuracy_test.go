package replay_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/internal/testing/race"
	"github.com/pitcrew/pitcrew/profile"
)

const pushes = 20

var (
	seeds = flag.Int("seeds", 0, "compare replays with real runs of this many workloads, from seed 0")

	usual = setting{budget: 8, lint: profile.Capacity{Max: 4}, build: profile.Capacity{Max: 4}}
)

// workloads returns how many seeds a test runs, if it takes its cases in turn. Without -seeds,
// each case gets several, but only one under the race detector, where a real run is slow.
func workloads(cases int) int {
	if race.Enabled {
		return cmp.Or(*seeds, cases)
	}
	return cmp.Or(*seeds, 3*cases)
}

// A tally counts the replayed waits that are within a tenth, or a second, of the real ones.
type tally struct{ hits, all int }

func (c *tally) add(t *testing.T, name string, want, got time.Duration) {
	t.Helper()
	c.all++
	if (got - want).Abs() <= max(time.Second, want/10) {
		c.hits++
		return
	}
	t.Logf("miss: %s is %.1fs, and was replayed as %.1fs", name, want.Seconds(), got.Seconds())
}

func (c *tally) assertRate(t *testing.T, name string) {
	t.Helper()
	const least = 0.9
	t.Logf("%s: %d of %d are close", name, c.hits, c.all)
	assert.GreaterOrEqual(t, float64(c.hits), least*float64(c.all), "%s: too few of %d are close", name, c.all)
}

// accuracy compares replays with real runs, over many workloads.
//
// Some comparisons miss. A moment's difference can give a freed lease to the other profile, and a percentile can
// lie in the gap between jobs that start at once and jobs that wait for another to end. Real runs also disagree in this way.
type accuracy struct{ percentiles, means tally }

// add compares a profile's replayed waits with the real ones, which are sorted.
func (a *accuracy) add(t *testing.T, p replay.Profile, waits []time.Duration) {
	t.Helper()
	require.Len(t, waits, p.Jobs)
	require.Zero(t, p.Replayed.NeverStarted)
	percentile := func(n int) time.Duration { return waits[(len(waits)*n+99)/100-1] }
	a.percentiles.add(t, p.Name+" p50", percentile(50), *p.Replayed.P50)
	a.percentiles.add(t, p.Name+" p95", percentile(95), *p.Replayed.P95)

	var total time.Duration
	for _, wait := range waits {
		total += wait
	}
	replayedTotal := time.Duration(math.Round(*p.Replayed.TotalHours * float64(time.Hour)))
	jobs := time.Duration(p.Jobs)
	mean := total / jobs
	replayedMean := replayedTotal / jobs
	a.means.add(t, p.Name+" mean", mean, replayedMean)
	// A rate alone would not notice if one kind of change were always replayed wrongly.
	assert.InDelta(t, mean.Seconds(), replayedMean.Seconds(), max(2, mean.Seconds()/4), "%s mean", p.Name)
}

func (a *accuracy) assertRates(t *testing.T) {
	t.Helper()
	a.percentiles.assertRate(t, "percentiles")
	a.means.assertRate(t, "means")
}

// addSameConfig replays a run under its own setting, and compares that with what happened.
func (a *accuracy) addSameConfig(t *testing.T, recorded run, s setting, queueTimes bool) {
	t.Helper()
	report, err := replayed(t, recorded.dir, s.offline(), time.Time{})
	require.NoError(t, err)
	require.Len(t, report.Profiles, 2)
	assert.Equal(t, queueTimes, report.Profiles[0].LowerBounds+report.Profiles[1].LowerBounds == 0)
	for _, p := range report.Profiles {
		waits := recorded.waits[p.Name]
		a.add(t, p, waits)
		assert.Equal(t, queueTimes, p.QueueTimeKnown == p.Jobs)
		assert.InDelta(t, waits[len(waits)-1].Seconds(), p.Recorded.Worst.Seconds(), 0.2)
		assert.InDelta(t, *p.Recorded.Warm, *p.Replayed.Warm, 0.1)
		assert.InEpsilon(t, p.Recorded.IdleHours, p.Replayed.IdleHours, 0.1)
	}
}

func TestReplayUnderTheSameConfigGivesTheRecordedWaits(t *testing.T) {
	warm := setting{budget: 8, reservedLint: 1, lint: profile.Capacity{Max: 4, Hot: 1}, build: profile.Capacity{Max: 4, Stopped: 2}}
	// The next test covers a cold history with queue times.
	cases := []struct {
		name       string
		setting    setting
		queueTimes bool
	}{{"warm", warm, false}, {"cold", usual, false}, {"warm with queue times", warm, true}}

	var results accuracy
	for seed := range workloads(len(cases)) {
		c := cases[seed%len(cases)]
		t.Run(fmt.Sprintf("%s seed=%d", c.name, seed), func(t *testing.T) {
			results.addSameConfig(t, record(t, c.setting, uint64(seed), c.queueTimes), c.setting, c.queueTimes)
		})
	}
	results.assertRates(t)
}

func TestPredictionForAChangedConfigMatchesARealRun(t *testing.T) {
	cases := []struct {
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

	var unchanged, predictions accuracy
	for seed := range workloads(len(cases)) {
		c := cases[seed%len(cases)]
		t.Run(fmt.Sprintf("%s seed=%d", c.name, seed), func(t *testing.T) {
			recorded := record(t, usual, uint64(seed), true)
			unchanged.addSameConfig(t, recorded, usual, true)

			changed := usual
			c.change(&changed)
			report, err := replayed(t, recorded.dir, changed.offline(), time.Time{})
			require.NoError(t, err)
			require.Len(t, report.Profiles, 2)
			var waits map[string][]time.Duration
			synctest.Test(t, func(t *testing.T) { waits = serve(t, changed, uint64(seed), true) })
			for _, p := range report.Profiles {
				predictions.add(t, p, waits[p.Name])
			}
		})
	}
	t.Run("unchanged", unchanged.assertRates)
	t.Run("changed", predictions.assertRates)
}
