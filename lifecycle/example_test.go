package lifecycle_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// An observer follows a job, here on a simulated GitHub and workers in memory.
func Example() {
	gh := githubtest.New(githubtest.Options{})
	scope, err := github.NewScope(github.Options{URL: "https://github.example/acme/app", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
	if err != nil {
		log.Panic(err)
	}
	workers := backendtest.NewMemory(backendtest.MemoryOptions{
		Runner: func(ctx context.Context, jitConfig string, out io.Writer) int {
			return githubtest.RunRunner(ctx, gh.Client(), jitConfig, out)
		},
	})
	defer workers.Close()
	stateDir, err := os.MkdirTemp("", "pitcrew-example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(stateDir)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	observer := lifecycle.ObserverFunc(func(e lifecycle.Event) {
		if e.Kind == lifecycle.JobCompleted && ctx.Err() == nil { // GitHub may repeat itself
			fmt.Printf("%q of %s %s on %s\n", e.Job.Name, e.Job.Repository, e.Job.Result, e.Profile)
			stop()
		}
	})
	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 4})
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:     []pitcrew.Pool{{Profile: linux, Backend: workers, Scope: scope}},
		StateDir:  stateDir,
		Observers: []lifecycle.Observer{observer},
	})
	if err != nil {
		log.Panic(err)
	}

	gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Duration: time.Millisecond})
	if err := manager.Run(ctx); err != nil {
		log.Panic(err)
	}
	// Output: "build" of acme/app succeeded on linux
}
