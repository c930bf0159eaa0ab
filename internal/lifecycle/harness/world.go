// Package harness runs real managers against a simulated GitHub and host, on a
// virtual clock. The tests of packages scenario and simulation are built on it.
package harness

import (
	"context"
	"io"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

// A World is what outlives the managers of one test: GitHub, hosts and the state directory.
type World struct {
	T        *testing.T
	GitHub   *githubtest.Server
	StateDir string
	// Runner plays each worker's run.sh. A test may wrap it before it starts a manager.
	Runner func(ctx context.Context, jit string, out io.Writer) (exitCode int)
}

// NewWorld makes a world. Call it inside [synctest.Test].
func NewWorld(t *testing.T, options githubtest.Options) *World {
	w := &World{T: t, GitHub: githubtest.New(options), StateDir: t.TempDir()}
	w.Runner = func(ctx context.Context, jit string, out io.Writer) int {
		return githubtest.RunRunner(ctx, w.GitHub.Client(), jit, out)
	}
	return w
}

// NewHost returns a backend whose workers run w.Runner, until the test ends. If intercept is not nil, it sees every call.
func (w *World) NewHost(prepareTime time.Duration, intercept func(context.Context, backendtest.Call) error) *backendtest.Memory {
	host := backendtest.NewMemory(backendtest.MemoryOptions{
		PrepareTime: prepareTime,
		Hook:        backendtest.Interpret,
		Intercept:   intercept,
		Runner:      func(ctx context.Context, jit string, out io.Writer) int { return w.Runner(ctx, jit, out) },
	})
	w.T.Cleanup(host.Close)
	return host
}

// ScopeOf signs in at a path such as "acme/app".
func (w *World) ScopeOf(path, token string) github.Scope {
	return w.newScope(path, token, w.GitHub.Client())
}

func (w *World) newScope(path, token string, client *http.Client) github.Scope {
	scope, err := github.NewScope(github.Options{URL: URL(path), Token: profile.NewSecret(token), HTTPClient: client})
	require.NoError(w.T, err)
	return scope
}

// URL returns the address of a path such as "acme/app".
func URL(path string) string { return "https://github.example/" + path }

// FailGitHub spoils the calls of those kinds, or all of them if none is named.
func (w *World) FailGitHub(fault githubtest.Fault, ops ...githubtest.Op) {
	w.GitHub.Intercept(func(call githubtest.Call) githubtest.Fault {
		if len(ops) == 0 || slices.Contains(ops, call.Op) {
			return fault
		}
		return githubtest.Fault{}
	})
}

// Pass moves the virtual clock, and lets everything settle.
func Pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
