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

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const repository = "acme/app"

// A stage is what lasts from the first act to the last.
type stage struct {
	narrator *narrator
	logger   *slog.Logger
	github   *githubtest.Server
	scope    github.Scope
	workers  workers
	stateDir string
	history  *history.Store

	// owner marks the workers. It is empty until a manager has run.
	owner string
	// jobs are all that have been queued.
	jobs []*githubtest.Job
	// held are the jobs that run until release.
	held []*githubtest.Job
	// undo holds what close does, last first.
	undo []func(context.Context) error
}

func newStage(ctx context.Context, o Options, n *narrator) (_ *stage, err error) {
	s := &stage{narrator: n, logger: o.Logger, github: githubtest.New(githubtest.Options{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close(context.WithoutCancel(ctx)))
		}
	}()
	if s.stateDir, err = os.MkdirTemp("", "pitcrew-demo-"); err != nil {
		return nil, fmt.Errorf("make a state directory: %w: set TMPDIR to a folder that you may write to", err)
	}
	s.undo = append(s.undo, func(context.Context) error { return os.RemoveAll(s.stateDir) })
	// A demo that is left to serve must not fill the disk.
	if s.history, err = history.Open(s.stateDir, history.Options{MaxSize: 256 << 20, Logger: o.Logger}); err != nil {
		return nil, err
	}
	s.undo = append(s.undo, func(context.Context) error { return s.history.Close() })
	if s.scope, err = s.serveGitHub(); err != nil {
		return nil, err
	}
	if s.workers, err = newWorkers(ctx, o.Backend, s.stateDir); err != nil {
		return nil, err
	}
	s.undo = append(s.undo, s.workers.close, s.destroyLeftovers)
	return s, nil
}

// serveGitHub puts the simulator where other processes can reach it.
func (s *stage) serveGitHub() (github.Scope, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the simulated GitHub: %w", err)
	}
	server := &http.Server{Handler: s.github}
	served := make(chan error, 1)
	go func() { served <- server.Serve(socket) }()
	s.undo = append(s.undo, func(context.Context) error {
		closeErr := server.Close()
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve the simulated GitHub: %w", err)
		}
		return closeErr
	})
	return github.NewScope(github.Options{
		URL: "http://" + socket.Addr().String() + "/" + repository, Token: profile.NewSecret(s.github.Token()),
	})
}

// leftovers returns the workers that the managers have not removed.
func (s *stage) leftovers(ctx context.Context) ([]backend.Worker, error) {
	if s.owner == "" {
		return nil, nil
	}
	left, err := s.workers.List(ctx, s.owner)
	if err != nil {
		return nil, fmt.Errorf("look for workers left over: %w", err)
	}
	return left, nil
}

func (s *stage) destroyLeftovers(ctx context.Context) error {
	left, err := s.leftovers(ctx)
	for _, worker := range left {
		err = errors.Join(err, s.workers.Destroy(ctx, worker.Name))
	}
	return err
}

func (s *stage) close(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo(ctx))
	}
	return err
}
