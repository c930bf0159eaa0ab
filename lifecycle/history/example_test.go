package history_test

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
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// A store records a manager's job, and a reader finds it once both have gone.
// GitHub and the workers are simulated.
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

	store, err := history.Open(stateDir, history.Options{})
	if err != nil {
		log.Panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	stopAfterAJob := lifecycle.ObserverFunc(func(e lifecycle.Event) {
		if e.Kind == lifecycle.JobCompleted {
			stop()
		}
	})
	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 4})
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:     []pitcrew.Pool{{Profile: linux, Backend: workers, Scope: scope}},
		StateDir:  stateDir,
		Observers: []lifecycle.Observer{store, stopAfterAJob},
		Recorder:  store,
	})
	if err != nil {
		log.Panic(err)
	}
	gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Duration: time.Millisecond})
	if err := manager.Run(ctx); err != nil {
		log.Panic(err)
	}
	if err := store.Close(); err != nil {
		log.Panic(err)
	}

	reader, err := history.OpenReader(stateDir)
	if err != nil {
		log.Panic(err)
	}
	defer reader.Close()
	page, err := reader.Jobs(context.Background(), history.Filter{Repository: "acme/app"})
	if err != nil {
		log.Panic(err)
	}
	for _, job := range page.Jobs {
		fmt.Printf("%q %s on %s\n", job.Name, job.Result, job.Profile)
	}
	// Output: "build" succeeded on linux
}
