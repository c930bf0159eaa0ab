package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// removalLook is how often Remove looks at its worker.
const removalLook = 50 * time.Millisecond

// Apply implements Manager.Apply.
func (l *Loop) Apply(ctx context.Context, fleet Fleet) error {
	_, err := ask(ctx, l, func() (struct{}, error) {
		switch {
		case l.stopping:
			return struct{}{}, errors.New("the manager is shutting down")
		case fleet.StateDir != l.fleet.StateDir:
			return struct{}{}, errors.New("state_dir cannot change while the manager runs: stop it, move the folder, and start it again")
		}
		l.configure(fleet)
		return struct{}{}, nil
	})
	return err
}

// SetPaused implements Manager.Pause and Manager.Resume.
func (l *Loop) SetPaused(ctx context.Context, profile string, paused bool) error {
	saved, err := ask(ctx, l, func() (<-chan error, error) {
		if profile != "" && !slices.ContainsFunc(l.fleet.Pools, func(p PoolConfig) bool { return p.Spec.Name == profile }) {
			return nil, fmt.Errorf("there is no profile %q", profile)
		}
		l.touchAll()
		return l.store.setPaused(profile, paused), nil
	})
	if err != nil {
		return err
	}
	select {
	case err := <-saved:
		if err != nil {
			return fmt.Errorf("done, but a restart would undo it: %w", err)
		}
		return nil
	case <-l.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Remove implements Manager.Remove.
func (l *Loop) Remove(ctx context.Context, name string, force bool) error {
	busy := fmt.Errorf("%s stays: %w: wait for the job, or remove the worker by force and fail it", name, github.ErrBusy)
	w, err := ask(ctx, l, func() (*plan.Worker, error) {
		i := slices.IndexFunc(l.pools, func(p *pool) bool { return p.Worker(name) != nil })
		if i < 0 {
			return nil, fmt.Errorf("%w: %q", backend.ErrNotFound, name)
		}
		p := l.pools[i]
		w := p.Worker(name)
		switch {
		case force:
		case w.State == lifecycle.Busy:
			return nil, busy
		case p.Unreachable && w.State != lifecycle.Removing:
			return nil, fmt.Errorf("no credential is left for %s to tell whether %s has a job: remove it by force", p.key.scope, name)
		}
		p.Remove(w, force, l.now)
		l.touch(p)
		return w, nil
	})
	for gone := false; err == nil && !gone; {
		timing.Sleep(ctx, removalLook)
		gone, err = ask(ctx, l, func() (bool, error) {
			if w.State == lifecycle.Busy {
				return false, busy
			}
			return w.Gone(), nil
		})
	}
	return err
}
