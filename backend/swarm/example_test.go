package swarm_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// Jobs run on a swarm's nodes of one label, until Ctrl-C.
func Example() {
	workers, err := swarm.New(swarm.Options{Constraints: []string{"node.labels.pool==ci"}})
	if err != nil {
		log.Panic(err)
	}
	defer workers.Close()
	scope, err := github.NewScope(github.Options{URL: "https://github.com/acme", Token: profile.NewSecret(os.Getenv("GITHUB_TOKEN"))})
	if err != nil {
		log.Panic(err)
	}
	spec := profile.Spec{Name: "linux", Allow: []string{"everything"}, Resources: profile.Resources{CPUs: 2, Memory: 4 << 30}}
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:    []pitcrew.Pool{{Profile: profile.Fixed(spec, profile.Capacity{Max: 40}), Backend: workers, Scope: scope}},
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
	_, err := swarm.New(swarm.Options{Constraints: []string{"pool=ci"}})
	fault, _, _ := strings.Cut(err.Error(), ":") // the rest is the remedy
	fmt.Println(fault)
	// Output: swarm.constraints has "pool=ci"
}
