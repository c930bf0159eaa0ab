// Package teardown removes all that a daemon has made on its backends and on GitHub.
package teardown

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/reload"
	"github.com/pitcrew/pitcrew/internal/daemon/shell"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

const statusTimeout = 10 * time.Second

// A Plan is a teardown that has been checked, and has removed nothing yet.
type Plan struct {
	StateDir string
	// ScaleSets describes each scale set that will be removed.
	ScaleSets []string
	// Warnings name the backends that are left as they are.
	Warnings []string

	config   pitcrew.Config
	reloader *reload.Reloader
}

// Prepare loads the config, and fails if its manager is running. Close the plan after use.
func Prepare(ctx context.Context, options reload.Options) (*Plan, error) {
	reloader, err := reload.Load(ctx, options)
	if err != nil {
		return nil, err
	}
	state, err := readState(ctx, reloader.Setup().Config)
	if err != nil {
		reloader.Close()
		return nil, err
	}
	// An engine that has gone for good must not hold teardown up. GitHub refuses
	// to deregister a busy runner, so a job there would still keep its scale set.
	warnings := reloader.ForgetUnreachable(ctx, state.Owner)
	c := reloader.Setup().Config
	c.Logger = options.Logger
	warnings = append(warnings, forgetUnusedAndDown(ctx, &c, options.Env.Extensions.Backends, state.Owner)...)
	return &Plan{StateDir: c.StateDir, ScaleSets: scaleSets(c, state), Warnings: warnings, config: c, reloader: reloader}, nil
}

// forgetUnusedAndDown takes those of a program's backends out of a config that no
// pool uses and that do not answer now. It returns a warning for each.
func forgetUnusedAndDown(ctx context.Context, c *pitcrew.Config, named map[string]backend.Backend, owner string) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		b := named[name]
		if slices.ContainsFunc(c.Pools, func(p pitcrew.Pool) bool { return p.Backend == b }) {
			continue
		}
		listing, cancel := context.WithTimeout(ctx, statusTimeout)
		_, err := b.List(listing, owner)
		cancel()
		if err != nil {
			c.FormerBackends = slices.DeleteFunc(c.FormerBackends, func(former backend.Backend) bool { return former == b })
			warnings = append(warnings, redact.Secrets(fmt.Sprintf("the backend %s, which no profile uses, is left as it is: %v", name, err)))
		}
	}
	return warnings
}

// Run carries out the plan. It waits for running jobs to finish, unless force is set, which fails them.
func (p *Plan) Run(ctx context.Context, force bool) error {
	p.config.Shutdown = pitcrew.Drain
	if force {
		p.config.Shutdown = pitcrew.Terminate
	}
	manager, err := pitcrew.New(p.config)
	if err != nil {
		return assemble.Invalid(err)
	}
	// A shell's worker goes first, as it keeps its image in use.
	shellsErr := shell.RemoveAll(ctx, p.StateDir)
	if err := errors.Join(shellsErr, manager.Teardown(ctx)); err != nil {
		return err
	}
	if err := assemble.SaveLocations(p.StateDir, nil); err != nil {
		return fmt.Errorf("forget the backends: %w", err)
	}
	if err := os.RemoveAll(mirror.WorkersDir(mirror.Dir(p.StateDir))); err != nil {
		return fmt.Errorf("remove the workers' folders from the mirror: %w", err)
	}
	return nil
}

// Close closes the plan's backends.
func (p *Plan) Close() { p.reloader.Close() }

// readState returns the state of a manager that is not running.
func readState(ctx context.Context, c pitcrew.Config) (statedir.State, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	client := control.Client{StateDir: c.StateDir}
	if _, err := client.Status(ctx); err == nil {
		return statedir.State{}, fmt.Errorf("a manager is running in %s: stop it first", c.StateDir)
	}
	dir, err := statedir.Open(c.StateDir, c.Instance)
	if err != nil {
		return statedir.State{}, err
	}
	return dir.State, dir.Close()
}

// scaleSets names the sets of the config, and those that were served before.
func scaleSets(c pitcrew.Config, state statedir.State) (names []string) {
	add := func(name, scope string) {
		names = append(names, fmt.Sprintf("scale set %s at %s", name, strings.TrimPrefix(scope, "https://")))
	}
	for _, set := range state.ScaleSets {
		add(set.Name, set.Scope)
	}
	for _, pool := range c.Pools {
		add(plan.ScaleSetName(pool.Profile.Spec().Name, c.Instance), pool.Scope.URL())
	}
	slices.Sort(names)
	return slices.Compact(names)
}
