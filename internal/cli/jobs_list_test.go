package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/internal/testing/measure"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestAListOfSeveralPagesHasEachJobOnceInOrder(t *testing.T) {
	dir := t.TempDir()
	store, err := history.Open(dir, history.Options{})
	require.NoError(t, err)
	start := time.Now().Add(-time.Hour)
	var ids []string
	for i := range jobsPerPage + 2 {
		ids = append(ids, fmt.Sprint("job-", i))
		store.Observe(lifecycle.Event{Kind: lifecycle.JobAssigned, Time: start.Add(time.Duration(i) * time.Second), Profile: "small", Job: github.Job{ID: ids[i]}})
	}
	require.NoError(t, store.Close())
	slices.Reverse(ids)

	var jobs []history.Job
	require.NoError(t, json.Unmarshal([]byte(runOffline(t, 0, "jobs", "--state-dir", dir, "-n", "5000", "--json")), &jobs))
	require.Len(t, jobs, len(ids))
	for i, j := range jobs {
		require.Equal(t, ids[i], j.ID)
	}

	const shown = jobsPerPage + 1
	lines := slices.Collect(strings.Lines(runOffline(t, 0, "jobs", "--state-dir", dir, "-n", fmt.Sprint(shown))))
	require.Len(t, lines, shown+2, "a heading, the jobs and a note")
	for i, line := range lines[1 : shown+1] {
		require.Equal(t, ids[i], strings.Fields(line)[0])
	}
	assert.Contains(t, lines[shown+1], "--limit")
}

// BenchmarkJobs times the whole command, and finds the most memory that it holds while it prints.
func BenchmarkJobs(b *testing.B) {
	dir := b.TempDir()
	require.NoError(b, historyfill.Fill(b.Context(), dir, maxJobs))
	for _, format := range []string{"--json", "--json=false"} {
		for _, jobs := range []int{maxJobs / 10, maxJobs} {
			b.Run(fmt.Sprint(format, ",jobs=", jobs), func(b *testing.B) {
				b.ReportAllocs()
				peakMiB := measure.WatchHeap()
				args := []string{"jobs", "--state-dir", dir, "-n", fmt.Sprint(jobs), format}
				for b.Loop() {
					require.Zero(b, Main(args, Process{Stdout: io.Discard, Stderr: io.Discard, Getenv: func(string) string { return "" }}))
				}
				b.ReportMetric(peakMiB(), "peak-heap-MiB")
			})
		}
	}
}
