package main

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

func Example() {
	main()
	// Output: release day: linux keeps 3 hot workers, of at most 12
}

func TestRunnersWaitOnlyOnTheDayOfARelease(t *testing.T) {
	assert.Equal(t, []int{0, 3}, runnersAroundMidnight(t, 1), "the day begins")
	assert.Equal(t, []int{3, 0}, runnersAroundMidnight(t, 0), "the day ends")
}

// runnersAroundMidnight counts the runners ten minutes before and after the end of a day.
// The release is some days after that one, and is added while the manager runs.
func runnersAroundMidnight(t *testing.T, daysToRelease int) (runners []int) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(23*time.Hour + 40*time.Minute) // the bubble's clock starts at midnight
		gh := githubtest.New(githubtest.Options{})
		scope, err := github.NewScope(github.Options{URL: "https://github.example/acme/app", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
		require.NoError(t, err)
		workers := backendtest.NewMemory(backendtest.MemoryOptions{
			Runner: func(ctx context.Context, jitConfig string, out io.Writer) int {
				return githubtest.RunRunner(ctx, gh.Client(), jitConfig, out)
			},
		})
		defer workers.Close()
		calendar := newReleases(profile.Spec{Name: "linux"})
		manager, err := pitcrew.New(pitcrew.Config{Pools: []pitcrew.Pool{{Profile: calendar, Backend: workers, Scope: scope}}, StateDir: t.TempDir()})
		require.NoError(t, err)

		ctx, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			synctest.Wait()
			calendar.add(time.Now().UTC().AddDate(0, 0, daysToRelease))
			for _, pause := range []time.Duration{10 * time.Minute, 20 * time.Minute} {
				time.Sleep(pause)
				runners = append(runners, len(gh.Runners()))
			}
		}()
		require.NoError(t, manager.Run(ctx))
	})
	return runners
}
