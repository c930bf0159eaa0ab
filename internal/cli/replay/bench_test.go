package replay_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/internal/testing/measure"
	"github.com/pitcrew/pitcrew/profile"
)

var (
	benchJobs = flag.Int("jobs", 100_000, "how many jobs BenchmarkReplay replays, before it replays ten times as many")
	histories = flag.String("histories", "", "a folder in which BenchmarkReplay keeps its histories for the next run")
)

// BenchmarkReplay reads and replays a month's jobs of four profiles. Each 100,000 keep about seven
// workers busy, and the host grows with them. The smaller budget leaves a day's backlog.
// With -count, each history is still written only once.
func BenchmarkReplay(b *testing.B) {
	for _, jobs := range []int{*benchJobs, 10 * *benchJobs} {
		scaled := func(per100k int) int { return max(1, per100k*jobs/100_000) }
		b.Run(fmt.Sprint("jobs=", jobs), func(b *testing.B) {
			dir := historyOf(b, jobs)
			b.Run("room", func(b *testing.B) { measureReplay(b, dir, scaled(24), scaled(16)) })
			b.Run("backlog", func(b *testing.B) { measureReplay(b, dir, scaled(4), scaled(16)) })
		})
	}
}

// historyOf returns the directory of a history of so many jobs, which it writes unless an earlier run has.
func historyOf(b *testing.B, jobs int) string {
	dir := filepath.Join(cmp.Or(*histories, b.TempDir()), strconv.Itoa(jobs))
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	unfinished := dir + ".unfinished"
	require.NoError(b, os.RemoveAll(unfinished))
	require.NoError(b, historyfill.Fill(b.Context(), unfinished, jobs))
	require.NoError(b, os.Rename(unfinished, dir))
	return dir
}

func measureReplay(b *testing.B, dir string, budget, workers int) {
	config := pitcrew.Config{Budget: profile.Quantities{profile.Units: float64(budget)}}
	for _, name := range []string{historyfill.Profile, "linux-large", "android", "macos"} {
		config.Pools = append(config.Pools, only(profile.Fixed(profile.Spec{Name: name}, profile.Capacity{Max: workers, Hot: 1, Stopped: 1})).Pools...)
	}
	b.ReportAllocs()
	peakMiB := measure.WatchHeap()
	before := measure.CPUTime()
	for b.Loop() {
		report, err := replayed(b, dir, config, time.Time{})
		require.NoError(b, err)
		b.ReportMetric(float64(report.Profiles[0].Replayed.NeverStarted), "never-started")
	}
	b.ReportMetric((measure.CPUTime()-before).Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(peakMiB(), "peak-heap-MiB")
}
