// Observer adds a [lifecycle.Observer] of its own, which tells of failed jobs.
// GitHub and the workers are simulated, so it needs no account or engine.
//
//	go run ./examples/observer
package main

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

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	gh := githubtest.New(githubtest.Options{})
	scope, err := github.NewScope(github.Options{URL: "https://github.example/acme/app", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
	if err != nil {
		return err
	}
	workers := backendtest.NewMemory(backendtest.MemoryOptions{
		Runner: func(ctx context.Context, jitConfig string, out io.Writer) int {
			return githubtest.RunRunner(ctx, gh.Client(), jitConfig, out)
		},
	})
	defer workers.Close()
	stateDir, err := os.MkdirTemp("", "pitcrew-example")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	observer := &failures{notify: func(message string) {
		fmt.Println(message)
		stop()
	}}
	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 4})
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:     []pitcrew.Pool{{Profile: linux, Backend: workers, Scope: scope}},
		StateDir:  stateDir,
		Observers: []lifecycle.Observer{observer},
	})
	if err != nil {
		return err
	}

	for name, result := range map[string]githubtest.Phase{"lint": githubtest.Succeeded, "unit tests": githubtest.Failed} {
		gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Name: name, Result: result, Duration: time.Millisecond})
	}
	return manager.Run(ctx)
}
