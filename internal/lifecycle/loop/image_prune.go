package loop

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

const pruneTimeout = 10 * time.Minute

// noteImages has a profile's superseded images removed when the set that one of its pools needs has changed.
func (l *Loop) noteImages(p *pool) {
	needed, settled := p.Images()
	if !settled || slices.Equal(needed, p.images) {
		return
	}
	p.images = needed
	l.prunesDue[p.key.profile] = true
}

// pruneImages prunes each profile that is due. It keeps what any pool of the profile needs, which is nothing once they have all gone.
func (l *Loop) pruneImages() {
	if len(l.prunesDue) == 0 {
		return
	}
	keep := map[string][]string{}
	for _, p := range l.pools {
		name := p.key.profile
		switch {
		case !l.prunesDue[name]:
		case p.Resolving():
			delete(l.prunesDue, name) // what it is fetching is not yet known to be needed
		default:
			needed, _ := p.Images()
			keep[name] = append(keep[name], needed...)
		}
	}
	for name := range l.prunesDue {
		l.pruneEverywhere(backend.PruneRequest{Owner: l.owner, Profile: name, Keep: keep[name]})
	}
	clear(l.prunesDue)
}

// pruneEverywhere asks every backend, as the profile may have been on another under an earlier config.
func (l *Loop) pruneEverywhere(req backend.PruneRequest) {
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
