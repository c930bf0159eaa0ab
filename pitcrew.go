package pitcrew

import (
	"context"
	"slices"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/eventlog"
	"github.com/pitcrew/pitcrew/internal/lifecycle/loop"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Manager serves pools of runners. Its methods are safe for concurrent use.
// Those that take a context wait for Run to begin, and fail once it has returned.
// One whose context ends has changed nothing, unless it succeeds or its error
// says what it has done.
type Manager struct {
	loop *loop.Loop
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
		observers = append(observers, eventlog.New(config.Logger))
	}
	return &Manager{loop.New(config.fleet(), config.Admitter, observers, config.Recorder)}, nil
}

// Run serves until ctx ends, and then shuts down as the config says, which may
// take as long as the longest job. It outlives every outage of GitHub and of the
// backends, so an error means that it could not begin. It may be called once.
func (m *Manager) Run(ctx context.Context) error { return m.loop.Run(ctx) }

// Detach makes Run return as soon as it can, even during a drain. Workers run
// on, for the next manager to adopt.
func (m *Manager) Detach() { m.loop.Detach() }

// Apply makes a valid config the one in force, or else changes nothing. It
// costs no job: busy workers finish on their old spec, and pools that the
// config lacks drain.
//
// A pool whose Scope is another value than before signs in afresh, which is how
// a credential is rotated. StateDir cannot change, and Admitter, Logger,
// Observers and Recorder stay those given to New.
func (m *Manager) Apply(ctx context.Context, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	return m.loop.Apply(ctx, config.fleet())
}

// Pause makes a profile take no new job and keep no warm worker, until Resume,
// also across restarts. Jobs that it has been assigned still run. An empty name
// means every profile, also those added later. A profile's own pause ends when
// the profile leaves the config.
func (m *Manager) Pause(ctx context.Context, profile string) error {
	return m.loop.SetPaused(ctx, profile, true)
}

// Resume undoes Pause for a profile, or for all if the name is empty.
func (m *Manager) Resume(ctx context.Context, profile string) error {
	return m.loop.SetPaused(ctx, profile, false)
}

// Remove removes a worker and waits until it is gone. If the worker has a job,
// it stays, and the error wraps [github.ErrBusy]. If there is no such worker, it
// wraps [backend.ErrNotFound]. The end of ctx ends the wait, and not a removal
// that has begun. It also removes any files that are kept of the worker, which may have gone already.
func (m *Manager) Remove(ctx context.Context, worker string) error {
	return m.loop.Remove(ctx, worker, false)
}

// ForceRemove is Remove for any worker, and fails the job that it may have. If
// the backend is a [backend.Stopper], the runner has 30 seconds to report that.
func (m *Manager) ForceRemove(ctx context.Context, worker string) error {
	return m.loop.Remove(ctx, worker, true)
}

// Teardown is called in place of Run. It removes this installation's workers,
// then every scale set that it has served, and the images that it fetched. It
// waits for jobs to finish unless the config's Shutdown is Terminate, and gives
// up when ctx ends.
func (m *Manager) Teardown(ctx context.Context) error { return m.loop.Teardown(ctx) }

// Status reports on every pool and worker.
func (m *Manager) Status(ctx context.Context) (lifecycle.Status, error) { return m.loop.Status(ctx) }
