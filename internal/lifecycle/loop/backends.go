package loop

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

const (
	listEvery    = time.Minute
	listTimeout  = 30 * time.Second
	listRetryCap = 10 * time.Second
	// firstListWait is how long a slow backend may hold up the first grant.
	// After that its pools' last charge stands in for their workers.
	firstListWait = 3 * time.Second
)

// backendState is a backend whose listing is the truth about which workers exist. It
// is listed at the start, and then now and again for workers that appear late.
type backendState struct {
	backend backend.Backend
	listed  bool
	disk    disk
	size    size
	err     error
	retry   plan.Backoff
	// destroyed names the workers destroyed since the listing in flight began. It
	// is nil if none is in flight.
	destroyed map[string]bool
}

func (l *Loop) stateOf(b backend.Backend) *backendState {
	for _, s := range l.backends {
		if s.backend == b {
			return s
		}
	}
	return nil
}

func (l *Loop) trackBackend(b backend.Backend) {
	if l.stateOf(b) == nil {
		s := &backendState{backend: b}
		l.backends = append(l.backends, s)
		l.listWorkers(s)
		l.measureDisk(s)
	}
}

// allBackendsAnswered reports whether every backend has answered once, or failed to.
func (l *Loop) allBackendsAnswered() bool {
	return !slices.ContainsFunc(l.backends, func(s *backendState) bool { return !s.listed && s.err == nil })
}

// workersKnown reports whether a pool's workers are known. A removed pool's may be on any backend.
func (l *Loop) workersKnown(p *pool) bool {
	if p.removed() {
		return !slices.ContainsFunc(l.backends, func(s *backendState) bool { return !s.listed })
	}
	return l.stateOf(p.backend).listed
}

func (l *Loop) noteDestroyed(name string) {
	for _, s := range l.backends {
		if s.destroyed != nil {
			s.destroyed[name] = true
		}
	}
}

func (l *Loop) listWorkers(s *backendState) {
	s.destroyed = map[string]bool{}
	began := l.now
	l.effects.Go(func() {
		var workers []backend.Worker
		err := callWithin(l.ctx, listTimeout, "list workers", func(ctx context.Context) (err error) {
			workers, err = s.backend.List(ctx, l.owner)
			return err
		})
		l.post(func() { l.takeListing(s, workers, err, began) })
	})
}

func (l *Loop) takeListing(s *backendState, workers []backend.Worker, err error, began time.Time) {
	if s.err != nil || err != nil || !s.listed {
		l.markAllDirty()
	}
	wait := listEvery
	if s.err = err; err != nil {
		s.retry.Fail("list", listRetryCap, l.now)
		wait = s.retry.Until.Sub(l.now)
	} else {
		s.listed, s.retry = true, plan.Backoff{}
		l.reconcile(s, workers, began)
	}
	s.destroyed = nil
	l.removeFormerRunners()
	l.measureDisk(s)
	l.readHostSize(s)

	inUse := slices.Contains(l.fleet.FormerBackends, s.backend) ||
		slices.ContainsFunc(l.fleet.Pools, func(p PoolConfig) bool { return p.Backend == s.backend })
	if !inUse && !slices.ContainsFunc(l.pools, func(p *pool) bool { return p.Uses(s.backend) }) {
		l.backends = slices.DeleteFunc(l.backends, func(other *backendState) bool { return other == s })
		return
	}
	l.after(wait, func() { l.listWorkers(s) })
}

// reconcile adopts the workers that no pool knows, and notices stopped ones that have gone.
func (l *Loop) reconcile(s *backendState, workers []backend.Worker, began time.Time) {
	parked := map[string]bool{}
	for _, found := range workers {
		parked[found.Name] = found.Phase == backend.Parked
		if m, ok := decodeMetadata(found.Metadata); ok && !s.destroyed[found.Name] {
			l.adopt(plan.Found{Worker: found, Backend: s.backend, Hash: m.hash, Cost: m.cost, Allow: m.allow}, m.pool)
		}
	}
	for _, p := range l.pools {
		for _, w := range p.Parkings(s.backend) {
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
		p.release(known)
	}
	p := l.ensurePool(key)
	if found.Cost == nil {
		found.Cost = p.Cost()
	}
	if note := l.formerRunners[found.Name]; note != nil {
		found.Noted, found.Ran = true, note.Ran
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
