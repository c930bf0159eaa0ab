package loop

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// reconcile adopts the listed workers that no pool knows, and notices stopped ones that have gone.
func (l *Loop) reconcile(s *backendState, workers []backend.Worker, began time.Time) {
	parked := map[string]bool{}
	for _, found := range workers {
		parked[found.Name] = found.Phase == backend.Parked
		if m, ok := decodeMetadata(found.Metadata); ok && !s.destroyed[found.Name] {
			l.adopt(plan.Found{Worker: found, Backend: s.backend, Hash: m.hash, Cost: m.cost, Allow: m.allow}, m.pool)
		}
	}
	for _, p := range l.pools {
		for _, w := range p.StoppedOn(s.backend) {
			if !parked[w.Name] {
				p.Vanished(w, began, l.now)
				l.markDirty(p)
			}
		}
	}
}

func (l *Loop) adopt(found plan.Found, key poolKey) {
	if p := l.byKey[key]; p != nil && p.Worker(found.Name) != nil {
		known := p.Worker(found.Name)
		if !known.Gone() {
			return
		}
		p.releaseIO(known)
	}
	p := l.ensurePool(key)
	if found.Cost == nil {
		found.Cost = p.Cost()
	}
	if note := l.formerRunners[found.Name]; note != nil {
		found.Noted = true
		found.Ran = note.Ran
		delete(l.formerRunners, found.Name)
	}
	found.Awaited = l.awaitedBefore(key, found.Name)
	w, live := p.Adopt(found, l.now)
	if live {
		l.follow(p, w)
	}
}

// awaitedBefore reports whether the last process saved jobs that were waiting for a worker.
func (l *Loop) awaitedBefore(key poolKey, worker string) bool {
	return slices.ContainsFunc(l.store.dir.State.Pools, func(record statedir.Pool) bool {
		return key == poolKey{record.Profile, record.Scope} && slices.Contains(record.Awaited, worker)
	})
}
