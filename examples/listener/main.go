// Listener serves jobs from a queue of its own, in GitHub's place, with a
// [github.Scope] and a [github.Listener]. The workers are goroutines, so it
// needs no account or engine.
//
//	go run ./examples/listener
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/profile"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	jobs := newQueue()
	workers := backendtest.NewMemory(backendtest.MemoryOptions{Runner: jobs.runRunner})
	defer workers.Close()
	stateDir, err := os.MkdirTemp("", "pitcrew-example")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)

	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 1})
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: linux, Backend: workers, Scope: jobs}},
		StateDir: stateDir,
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	jobs.add("build", "linux", func(context.Context) { fmt.Println("building") })
	jobs.add("deploy", "linux", func(context.Context) {
		fmt.Println("deploying")
		stop()
	})
	return manager.Run(ctx)
}
