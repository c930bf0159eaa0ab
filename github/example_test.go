package github_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

// A listener reports the job that GitHub assigns to its scale set. A manager does
// this for each pool. GitHub is simulated here: for the real one, leave out HTTPClient.
func Example() {
	gh := githubtest.New(githubtest.Options{})
	gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}})
	scope, err := github.NewScope(github.Options{URL: "https://github.example/acme", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
	if err != nil {
		log.Panic(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	capacity := make(chan int, 1)
	capacity <- 4
	err = scope.Listener(github.ScaleSet{Name: "linux"}).Listen(ctx, github.ListenRequest{
		Capacity: capacity,
		Report: func(report github.Report) {
			for _, event := range report.Events {
				fmt.Printf("%q of %s is %s\n", event.Job.Name, event.Job.Repository, event.Kind)
				stop()
			}
		},
	})
	if err != nil {
		log.Panic(err)
	}
	// Output: "build" of acme/app is assigned
}

func ExampleParseURL() {
	fmt.Println(github.ParseURL("git@github.com:acme/app.git"))
	fmt.Println(github.ParseURL("github.com/orgs/acme/people"))
	// Output:
	// https://github.com/acme/app <nil>
	// https://github.com/acme <nil>
}
