package pitcrew

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/configcheck"
	"github.com/pitcrew/pitcrew/internal/lifecycle/loop"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Config is all that a Manager does.
type Config struct {
	// Pools is what to serve: up to 10,000. Pools whose profiles have one name share
	// that profile's Max, which the first of them gives, and its claim on the budget.
	Pools []Pool
	// StateDir holds the little that a listing of workers cannot tell. It is
	// required, is made if need be, and serves one manager at a time.
	StateDir string
	// Instance is added to each scale set's name, so that several hosts can
	// serve the same profiles. It may be empty.
	Instance string
	// Shutdown is what Run does when its context ends. Empty means Drain.
	Shutdown Shutdown

	// Budget is what all workers together may cost. Empty means none: each
	// profile is then held to its Max alone, and has no share of the host.
	Budget profile.Quantities
	// AutoBudget takes CPUs and memory, where Budget does not name them, from
	// the largest backend that is a [backend.Sizer], less a tenth for the host.
	AutoBudget bool
	// MinFreeDisk is the free space, in bytes, below which a backend that is a
	// [backend.DiskMeter] starts no worker. Zero means 2 GiB, and a negative
	// number no floor.
	MinFreeDisk int64
	// Admitter decides which pools may start workers. Nil means one in memory, for this manager alone.
	Admitter admission.Admitter

	// FormerBackends are searched for this installation's workers although no pool uses them.
	FormerBackends []backend.Backend
	// FormerScope returns a scope for a URL that no pool serves any more, so
	// that the runners left there can be deregistered. It must not block, and
	// may be nil or return nil: those workers are then left until they exit.
	FormerScope func(url string) github.Scope

	// Logger receives a line for each event. Nil means silence.
	Logger *slog.Logger
	// Observers are told of every event.
	Observers []lifecycle.Observer
	// Recorder is given every worker's output. Nil means that none is kept.
	Recorder lifecycle.Recorder
}

// A Pool is one profile served at one scope.
type Pool struct {
	Profile profile.Profile
	Backend backend.Backend
	Scope   github.Scope
	// HoldsSecrets says that its workers are given something that not every job
	// should have. [Config.Warnings] then names each label that it shares with
	// a pool that does not, and does so first.
	HoldsSecrets bool
}

// Shutdown is what becomes of workers when a manager stops.
type Shutdown string

// The ways to stop.
const (
	Drain     Shutdown = "drain"     // let jobs finish, and remove every worker
	Detach    Shutdown = "detach"    // leave workers running, for the next manager to adopt
	Terminate Shutdown = "terminate" // destroy every worker, and so fail its job
)

var validInstance = regexp.MustCompile(`^[A-Za-z0-9._-]{0,40}$`)

// Validate reports every fault in the config, joined by [errors.Join]. A fault
// in a profile is a [*profile.FieldError]. It does no I/O.
func (c Config) Validate() error {
	var faults []error
	if c.StateDir == "" {
		faults = append(faults, errors.New("state_dir is empty: set it to a folder that only this manager uses"))
	}
	if !validInstance.MatchString(c.Instance) {
		faults = append(faults, fmt.Errorf("instance %q is not usable: use up to 40 letters, digits, dots, dashes and underscores", c.Instance))
	}
	if !slices.Contains([]Shutdown{"", Drain, Detach, Terminate}, c.Shutdown) {
		faults = append(faults, fmt.Errorf("shutdown %q is unknown: use drain, detach or terminate", c.Shutdown))
	}
	return errors.Join(append(faults, c.toCheck().Faults()...)...)
}

// Warnings lists what is valid in the config and may not be meant. The config must be valid.
func (c Config) Warnings() []string { return c.toCheck().Warnings() }

func (c Config) toCheck() configcheck.Config {
	check := configcheck.Config{Budget: c.Budget, AutoBudget: c.AutoBudget, FormerBackends: c.FormerBackends}
	for _, pool := range c.Pools {
		check.Pools = append(check.Pools, configcheck.Pool(pool))
	}
	return check
}

// fleet is the config as the loop takes it, with its defaults.
func (c Config) fleet() loop.Fleet {
	fleet := loop.Fleet{
		StateDir:       c.StateDir,
		Instance:       c.Instance,
		Budget:         maps.Clone(c.Budget),
		AutoBudget:     c.AutoBudget,
		MinFreeDisk:    cmp.Or(c.MinFreeDisk, plan.DefaultMinFreeDisk),
		Detach:         c.Shutdown == Detach,
		Terminate:      c.Shutdown == Terminate,
		FormerBackends: slices.Clone(c.FormerBackends),
		FormerScope:    c.FormerScope,
		Warnings:       c.Warnings(),
	}
	for _, pool := range c.Pools {
		fleet.Pools = append(fleet.Pools, loop.PoolConfig{
			Profile: pool.Profile,
			Spec:    pool.Profile.Spec().WithDefaults(),
			Backend: pool.Backend,
			Scope:   pool.Scope,
		})
	}
	return fleet
}
