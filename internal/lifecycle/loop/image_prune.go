package loop

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

const pruneTimeout = 10 * time.Minute

// pruneImages removes a profile's superseded images when the set that it needs has changed.
func (l *Loop) pruneImages(p *pool) {
	needed, settled := p.Images()
	if !settled || slices.Equal(needed, p.images) {
		return
	}
	p.images = needed
	l.pruneProfile(p.key.profile)
}

// pruneProfile keeps what any pool of a profile needs, which is nothing once they have all gone.
func (l *Loop) pruneProfile(profile string) {
	req := backend.PruneRequest{Owner: l.owner, Profile: profile}
	for _, p := range l.pools {
		if p.key.profile != profile {
			continue
		}
		if p.Resolving() {
			return // what it is fetching is not yet known to be needed
		}
		needed, _ := p.Images()
		req.Keep = append(req.Keep, needed...)
	}
	for _, s := range l.backends {
		l.effects.Go(func() {
			err := prune(l.ctx, s.backend, req)
			if err != nil && l.ctx.Err() == nil {
				l.post(warningRaised{err})
			}
		})
	}
}

func prune(ctx context.Context, b backend.Backend, req backend.PruneRequest) error {
	pruner, ok := backend.As[backend.Pruner](b)
	if !ok {
		return nil
	}
	return callWithin(ctx, pruneTimeout, "remove old images", func(ctx context.Context) error { return pruner.Prune(ctx, req) })
}
