// Admitter wraps an [admission.Admitter] in one of its own, which withholds
// jobs while a laptop is on its battery. GitHub, the workers and the battery are
// simulated, so it needs no account or engine.
//
//	go run ./examples/admitter
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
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

	power := newGate(admission.InMemory())
	power.setShut(true)
	var once sync.Once
	plugIn := lifecycle.ObserverFunc(func(e lifecycle.Event) {
		if e.Kind == lifecycle.PoolChanged && e.Health.Reason == onBattery {
			once.Do(func() {
				fmt.Printf("%s is %s: %s\n", e.Profile, e.Health.Condition, e.Health.Reason)
				fmt.Println("plugging in")
				power.setShut(false)
			})
		}
	})
	linux := profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{Max: 4})
	manager, err := pitcrew.New(pitcrew.Config{
		Pools:     []pitcrew.Pool{{Profile: linux, Backend: workers, Scope: scope}},
		StateDir:  stateDir,
		Admitter:  power,
		Observers: []lifecycle.Observer{plugIn},
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	job := gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}, Duration: time.Millisecond})
	go func() {
		<-job.Done()
		fmt.Println("the job", job.State().Phase)
		stop()
	}()
	return manager.Run(ctx)
}
