package docker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// Jobs run in containers on the local engine, with a cache for npm, until Ctrl-C.
func Example() {
	workers, err := docker.New(docker.Options{Caches: []docker.Cache{{Name: "npm", Path: "~/.npm"}}})
	if err != nil {
		log.Panic(err)
	}
	defer workers.Close()
	scope, err := github.NewScope(github.Options{URL: "https://github.com/acme", Token: profile.NewSecret(os.Getenv("GITHUB_TOKEN"))})
	if err != nil {
		log.Panic(err)
	}
	spec := profile.Spec{Name: "linux", Resources: profile.Resources{CPUs: 2, Memory: 4 << 30}}
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: profile.Fixed(spec, profile.Capacity{Max: 4}), Backend: workers, Scope: scope}},
		StateDir: "pitcrew-state",
	})
	if err != nil {
		log.Panic(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := manager.Run(ctx); err != nil {
		log.Panic(err)
	}
}

// New checks the options before anything runs.
func ExampleNew() {
	_, err := docker.New(docker.Options{Mounts: []docker.Mount{{Source: "data"}}})
	fmt.Println(err)
	// Output: docker.mounts is "data": use an absolute path on the engine's host
}
