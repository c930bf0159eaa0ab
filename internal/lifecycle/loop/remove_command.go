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

// removalCheck is how often Remove looks at its worker.
const removalCheck = 50 * time.Millisecond

// Remove implements Manager.Remove.
func (l *Loop) Remove(ctx context.Context, name string, force bool) error {
	place, err := ask(ctx, l, func() (*keptPlace, error) { return l.placeOfKept(name), nil })
	if err != nil {
		return err
	}
	w, err := ask(ctx, l, func() (*plan.Worker, error) { return l.beginRemoval(name, force) })
	if err == nil {
		err = l.awaitRemoval(ctx, w)
	}
	gone := err == nil || errors.Is(err, backend.ErrNotFound)
	if !gone || place == nil {
		return err
	}
	defer l.post(keptSweepDue{*place})
	return place.keeper.RemoveKept(ctx, name)
}

func (l *Loop) beginRemoval(name string, force bool) (*plan.Worker, error) {
	i := slices.IndexFunc(l.pools, func(p *pool) bool { return p.Worker(name) != nil })
	if i < 0 {
		return nil, fmt.Errorf("%w: %q", backend.ErrNotFound, name)
	}
	p := l.pools[i]
	w := p.Worker(name)
	switch {
	case force:
	case w.State == lifecycle.Busy:
		return nil, busyError(name)
	case p.NoCredential && w.State != lifecycle.Removing:
		return nil, fmt.Errorf("there is no longer a credential for %s, so it is unknown whether %s has a job: force the removal", p.key.scope, name)
	}
	p.Remove(w, force, l.now)
	l.markDirty(p)
	return w, nil
}

// awaitRemoval waits for a dismissed worker to go, and fails if GitHub says that it has a job.
func (l *Loop) awaitRemoval(ctx context.Context, w *plan.Worker) error {
	check := func() (gone bool, err error) {
		if w.State == lifecycle.Busy {
			return false, busyError(w.Name)
		}
		return w.Gone(), nil
	}
	for {
		timing.Sleep(ctx, removalCheck)
		gone, err := ask(context.WithoutCancel(ctx), l, check)
		stopped := errors.Is(err, errStopped)
		if stopped {
			gone, err = check() // nothing changes a worker once the loop has stopped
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

func busyError(worker string) error {
	return fmt.Errorf("%s was not removed: %w: wait for the job to end, or force the removal, which fails the job", worker, github.ErrBusy)
}
