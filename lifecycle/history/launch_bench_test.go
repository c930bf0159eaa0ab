package history_test

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// BenchmarkLaunch times cold starts, beside a worker that prints as fast as it can or not at all.
func BenchmarkLaunch(b *testing.B) {
	b.Run("quiet", func(b *testing.B) { benchmarkLaunch(b, nil) })
	b.Run("flood", func(b *testing.B) {
		benchmarkLaunch(b, bytes.Repeat(append(bytes.Repeat([]byte("x"), 127), '\n'), 512))
	})
}

func benchmarkLaunch(b *testing.B, noise []byte) {
	server := githubtest.New(githubtest.Options{Latency: 20 * time.Millisecond})
	var printed atomic.Int64
	loud := backendtest.NewMemory(backendtest.MemoryOptions{MaxLines: 10_000, Runner: func(ctx context.Context, jit string, out io.Writer) int {
		for len(noise) > 0 && ctx.Err() == nil {
			n, _ := out.Write(noise)
			printed.Add(int64(n))
		}
		return githubtest.RunRunner(ctx, server.Client(), jit, out)
	}})
	defer loud.Close()
	timed := backendtest.NewMemory(backendtest.MemoryOptions{Runner: func(ctx context.Context, jit string, out io.Writer) int {
		return githubtest.RunRunner(ctx, server.Client(), jit, out)
	}})
	defer timed.Close()

	store, err := history.Open(b.TempDir(), history.Options{})
	require.NoError(b, err)
	defer store.Close()
	scope, err := github.NewScope(github.Options{URL: "https://github.example/acme/app", Token: profile.NewSecret(server.Token()), HTTPClient: server.Client()})
	require.NoError(b, err)
	manager, err := pitcrew.New(pitcrew.Config{
		StateDir: b.TempDir(), Shutdown: pitcrew.Detach, Recorder: store, Observers: []lifecycle.Observer{store},
		Pools: []pitcrew.Pool{
			{Profile: profile.Fixed(profile.Spec{Name: "loud"}, profile.Capacity{Max: 1, Hot: 1}), Backend: loud, Scope: scope},
			{Profile: profile.Fixed(profile.Spec{Name: "timed"}, profile.Capacity{Max: 4}), Backend: timed, Scope: scope},
		},
	})
	require.NoError(b, err)
	ctx, stop := context.WithCancel(b.Context())
	done := make(chan error)
	go func() { done <- manager.Run(ctx) }()

	var waits []time.Duration
	for b.Loop() {
		job := server.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"timed"}, Duration: 100 * time.Millisecond})
		<-job.Done()
		waits = append(waits, job.State().StartedAt.Sub(job.State().QueuedAt))
		time.Sleep(100 * time.Millisecond) // for the next poll to be open
	}
	stop()
	require.NoError(b, <-done)
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-wait-ms")
	b.ReportMetric(float64(printed.Load()>>20), "MiB-printed")
}
