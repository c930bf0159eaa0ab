package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// removalCheck is how often Remove looks at its worker.
	removalCheck = 50 * time.Millisecond
	// saveGrace is how long after its context has ended a pause still waits to be saved.
	saveGrace = time.Second
)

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
		l.markAllDirty()
		return l.store.setPaused(profile, paused), nil
	})
	if err != nil {
		return err
	}
	// The change is in force, so no error from here on may read as a refusal.
	late, cancel := timing.Linger(ctx, saveGrace)
	defer cancel()
	select {
	case err := <-saved:
		if err != nil {
			return fmt.Errorf("done, but a restart would undo it: %w", err)
		}
		return nil
	case <-late.Done():
		return errors.New("done, but a restart could undo it: the state directory is slow to save it")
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
		l.markDirty(p)
		return w, nil
	})
	if err != nil {
		return err
	}
	return l.awaitRemoval(ctx, w, busy)
}

// awaitRemoval waits for a dismissed worker to go, and returns busy if GitHub says that it has a job.
func (l *Loop) awaitRemoval(ctx context.Context, w *plan.Worker, busy error) error {
	look := func() (gone bool, err error) {
		if w.State == lifecycle.Busy {
			return false, busy
		}
		return w.Gone(), nil
	}
	for {
		timing.Sleep(ctx, removalCheck)
		gone, err := ask(context.WithoutCancel(ctx), l, look)
		stopped := errors.Is(err, errStopped)
		if stopped {
			gone, err = look() // nothing changes a worker once the loop has stopped
		}
		switch {
		case gone || err != nil:
			return err
		case stopped:
			return fmt.Errorf("%s may still exist: %w", w.Name, errStopped)
		case ctx.Err() != nil:
			return fmt.Errorf("%s is still being removed: %w", w.Name, ctx.Err())
		}
	}
}
