package daemon

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/teardown"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Daemon serves a config file. The zero value serves ./pitcrew.yml.
// Set the fields before first use, and do not copy it afterwards.
type Daemon struct {
	// ConfigFile is read at the start and at each reload. Empty means pitcrew.yml in the working directory.
	ConfigFile string

	// Observers are told of every event.
	Observers []lifecycle.Observer
	// Backends are the program's own, by the name that a profile's backend key gives. A name is in lower
	// case. A file from profiles_from cannot use them. The daemon never closes them.
	Backends map[string]backend.Backend
	// Pools are served besides the file's, under the same budget. One with no Scope is served at
	// each of the file's top-level scopes. One with no Backend runs on the default Docker engine.
	Pools []pitcrew.Pool
	// WrapAdmitter is given the admitter that the file asks for, and returns the one to use. Nil means no wrapper.
	WrapAdmitter func(admission.Admitter) admission.Admitter

	// URL is where the program serves [Daemon.ServeHTTP], such as http://127.0.0.1:8080/ci. Its path is the
	// prefix of every page. Empty means that the daemon opens the port that the file's listen key names.
	// A URL beyond loopback needs a token in the file.
	URL string
	// HandleSignals makes Run reload at SIGHUP, shut down at SIGINT or SIGTERM, and detach at a second of those.
	HandleSignals bool

	// Logger receives the log. Nil means [slog.Default]. If it blocks, records are queued, and then dropped.
	Logger *slog.Logger
	// Output receives each profile's runs-on line. Nil means that the lines are logged.
	Output io.Writer
	// Getenv reads the variables that the config names. Nil means [os.Getenv].
	Getenv func(name string) string
	// HTTPClient carries the calls to GitHub. Nil means PitCrew's own.
	HTTPClient *http.Client

	// site is set while Run runs with a URL.
	site atomic.Pointer[site]
}

// Run serves until ctx ends, and then shuts down as the config says, which may take as long as the longest job.
// An error means that it could not begin. For a faulty config, it has a line for each fault.
func (d *Daemon) Run(ctx context.Context) error {
	var signals signals
	if d.HandleSignals {
		signals.catchReloads()
		defer signals.release()
	}
	out := d.newOutput()
	defer out.flush()
	s, err := d.open(ctx, out)
	if err != nil {
		return err
	}
	defer s.close()
	if d.HandleSignals {
		signals.catchStops()
	}
	if d.URL != "" {
		closeSite := d.openSite(s.monitor.Routes())
		defer closeSite()
	}
	return s.run(ctx, signals)
}

// Teardown is called in place of Run. It waits for running jobs, and then removes this installation's
// workers, scale sets, networks and images. Unlike "pitcrew teardown", it knows the program's backends and pools.
func (d *Daemon) Teardown(ctx context.Context) error {
	out := d.newOutput()
	defer out.flush()
	options, err := d.reloadOptions(ctx, out)
	if err != nil {
		return err
	}
	plan, err := teardown.Prepare(ctx, options)
	if err != nil {
		return err
	}
	defer plan.Close()
	for _, warning := range plan.Warnings {
		out.logger.Warn("a backend cannot be reached", "detail", warning)
	}
	return plan.Run(ctx, false)
}
