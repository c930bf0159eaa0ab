package github

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/memo"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// keepSet is long, because any call tells when the set is gone.
const keepSet = 365 * 24 * time.Hour

type listener struct {
	scope *scope
	want  ScaleSet // with at least one label

	set     memo.Value[scaleset.Set]
	created atomic.Int64 // the last set that was made with want's labels

	// Register tells Listen of these through changed.
	current   atomic.Int64 // the last set found or made
	throttled atomic.Int32 // registrations that have met a rate limit and not yet returned
	changed   chan struct{}
}

var _ Deleter = (*listener)(nil)

func (l *listener) Delete(ctx context.Context) error {
	return l.withRetries(ctx, func() error {
		set, found, err := l.findSet(ctx)
		if !found {
			return err
		}
		defer l.forgetSet(set.ID)
		return l.scope.client.DeleteSet(ctx, set.ID)
	})
}

// ensureSet returns the scale set, which it creates if need be.
func (l *listener) ensureSet(ctx context.Context) (scaleset.Set, error) {
	if err := l.scope.mayServe(ctx); err != nil {
		return scaleset.Set{}, err
	}
	return l.set.Get(ctx, func(ctx context.Context) (scaleset.Set, time.Duration, error) {
		set, found, err := l.findSet(ctx)
		if err == nil && !found {
			set, err = l.createSet(ctx)
		}
		if err != nil {
			return scaleset.Set{}, 0, err
		}
		l.current.Store(set.ID)
		notify(l.changed)
		return set, keepSet, nil
	})
}

func (l *listener) findSet(ctx context.Context) (set scaleset.Set, found bool, err error) {
	group, err := l.scope.groupID(ctx, l.want.RunnerGroup)
	if err != nil {
		return scaleset.Set{}, false, err
	}
	return l.scope.client.FindSet(ctx, group, l.want.Name)
}

func (l *listener) createSet(ctx context.Context) (scaleset.Set, error) {
	group, err := l.scope.groupID(ctx, l.want.RunnerGroup)
	if err != nil {
		return scaleset.Set{}, err
	}
	asked := scaleset.Set{Name: l.want.Name, GroupID: group, Settings: l.settings()}
	for _, label := range l.want.Labels {
		asked.Labels = append(asked.Labels, scaleset.Label{Type: "System", Name: label})
	}
	set, err := l.scope.client.CreateSet(ctx, asked)
	if errors.Is(err, scaleset.ErrTaken) {
		if theirs, found, _ := l.findSet(ctx); found {
			return theirs, nil
		}
	}
	if err == nil {
		l.created.Store(set.ID)
	}
	return set, err
}

func (l *listener) settings() scaleset.Settings {
	return scaleset.Settings{DisableUpdate: !l.want.SelfUpdate}
}

// applySettings gives the set the settings that are wanted. It returns the set as it is afterwards.
func (l *listener) applySettings(ctx context.Context, set scaleset.Set) (scaleset.Set, error) {
	ctx, cancel := context.WithTimeout(ctx, optionalCallTimeout)
	defer cancel()
	updated := set
	updated.Settings = l.settings()
	if err := l.scope.client.UpdateSet(ctx, updated); err != nil {
		return set, l.scope.explain(err)
	}
	l.forgetSet(set.ID)
	return updated, nil
}

// forgetSet makes the next call look the set up again, unless another call already has.
func (l *listener) forgetSet(id int64) {
	l.set.Forget(func(set scaleset.Set) bool { return set.ID == id })
}

// notify wakes whoever waits on a channel with a buffer of one, now or next.
func notify(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
