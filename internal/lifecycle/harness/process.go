package harness

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// ErrKilled is the result of a call that a process makes after Kill.
var ErrKilled = errors.New("the process is dead")

// A Process is one run of a manager, as if in a process of its own.
type Process struct {
	// Manager is nil until Start.
	*pitcrew.Manager
	T *testing.T
	// Stop ends the context of Run, as SIGTERM does.
	Stop context.CancelFunc

	world  *World
	killed atomic.Bool
	done   chan struct{}
}

// NewProcess returns a process that has yet to start.
func (w *World) NewProcess() *Process { return &Process{T: w.T, world: w, done: make(chan struct{})} }

// ScopeOf is [World.ScopeOf] with a connection that Kill cuts.
func (p *Process) ScopeOf(path string) github.Scope {
	return p.world.newScope(path, p.world.GitHub.Token(), &http.Client{Transport: connection{p}})
}

type connection struct{ process *Process }

func (c connection) RoundTrip(r *http.Request) (*http.Response, error) {
	if c.process.Killed() {
		return nil, ErrKilled
	}
	return c.process.world.GitHub.RoundTrip(r)
}

// Start runs a manager, at most until the test ends. An error from Run fails the test.
func (p *Process) Start(config pitcrew.Config) {
	var err error
	p.Manager, err = pitcrew.New(config)
	require.NoError(p.T, err)
	ctx, stop := context.WithCancel(p.T.Context())
	p.Stop = stop
	go func() {
		defer close(p.done)
		defer stop()
		assert.NoError(p.T, p.Run(ctx), "Run")
	}()
	p.T.Cleanup(p.DetachAndWait)
}

// DetachAndWait stops the manager in good order, and leaves its workers.
func (p *Process) DetachAndWait() {
	p.Detach()
	<-p.done
}

// Kill stops the manager as SIGKILL would: it saves nothing more, and says nothing
// more through the scopes of [Process.ScopeOf].
func (p *Process) Kill() {
	p.killed.Store(true)
	synctest.Wait() // so that no file is half written while it is copied
	dir := p.world.StateDir
	saved := filepath.Join(p.T.TempDir(), "state")
	require.NoError(p.T, os.CopyFS(saved, os.DirFS(dir)))
	p.DetachAndWait()
	require.NoError(p.T, os.RemoveAll(dir))
	require.NoError(p.T, os.Rename(saved, dir))
}

// Killed reports whether Kill has been called. Any goroutine may call it.
func (p *Process) Killed() bool { return p.killed.Load() }

// Exited reports whether Run has returned.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// MustStatus is Status, and ends the test at an error.
func (p *Process) MustStatus() lifecycle.Status {
	p.T.Helper()
	status, err := p.Status(p.T.Context())
	require.NoError(p.T, err)
	return status
}

// MustApply is Apply, and ends the test at an error.
func (p *Process) MustApply(config pitcrew.Config) {
	p.T.Helper()
	require.NoError(p.T, p.Apply(p.T.Context(), config))
}
