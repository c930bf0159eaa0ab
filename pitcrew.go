package pitcrew

import (
	"context"
	"maps"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/setup"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Manager serves pools of runners. Its methods are safe for concurrent use.
// Those that take a context wait for Run to begin, and fail once it has returned.
type Manager struct {
	loop *lifecycle.Loop
}

// New returns a manager for a valid config. It does no I/O.
func New(config Config) (*Manager, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if config.Admitter == nil {
		config.Admitter = admission.InMemory()
	}
	observers := slices.Clone(config.Observers)
	if config.Logger != nil {
		observers = append(observers, logObserver{config.Logger})
	}
	return &Manager{lifecycle.NewLoop(config.fleet(), config.Admitter, observers)}, nil
}

// Run serves until ctx ends, and then shuts down as the config says, which may
// take as long as the longest job. It outlives every outage of GitHub and of the
// backends, so an error means that it could not begin. It may be called once.
func (m *Manager) Run(ctx context.Context) error { return m.loop.Run(ctx) }

// Detach makes Run return as soon as it can, even during a drain. Workers run
// on, for the next manager to adopt.
func (m *Manager) Detach() { m.loop.Detach() }

// Status reports on every pool and worker.
func (m *Manager) Status(ctx context.Context) (lifecycle.Status, error) { return m.loop.Status(ctx) }

func (c Config) fleet() setup.Fleet {
	fleet := setup.Fleet{
		StateDir: c.StateDir, Instance: c.Instance, Warnings: c.Warnings(),
		Budget: maps.Clone(c.Budget), AutoBudget: c.AutoBudget,
		Detach: c.Shutdown == Detach, Terminate: c.Shutdown == Terminate,
		FormerBackends: slices.Clone(c.FormerBackends), FormerScope: c.FormerScope,
	}
	for _, pool := range c.Pools {
		fleet.Pools = append(fleet.Pools, setup.Pool{
			Profile: pool.Profile, Spec: pool.Profile.Spec().WithDefaults(), Backend: pool.Backend, Scope: pool.Scope,
		})
	}
	return fleet
}
