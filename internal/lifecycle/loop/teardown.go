package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Teardown implements Manager.Teardown.
func (l *Loop) Teardown(ctx context.Context) error {
	defer context.AfterFunc(ctx, l.detach)()
	return l.run(context.WithoutCancel(ctx), true, func() error { return l.deleteScaleSetsAndImages(ctx) })
}

// deleteScaleSetsAndImages removes what outlives a drain. The loop has stopped.
func (l *Loop) deleteScaleSetsAndImages(ctx context.Context) error {
	if !l.finished() {
		return errors.New("stopped before every worker was gone: run teardown again")
	}
	var faults []error
	for _, s := range l.backends {
		faults = append(faults, s.err)
	}
	for _, p := range l.pools {
		for _, w := range p.Workers {
			if !w.Gone() {
				faults = append(faults, fmt.Errorf("there is no longer a credential for %s, so it is unknown whether %s has a job: force the teardown", p.key.scope, w.Name))
			}
		}
	}
	// A scale set goes only once no worker can be running a job of it.
	if err := errors.Join(faults...); err != nil {
		return err
	}

	var kept []statedir.ScaleSet
	for _, set := range l.store.state.ScaleSets {
		if err := l.deleteScaleSet(ctx, set); err != nil {
			kept = append(kept, set)
			faults = append(faults, err)
		}
	}
	l.store.state.ScaleSets = kept
	if len(kept) == 0 {
		clear(l.store.records)
	}
	for _, s := range l.backends {
		faults = append(faults, l.removeAllKept(ctx, s.backend))
		faults = append(faults, prune(ctx, s.backend, backend.PruneRequest{Owner: l.owner}))
	}
	return errors.Join(faults...)
}

func (l *Loop) deleteScaleSet(ctx context.Context, set statedir.ScaleSet) error {
	what := fmt.Sprintf("scale set %s at %s", set.Name, set.Scope)
	scope := l.findScope(set.Scope, nil)
	if scope == nil {
		return fmt.Errorf("%s was not removed, because there is no longer a credential for it: add that URL to the config", what)
	}
	listener := scope.Listener(github.ScaleSet{Name: set.Name, RunnerGroup: set.RunnerGroup})
	err := callWithin(ctx, callTimeout, "delete "+what, func(ctx context.Context) error {
		runners, err := listener.Runners(ctx)
		for _, r := range runners {
			if plan.Owns(l.owner, r.Name) {
				err = errors.Join(err, listener.Deregister(ctx, r.Name))
			} else if !r.Elsewhere {
				return fmt.Errorf("it holds another installation's runner, %s: tear that one down too", r.Name)
			}
		}
		if err != nil {
			return err
		}
		deleter, ok := github.ListenerAs[github.Deleter](listener)
		if !ok {
			return fmt.Errorf("its listener, %T, is not a github.Deleter: if it wraps one, give it a method Unwrap() github.Listener", listener)
		}
		return deleter.Delete(ctx)
	})
	if err == nil {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Notice, Message: "deleted " + what})
	}
	return err
}
