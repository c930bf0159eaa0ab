package loop

import (
	"context"

	"github.com/pitcrew/pitcrew/internal/wrapper"
	"github.com/pitcrew/pitcrew/profile"
)

// changesOf returns the channel on which a profile says that it has changed, or nil.
func changesOf(p profile.Profile) <-chan struct{} {
	notifier, ok := wrapper.As[profile.Notifier](p)
	if !ok {
		return nil
	}
	return notifier.Changed()
}

// updateProfileWatches keeps one watch on each channel of the config's profiles, and ends the others.
func (l *Loop) updateProfileWatches() {
	before := l.profileWatches
	l.profileWatches = map[<-chan struct{}]context.CancelFunc{}
	for _, p := range l.pools {
		changes := p.profileChanges
		if changes == nil || l.profileWatches[changes] != nil {
			continue
		}
		stop := before[changes]
		delete(before, changes)
		if stop == nil {
			stop = l.watchProfile(changes)
		}
		l.profileWatches[changes] = stop
	}
	for _, stop := range before {
		stop()
	}
}

func (l *Loop) watchProfile(changes <-chan struct{}) (stop context.CancelFunc) {
	ctx, stop := context.WithCancel(l.ctx)
	l.effects.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case _, open := <-changes:
				l.post(profileChanged{changes})
				if !open {
					return
				}
			}
		}
	})
	return stop
}

type profileChanged struct{ changes <-chan struct{} }

func (f profileChanged) apply(l *Loop) {
	for _, p := range l.pools {
		if p.profileChanges == f.changes {
			p.Capacity = p.profile.Capacity(l.now)
			l.markDirty(p)
		}
	}
}
