package backend_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

type (
	forgetful      struct{ backend.Backend }
	careful        struct{ backend.Backend }
	hiding         struct{ backend.Backend }
	forgetfulScope struct{ github.Scope }
)

func (w careful) Unwrap() backend.Backend { return w.Backend }
func (hiding) Unwrap() backend.Backend    { return nil }

func configOf(t *testing.T, b backend.Backend, capacity profile.Capacity) pitcrew.Config {
	t.Helper()
	gh := githubtest.New(githubtest.Options{})
	scope, err := github.NewScope(github.Options{URL: "github.example/acme", Token: profile.NewSecret(gh.Token()), HTTPClient: gh.Client()})
	require.NoError(t, err)
	linux := profile.Fixed(profile.Spec{Name: "linux"}, capacity)
	return pitcrew.Config{StateDir: t.TempDir(), Pools: []pitcrew.Pool{{Profile: linux, Backend: b, Scope: scope}}}
}

func TestAManagerParksWorkersThroughAWrapper(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := backendtest.NewMemory(backendtest.MemoryOptions{})
		defer memory.Close()
		manager, err := pitcrew.New(configOf(t, careful{memory}, profile.Capacity{Max: 1, Stopped: 1}))
		require.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		returned := make(chan error)
		go func() { returned <- manager.Run(ctx) }()
		time.Sleep(time.Minute)
		workers := memory.Workers()
		stop()
		require.NoError(t, <-returned)

		require.Len(t, workers, 1)
		assert.Equal(t, backend.Parked, workers[0].Phase)
	})
}

func TestAWrapperWithNoUnwrapIsNamed(t *testing.T) {
	memory := backendtest.NewMemory(backendtest.MemoryOptions{})
	for _, b := range []backend.Backend{memory, careful{memory}, hiding{memory}} {
		assert.Empty(t, configOf(t, b, profile.Capacity{Max: 1}).Warnings(), "%T", b)
	}

	config := configOf(t, forgetful{memory}, profile.Capacity{Max: 1})
	config.Pools[0].Scope = forgetfulScope{config.Pools[0].Scope}
	config.FormerBackends = []backend.Backend{forgetful{memory}}
	require.NoError(t, config.Validate())
	warnings := config.Warnings()
	require.Len(t, warnings, 2, "one for each type")
	assert.Regexp(t, `^backend_test.forgetful wraps a backend .*Unwrap\(\) backend.Backend`, warnings[0])
	assert.Regexp(t, `^backend_test.forgetfulScope wraps a scope .*Unwrap\(\) github.Scope`, warnings[1])

	err := configOf(t, forgetful{memory}, profile.Capacity{Max: 1, Stopped: 1}).Validate()
	assert.ErrorContains(t, err, "cannot keep stopped workers: if the backend that backend_test.forgetful wraps can")
}
