package daemon

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/awake"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/monitor"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/daemon/reload"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A server is a manager with all that a daemon runs around it.
type server struct {
	*pitcrew.Manager
	reloader *reload.Reloader
	monitor  *monitor.Monitor
	mirror   *mirror.Mirror // nil if it is off
	lock     *statedir.Lock
	stateDir string
	logger   *slog.Logger
}

// open loads the config, locks the state directory, and opens history, the mirror and the port. Nothing runs yet.
func (d *Daemon) open(ctx context.Context, out *output) (_ *server, err error) {
	options, err := d.reloadOptions(ctx, out)
	if err != nil {
		return nil, err
	}
	address, err := d.parseURL()
	if err != nil {
		return nil, err
	}
	s := &server{logger: options.Logger}
	s.reloader, err = reload.Load(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.reloader.Close()
			s.close()
		}
	}()
	setup := s.reloader.Setup()
	s.stateDir = setup.StateDir
	s.lock, err = statedir.TakeLock(s.stateDir, lockFile)
	if err != nil {
		return nil, err
	}
	s.monitor, err = monitor.Open(setup, monitor.Options{
		Getenv:        options.Env.Getenv,
		Logger:        s.logger,
		Status:        s.Status,
		InForce:       func() config.File { return s.reloader.Snapshot().File },
		Group:         func() peers.Group { return s.reloader.Snapshot().Group },
		DefaultListen: assemble.DefaultListen,
		URL:           address,
		ExtraProfiles: d.consoleProfiles(),
	})
	if err != nil {
		return nil, err
	}

	s.openMirror(setup, options.Env)

	c := d.extend(s.reloader.Setup().Config)
	c.Logger = s.logger
	s.monitor.Attach(&c)
	s.observeForMirror(&c)
	s.Manager, err = pitcrew.New(c)
	if err != nil {
		return nil, assemble.Invalid(err)
	}
	return s, nil
}

func (s *server) close() {
	if s.mirror != nil {
		s.mirror.Close()
	}
	if s.monitor != nil {
		s.monitor.Close()
	}
	if s.lock != nil {
		_ = s.lock.Close() // it holds no data
	}
}

// run serves until ctx ends or a signal says to stop, and then waits for the manager to shut down.
func (s *server) run(ctx context.Context, signals signals) error {
	s.reloader.AnnounceStart()
	if url := s.monitor.ConsoleURL(); url != "" {
		s.logger.Info("the console is open", "url", url, "detail", "run `pitcrew console` to sign in")
	}

	// The control socket, the monitor and the signals last through the shutdown.
	var helpers sync.WaitGroup
	defer helpers.Wait()
	alive, stopHelpers := context.WithCancel(context.WithoutCancel(ctx))
	defer stopHelpers()
	serving, shutDown := context.WithCancel(ctx)
	defer shutDown()

	helpers.Go(func() { s.monitor.Run(alive) })
	helpers.Go(func() { s.restoreDeletedFiles(alive) })
	helpers.Go(func() { s.sweepMirror(alive) })
	helpers.Go(func() { awake.Keep(alive, s.logger) })
	helpers.Go(func() { s.serveControlSocket(alive) })
	helpers.Go(func() { s.reloadOnSignal(serving, signals.reloads) })
	helpers.Go(func() { s.stopOnSignal(alive, shutDown, signals.stops) })
	// It is not waited for, as a reload may be stuck on a file that is a pipe.
	go s.reloader.Run(serving, s.Manager)

	err := s.Run(serving)
	shutDown()
	s.reloader.CloseAfterRun()
	return err
}

func (s *server) serveControlSocket(ctx context.Context) {
	if err := control.Serve(ctx, s.stateDir, s); err != nil {
		s.logger.Error("other commands cannot reach this manager", "detail", err.Error())
	}
}

// Status adds the warnings of the reloader, the monitor and the mirror, of which the manager knows nothing.
func (s *server) Status(ctx context.Context) (lifecycle.Status, error) {
	status, err := s.Manager.Status(ctx)
	status.Warnings = slices.Concat(status.Warnings, s.reloader.Snapshot().Warnings, s.monitor.Warnings())
	if s.mirror != nil {
		status.Warnings = append(status.Warnings, s.mirror.Warnings()...)
	}
	return status, err
}

// Reload implements [control.Manager].
func (s *server) Reload(ctx context.Context, dryRun bool) (control.Reload, error) {
	return s.reloader.Reload(ctx, dryRun)
}

// ConsoleLink implements [control.Manager].
func (s *server) ConsoleLink() (string, error) { return s.monitor.ConsoleLink() }
