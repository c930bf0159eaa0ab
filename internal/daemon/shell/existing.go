package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// An Installation is a manager's state directory, and the owner of its workers.
type Installation struct {
	stateDir, owner string
}

// NewInstallation returns the installation of a state directory, which need not exist. The instance is
// as the config has it, and may be empty.
func NewInstallation(stateDir, instanceKey string) (Installation, error) {
	owner, err := statedir.Owner(stateDir, instance.Resolve(instanceKey))
	return Installation{stateDir, owner}, err
}

// Owns reports whether a name is one that the installation's manager gives to a worker.
func (in Installation) Owns(name string) bool { return plan.Owns(in.owner, name) }

// Find returns one of the manager's workers, or its kept files. It searches every backend that the manager has recorded.
func (in Installation) Find(ctx context.Context, name string) (*Target, error) {
	locations, err := assemble.ReadLocations(in.stateDir)
	if err != nil {
		return nil, fmt.Errorf("find the backends that the manager has used: %w", err)
	}
	if len(locations) == 0 {
		return nil, fmt.Errorf("cannot open a shell in %s: the manager in %s has used no backend from a config file", name, in.stateDir)
	}
	conns := assemble.NewConnections()
	var faults []error
	for _, at := range locations {
		target, err := in.findAt(ctx, conns, at, name)
		if target != nil {
			target.close = func(context.Context) error {
				conns.Close()
				return nil
			}
			return target, nil
		}
		faults = append(faults, err)
	}
	conns.Close()
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("the worker %s has gone, and its files are not kept: `keep_failed: 30m` in a profile keeps a failed job's files, "+
		"and `pitcrew shell %s` opens a fresh worker", name, plan.ProfileOf(name))
}

// findAt returns neither a target nor an error if the location has nothing of the worker.
func (in Installation) findAt(ctx context.Context, conns *assemble.Connections, at assemble.Location, name string) (*Target, error) {
	b, err := at.Open(conns)
	if err != nil {
		return nil, err
	}
	opener, err := openerOf(b, at)
	if err != nil {
		return nil, fmt.Errorf("%s may be in %v, but %w", name, at, err)
	}
	// A worker's files are kept before it goes, so in this order one of the two is found.
	err = checkEntry(ctx, opener, name)
	switch {
	case errors.Is(err, backend.ErrNotFound):
		return in.findKept(ctx, b, name)
	case err != nil:
		return nil, err
	}
	return workerTarget(Running, opener, name), nil
}

// findKept returns neither a target nor an error if the backend does not keep the worker's files.
func (in Installation) findKept(ctx context.Context, b backend.Backend, name string) (*Target, error) {
	keeper, ok := backend.As[backend.Keeper](b)
	if !ok {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	all, err := keeper.ListKept(ctx, in.owner)
	i := slices.IndexFunc(all, func(kept backend.Kept) bool { return kept.Worker == name })
	if i < 0 {
		return nil, err
	}
	until := all[i].Until
	exists := func(ctx context.Context) bool {
		// A removal ends the shell before the files leave the listing.
		if time.Now().After(until) {
			return false
		}
		target, err := in.findKept(ctx, b, name)
		return target != nil || err != nil
	}
	return &Target{Kind: Kept, Worker: name, Until: until, open: keeper.OpenKept, exists: exists}, nil
}
