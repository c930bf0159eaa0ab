package daemon

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/reload"
	"github.com/pitcrew/pitcrew/lifecycle/console"
)

// reloadOptions fills in the defaults, and says how the config is read.
func (d *Daemon) reloadOptions(ctx context.Context, out *output) (reload.Options, error) {
	env := assemble.Environment{
		Getenv:     d.Getenv,
		HTTPClient: d.HTTPClient,
		Extensions: assemble.Extensions{Backends: d.Backends, Pools: d.Pools},
	}
	if err := env.Extensions.Validate(); err != nil {
		return reload.Options{}, err
	}
	if env.Getenv == nil {
		env.Getenv = os.Getenv
	}
	read := assemble.ReadFuncFrom(ctx)
	if read == nil {
		read = func() (*config.Document, error) { return d.readConfig(env) }
	}
	return reload.Options{Env: env, Read: read, Logger: out.logger, Announce: out.announce}, nil
}

func (d *Daemon) readConfig(env assemble.Environment) (*config.Document, error) {
	dirs, err := env.Dirs()
	if err != nil {
		return nil, err
	}
	extensions := env.Extensions.ForConfig()
	extensions.ServesConsole = d.URL != ""
	return extensions.Load(cmp.Or(d.ConfigFile, assemble.DefaultFile), dirs)
}

// extend adds the parts that a manager keeps across reloads.
func (d *Daemon) extend(c pitcrew.Config) pitcrew.Config {
	c.Observers = slices.Concat(c.Observers, d.Observers)
	if d.WrapAdmitter == nil {
		return c
	}
	if c.Admitter == nil {
		c.Admitter = admission.InMemory()
	}
	c.Admitter = d.WrapAdmitter(c.Admitter)
	return c
}

// consoleProfiles returns the profile of each of the program's pools, once.
func (d *Daemon) consoleProfiles() (all []console.Profile) {
	seen := map[string]bool{}
	for _, pool := range d.Pools {
		name := pool.Profile.Spec().Name
		if !seen[name] {
			all = append(all, console.Profile{Profile: pool.Profile})
		}
		seen[name] = true
	}
	return all
}
