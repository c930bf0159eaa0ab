package github

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

func (l *listener) Register(ctx context.Context, name string) (Registration, error) {
	l.scope.runnerIDs.Remove(name)
	var registration Registration
	var waited bool
	leave := func() {}
	err := l.withRetries(ctx, func() (err error) {
		registration, err = l.register(ctx, name)
		if throttled(err) && !waited {
			waited = true
			l.throttled.Add(1)
			notify(l.changed)
			leave = l.scope.awaitTurn(ctx)
		}
		return err
	})
	if !waited {
		return registration, err
	}
	leave()
	l.throttled.Add(-1)
	notify(l.changed)
	if err != nil && ctx.Err() != nil {
		// The wait used up the time, even if the limit ended just before it did.
		err = fmt.Errorf("%w (%w)", l.scope.explain(&scaleset.Error{Throttled: true}), ctx.Err())
	}
	return registration, err
}

func (l *listener) register(ctx context.Context, name string) (Registration, error) {
	set, err := l.ensureSet(ctx)
	if err != nil {
		return Registration{}, err
	}
	if l.want.SelfUpdate && set.Settings != l.settings() {
		// Listen does this too, and reports a failure. But a pool with a backlog
		// does not listen until a runner has connected.
		_, _ = l.applySettings(ctx, set)
	}
	id, config, err := l.scope.client.Register(ctx, set.ID, name)
	if errors.Is(err, scaleset.ErrTaken) {
		if err := l.freeName(ctx, set.ID, name); err != nil {
			return Registration{}, err
		}
		id, config, err = l.scope.client.Register(ctx, set.ID, name)
	}
	if errors.Is(err, scaleset.ErrGone) {
		l.forgetSet(set.ID)
	}
	if err != nil {
		return Registration{}, err
	}
	l.scope.runnerIDs.Add(name, id)
	return Registration{ScaleSetID: set.ID, JITConfig: config}, nil
}

// freeName removes the runner that an attempt left behind when its reply was
// lost. GitHub gives out a runner's config only once.
func (l *listener) freeName(ctx context.Context, set int64, name string) error {
	runner, found, err := l.scope.client.FindRunner(ctx, name)
	if !found {
		return err
	}
	if runner.SetID != set {
		return access.Refuse("%s already has a runner named %q outside this scale set: use another name", l.scope.at, name)
	}
	return l.scope.client.RemoveRunner(ctx, runner.ID)
}

func (l *listener) Deregister(ctx context.Context, name string) error {
	return l.withRetries(ctx, func() error {
		id, known := l.scope.runnerIDs.Peek(name)
		if !known {
			runner, found, err := l.scope.client.FindRunner(ctx, name)
			if !found {
				return err
			}
			id = runner.ID
		}
		err := l.scope.client.RemoveRunner(ctx, id)
		if err == nil {
			l.scope.runnerIDs.Remove(name)
		}
		return err
	})
}

func (l *listener) Runners(ctx context.Context) ([]Runner, error) {
	var runners []Runner
	err := l.withRetries(ctx, func() error {
		set, found, err := l.findSet(ctx)
		if err != nil {
			return err
		}
		all, err := l.scope.listing.Get(ctx, l.scope.listRunners)
		runners = slices.Grow(runners, len(all))
		for _, runner := range all {
			if runner.SetID != 0 {
				runners = append(runners, Runner{Name: runner.Name, Offline: runner.Offline(), Elsewhere: !found || runner.SetID != set.ID})
			}
		}
		return err
	})
	return runners, err
}
