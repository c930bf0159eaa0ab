// Package daemon is `pitcrew run` as a library.
package daemon

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/reload"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/profile"
)

// A Daemon serves a config file. The zero value serves ./pitcrew.yml.
type Daemon struct {
	// ConfigFile is read at the start and at each reload. Empty means pitcrew.yml in the working directory.
	ConfigFile string

	// HandleSignals makes Run handle the process's signals.
	HandleSignals bool

	// Logger receives the log. Nil means [slog.Default].
	Logger *slog.Logger
	// Output receives each profile's runs-on line. Nil means that the lines are logged.
	Output io.Writer
	// Getenv reads the variables that the config names. Nil means [os.Getenv].
	Getenv func(name string) string
	// HTTPClient carries the calls to GitHub. Nil means PitCrew's own.
	HTTPClient *http.Client
}

// Run serves until ctx ends, and then shuts down as the config says.
func (d *Daemon) Run(ctx context.Context) error {
	var signals signals
	if d.HandleSignals {
		signals.catchReloads()
		defer signals.release()
	}
	s, err := d.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if d.HandleSignals {
		signals.catchStops()
	}
	return s.run(ctx, signals)
}

// reloadOptions fills in the defaults, and says how the config is read.
func (d *Daemon) reloadOptions(ctx context.Context) reload.Options {
	env := assemble.Environment{Getenv: d.Getenv, HTTPClient: d.HTTPClient}
	if env.Getenv == nil {
		env.Getenv = os.Getenv
	}
	read := assemble.ReadFuncFrom(ctx)
	if read == nil {
		read = func() (*config.Document, error) { return d.readConfig(env) }
	}
	return reload.Options{Env: env, Read: read, Logger: d.logger(), Announce: d.announce}
}

func (d *Daemon) readConfig(env assemble.Environment) (*config.Document, error) {
	dirs, err := env.Dirs()
	if err != nil {
		return nil, err
	}
	return config.Load(cmp.Or(d.ConfigFile, assemble.DefaultFile), dirs)
}

func (d *Daemon) logger() *slog.Logger { return cmp.Or(d.Logger, slog.Default()) }

// announce tells of the runs-on line of each profile.
func (d *Daemon) announce(specs []profile.Spec) {
	if d.Output != nil {
		_ = runson.Write(d.Output, specs) // jobs can run without it
		return
	}
	for _, spec := range specs {
		d.logger().Info("serving", "profile", spec.Name, "runs_on", spec.AllLabels())
	}
}
