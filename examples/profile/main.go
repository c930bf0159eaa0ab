// Profile serves a [profile.Profile] of its own, which follows a calendar of
// releases. GitHub and the workers are simulated, so it needs no account or engine.
//
//	go run ./examples/profile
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

	calendar := newReleases(profile.Spec{Name: "linux"})
	for day := range 3 {
		calendar.add(time.Now().UTC().AddDate(0, 0, day))
	}
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: calendar, Backend: workers, Scope: scope}},
		StateDir: stateDir,
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		defer stop()
		<-gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Duration: time.Millisecond}).Done()
		status, err := manager.Status(ctx)
		if err != nil {
			log.Print(err)
			return
		}
		pool := status.Pools[0]
		fmt.Printf("%s: %s keeps %d hot workers, of at most %d\n", pool.Window, pool.Profile, pool.Hot, pool.Max)
	}()
	return manager.Run(ctx)
}
