package pitcrew_test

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
	"github.com/pitcrew/pitcrew/profile"
)

// A manager serves one job, and then drains. GitHub and the workers are simulated
// here: for real ones, leave out HTTPClient and take a backend from docker.New.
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

	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 4})
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: linux, Backend: workers, Scope: scope}},
		StateDir: stateDir,
	})
	if err != nil {
		log.Panic(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	job := gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Duration: time.Millisecond})
	go func() {
		<-job.Done()
		stop()
	}()
	if err := manager.Run(ctx); err != nil {
		log.Panic(err)
	}
	fmt.Println("the job", job.State().Phase, "and", len(workers.Workers()), "workers are left")
	// Output: the job succeeded and 0 workers are left
}
