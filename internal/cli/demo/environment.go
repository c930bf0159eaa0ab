package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const repository = "acme/app"

// An environment is what all scenarios share: the simulated GitHub, the backend, the state directory, history and the mirror.
type environment struct {
	printer  *printer
	logger   *slog.Logger
	github   *githubtest.Server
	scope    github.Scope
	workers  workers
	stateDir string
	history  *history.Store
	restorer *restorer

	// owner marks the workers. It is empty until a manager has run.
	owner string
	// jobs are all that have been queued.
	jobs []*githubtest.Job
	// held are the jobs that run until release.
	held []*githubtest.Job
	// cleanups are run by close, in reverse order.
	cleanups []func(context.Context) error
}

func newEnvironment(ctx context.Context, o Options, n *printer) (_ *environment, err error) {
	env := &environment{printer: n, logger: o.Logger, github: githubtest.New(githubtest.Options{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, env.close(context.WithoutCancel(ctx)))
		}
	}()
	env.stateDir, err = os.MkdirTemp("", "pitcrew-demo-")
	if err != nil {
		return nil, fmt.Errorf("make a state directory: %w: set TMPDIR to a folder that you may write to", err)
	}
	env.cleanups = append(env.cleanups, func(context.Context) error { return os.RemoveAll(env.stateDir) })
	// A demo that is left to serve must not fill the disk.
	env.history, err = history.Open(env.stateDir, history.Options{MaxSize: 256 << 20, Logger: o.Logger})
	if err != nil {
		return nil, err
	}
	env.cleanups = append(env.cleanups, func(context.Context) error { return env.history.Close() })
	env.scope, err = env.serveGitHub()
	if err != nil {
		return nil, err
	}
	env.restorer, err = newRestorer(ctx, env, strings.TrimSuffix(env.scope.URL(), "/"+repository))
	if err != nil {
		return nil, err
	}
	env.cleanups = append(env.cleanups, env.restorer.close)
	env.workers, err = newWorkers(ctx, o.Backend, env.stateDir)
	if err != nil {
		return nil, err
	}
	env.cleanups = append(env.cleanups, env.workers.close, env.destroyLeftovers)
	return env, nil
}

// serveGitHub puts the simulator where other processes can reach it.
func (env *environment) serveGitHub() (github.Scope, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the simulated GitHub: %w", err)
	}
	server := &http.Server{Handler: env.github}
	served := make(chan error, 1)
	go func() { served <- server.Serve(socket) }()
	env.cleanups = append(env.cleanups, func(context.Context) error {
		closeErr := server.Close()
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve the simulated GitHub: %w", err)
		}
		return closeErr
	})
	return github.NewScope(github.Options{
		URL: "http://" + socket.Addr().String() + "/" + repository, Token: profile.NewSecret(env.github.Token()),
	})
}

// leftovers returns the workers that the managers have not removed.
func (env *environment) leftovers(ctx context.Context) ([]backend.Worker, error) {
	if env.owner == "" {
		return nil, nil
	}
	left, err := env.workers.List(ctx, env.owner)
	if err != nil {
		return nil, fmt.Errorf("look for workers left over: %w", err)
	}
	return left, nil
}

func (env *environment) destroyLeftovers(ctx context.Context) error {
	left, err := env.leftovers(ctx)
	for _, worker := range left {
		err = errors.Join(err, env.workers.Destroy(ctx, worker.Name))
	}
	return err
}

func (env *environment) close(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	for _, cleanup := range slices.Backward(env.cleanups) {
		err = errors.Join(err, cleanup(ctx))
	}
	return err
}
