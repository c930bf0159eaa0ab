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

// pruneImages prunes each profile that is due.
func (l *Loop) pruneImages() {
	if len(l.prunesDue) == 0 {
		return
	}
	draining := map[string][]*pool{}
	for _, p := range l.drainingPools() {
		draining[p.key.profile] = append(draining[p.key.profile], p)
	}
	for name := range l.prunesDue {
		l.pruneProfile(name, slices.Concat(l.byProfile[name], draining[name]))
	}
	clear(l.prunesDue)
}

// pruneProfile keeps what any pool of a profile needs, which is nothing once they have all gone.
func (l *Loop) pruneProfile(name string, pools []*pool) {
	req := backend.PruneRequest{Owner: l.owner, Profile: name}
	for _, p := range pools {
		if p.Resolving() {
			return // what it is fetching is not yet known to be needed
		}
		needed, _ := p.Images()
		for _, image := range needed {
			if !slices.Contains(req.Keep, image) {
				req.Keep = append(req.Keep, image)
			}
		}
	}
	for _, s := range l.backendsToPrune(pools) {
		l.effects.Go(func() {
			err := prune(l.ctx, s.backend, req)
			if err != nil && l.ctx.Err() == nil {
				l.post(warningRaised{err})
			}
		})
	}
}

// backendsToPrune returns the backends of a profile's pools. The profile may have been on any other under
// an earlier config, so it adds one backend of each host. A profile that has gone is pruned on every backend.
func (l *Loop) backendsToPrune(pools []*pool) (chosen []*backendState) {
	own := map[*backendState]bool{}
	for _, p := range pools {
		for _, s := range p.backends {
			own[s] = true
		}
	}
	hosts := map[string]bool{}
	for _, s := range l.backends {
		if !s.prunes {
			continue
		}
		hostCovered := s.hostName != "" && hosts[s.hostName]
		if len(pools) == 0 || own[s] || !hostCovered {
			chosen = append(chosen, s)
			hosts[s.hostName] = true
		}
	}
	return chosen
}

func prune(ctx context.Context, b backend.Backend, req backend.PruneRequest) error {
	pruner, ok := backend.As[backend.Pruner](b)
	if !ok {
		return nil
	}
	return callWithin(ctx, pruneTimeout, "remove old images", func(ctx context.Context) error { return pruner.Prune(ctx, req) })
}
