package history_test

import (
	"iter"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/internal/testing/measure"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// BenchmarkMillionJobs times each query on 29 days of jobs, with the file in the system's cache.
// They have under 20,000 distinct combinations of profile, repository, result, tier and name.
func BenchmarkMillionJobs(b *testing.B) {
	ctx, dir, day := b.Context(), b.TempDir(), 24*time.Hour
	require.NoError(b, historyfill.Fill(ctx, dir, 1_000_000))
	r, err := history.OpenReader(dir)
	require.NoError(b, err)
	defer r.Close()
	b.Logf("%d MiB on disk", r.Size()>>20)

	// Each query returns how much it found, which must be at least want.
	run := func(name string, want int, query func() (int, error)) {
		b.Run(name, func(b *testing.B) {
			start := measure.CPUTime()
			for b.Loop() {
				found, err := query()
				require.NoError(b, err)
				require.GreaterOrEqual(b, found, want)
			}
			b.ReportMetric(1000*(measure.CPUTime()-start).Seconds()/float64(b.N), "cpu-ms/op")
		})
	}
	filter := func(name string, want int, f history.Filter) {
		run("jobs/"+name, want, func() (int, error) { page, err := r.Jobs(ctx, f); return len(page.Jobs), err })
	}
	deep, err := r.Jobs(ctx, history.Filter{Until: time.Now().Add(-25 * day)})
	require.NoError(b, err)
	filter("latest", 50, history.Filter{})
	filter("deep page", 50, history.Filter{Page: deep.Next})
	filter("since", 50, history.Filter{Since: time.Now().Add(-7 * day)})
	filter("profile", 50, history.Filter{Profile: "macos"})
	filter("repository", 50, history.Filter{Repository: historyfill.Repository})
	filter("result", 50, history.Filter{Result: "failed"})
	filter("tier", 50, history.Filter{Tier: lifecycle.TierHot})
	filter("name", 50, history.Filter{Name: "Deploy"})
	filter("all at once", 50, history.Filter{Profile: "macos", Result: "canceled", Tier: lifecycle.TierCold, Name: "t", Page: deep.Next})
	filter("no such name", 0, history.Filter{Name: "nowhere"})
	filter("workflow and branch", 50, history.Filter{Workflow: "ci", Branch: "main"})
	filter("branch and repository", 50, history.Filter{Branch: "main", Repository: historyfill.Repository})
	filter("no such workflow", 0, history.Filter{Workflow: "nowhere"})
	filter("no such branch", 0, history.Filter{Workflow: "ci", Branch: "nowhere"})
	filter("no such cause", 0, history.Filter{Cause: lifecycle.CauseOutOfDisk})
	run("run", 1, func() (int, error) {
		jobs, err := r.Search(ctx, history.Query{RunID: 9_000_000_077, CheckRunID: 1, PullRequest: 1})
		return len(jobs), err
	})
	run("steps", 0, func() (int, error) { list, err := r.Steps(ctx, historyfill.Worker); return len(list.Steps), err })
	filter("before the first", 0, history.Filter{Until: time.Now().Add(-60 * day)})
	run("find", 1, func() (int, error) { e, err := r.Find(ctx, "job-77-50"); return len(e.Worker.Name), err })
	for name, q := range map[string]history.OutputQuery{"page": {After: historyfill.Lines / 2}, "tail": {Tail: true}} {
		q.Worker = historyfill.Worker
		run("output/"+name, 1000, func() (int, error) { page, err := r.Output(ctx, q); return len(page.Lines), err })
	}
	run("samples", 720, func() (int, error) { s, err := r.Samples(ctx, historyfill.Worker); return len(s), err })
	run("host samples", 900, func() (int, error) { s, err := r.HostSamples(ctx, time.Time{}, time.Time{}); return len(s), err })
	for name, days := range map[string]int{"week": 7, "month": 30} {
		run("summary/"+name, 18_000*days, func() (int, error) {
			s, err := r.Summary(ctx, history.Period{Profile: historyfill.Profile, Since: time.Now().Add(-time.Duration(days) * day)})
			return s.Waits.Count, err
		})
	}
	run("feed", 1, func() (int, error) { page, err := r.Feed(ctx, 0, 0); return len(page.Chunks), err })
	run("backlog", historyfill.Lines, func() (int, error) { backlog, err := r.Backlog(ctx, 0); return int(backlog.Lines), err })
}

// BenchmarkGibibyteOfOutput reports the most live heap in each half of the output, and the most disk.
func BenchmarkGibibyteOfOutput(b *testing.B) {
	const width, lines, looks = 128, 1 << 23, 64
	b.SetBytes(width * lines)
	var heap [2]uint64
	var disk int64
	for b.Loop() {
		store, err := history.Open(b.TempDir(), history.Options{})
		require.NoError(b, err)
		flood := func(yield func(backend.Line) bool) {
			line := backend.Line{Text: strings.Repeat("x", width), Cursor: "c"}
			for n := 0; n < lines && yield(line); n++ {
				if n%(lines/looks) == 0 {
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					heap[2*n/lines], disk = max(heap[2*n/lines], stats.HeapAlloc), max(disk, store.Size())
				}
			}
		}
		require.NoError(b, store.Record(b.Context(), lifecycle.Recording{Worker: "loud", Lines: func(string) iter.Seq[backend.Line] { return flood }}))
		page, err := store.Output(b.Context(), history.OutputQuery{Worker: "loud", Tail: true, Limit: 1})
		require.NoError(b, err)
		require.EqualValues(b, lines, page.Next)
		require.NoError(b, store.Close())
	}
	b.ReportMetric(float64(heap[0])/(1<<20), "MiB-heap-first-half")
	b.ReportMetric(float64(heap[1])/(1<<20), "MiB-heap-second-half")
	b.ReportMetric(float64(disk)/(1<<20), "MiB-disk")
}
