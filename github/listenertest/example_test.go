package listenertest_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/github/listenertest"
	"github.com/pitcrew/pitcrew/profile"
)

// A scope that wraps the real one is checked against the simulator. Give the
// function a name such as TestContract.
func ExampleRun() {
	_ = func(t *testing.T) {
		listenertest.Run(t, listenertest.Subject{Open: func(t *testing.T) listenertest.Service {
			gh := githubtest.New(githubtest.Options{})
			return listenertest.Service{
				Scope: func() github.Scope {
					scope, err := github.NewScope(github.Options{URL: "github.example/acme/app", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
					require.NoError(t, err)
					return scope // wrap it here
				},
				Queue: func(label string) func() {
					return gh.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{label}}).Finish
				},
				Runner: func(ctx context.Context, jitConfig string) {
					githubtest.RunRunner(ctx, gh.Client(), jitConfig, io.Discard)
				},
			}
		}})
	}
}
