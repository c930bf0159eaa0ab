package tart_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// Jobs run in clones of a local macOS VM, until Ctrl-C.
func Example() {
	workers, err := tart.New(tart.Options{})
	if err != nil {
		log.Panic(err)
	}
	scope, err := github.NewScope(github.Options{URL: "https://github.com/acme", Token: profile.NewSecret(os.Getenv("GITHUB_TOKEN"))})
	if err != nil {
		log.Panic(err)
	}
	spec := profile.Spec{Name: "macos", Image: "xcode", Resources: profile.Resources{CPUs: 4, Memory: 8 << 30}}
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: profile.Fixed(spec, profile.Capacity{Max: 2}), Backend: workers, Scope: scope}},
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
	_, err := tart.New(tart.Options{Path: "bin/tart"})
	fmt.Println(err)
	// Output: tart.path is "bin/tart": use an absolute path, such as /opt/homebrew/bin/tart
}
