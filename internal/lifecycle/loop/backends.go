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
	// surveyPatience is how long a slow backend may hold up the first grant.
	// After that its pools' last charge stands in for their workers.
	surveyPatience = 3 * time.Second
)

// source is a backend whose listing is the truth about which workers exist. It
// is listed at the start, and then now and again for workers that appear late.
type source struct {
	backend backend.Backend
	listed  bool
	disk    disk
	size    size
	err     error
	retry   plan.Backoff
	// buried names the workers destroyed since the listing in flight began. It
	// is nil if none is in flight.
	buried map[string]bool
}

func (l *Loop) source(b backend.Backend) *source {
	for _, s := range l.sources {
		if s.backend == b {
			return s
		}
	}
	return nil
}

func (l *Loop) watch(b backend.Backend) {
	if l.source(b) == nil {
		s := &source{backend: b}
		l.sources = append(l.sources, s)
		l.list(s)
		l.measure(s)
	}
}

// surveyed reports whether every backend has answered once, or failed to.
func (l *Loop) surveyed() bool {
	return !slices.ContainsFunc(l.sources, func(s *source) bool { return !s.listed && s.err == nil })
}

// listed reports whether a pool's workers are known. A removed pool's may be on any backend.
func (l *Loop) listed(p *pool) bool {
	if p.removed() {
		return !slices.ContainsFunc(l.sources, func(s *source) bool { return !s.listed })
	}
	return l.source(p.backend).listed
}

func (l *Loop) bury(name string) {
	for _, s := range l.sources {
		if s.buried != nil {
			s.buried[name] = true
		}
	}
}

func (l *Loop) list(s *source) {
	s.buried = map[string]bool{}
	began := l.now
	l.effects.Go(func() {
		var workers []backend.Worker
		err := within(l.ctx, listTimeout, "list workers", func(ctx context.Context) (err error) {
			workers, err = s.backend.List(ctx, l.owner)
			return err
		})
		l.post(func() { l.takeListing(s, workers, err, began) })
	})
}

func (l *Loop) takeListing(s *source, workers []backend.Worker, err error, began time.Time) {
	if s.err != nil || err != nil || !s.listed {
		l.touchAll()
	}
	wait := listEvery
	if s.err = err; err != nil {
		s.retry.Fail("list", listRetryCap, l.now)
		wait = s.retry.Until.Sub(l.now)
	} else {
		s.listed, s.retry = true, plan.Backoff{}
		l.reconcile(s, workers, began)
	}
	s.buried = nil
	l.removeFormerRunners()
	l.measure(s)
	l.gauge(s)

	inUse := slices.Contains(l.fleet.FormerBackends, s.backend) ||
		slices.ContainsFunc(l.fleet.Pools, func(p PoolConfig) bool { return p.Backend == s.backend })
	if !inUse && !slices.ContainsFunc(l.pools, func(p *pool) bool { return p.Uses(s.backend) }) {
		l.sources = slices.DeleteFunc(l.sources, func(other *source) bool { return other == s })
		return
	}
	l.after(wait, func() { l.list(s) })
}

// reconcile adopts the workers that no pool knows, and notices stopped ones that have gone.
func (l *Loop) reconcile(s *source, workers []backend.Worker, began time.Time) {
	parked := map[string]bool{}
	for _, found := range workers {
		parked[found.Name] = found.Phase == backend.Parked
		if m, ok := decodeMarks(found.Metadata); ok && !s.buried[found.Name] {
			l.adopt(plan.Found{Worker: found, Backend: s.backend, Hash: m.hash, Cost: m.cost, Allow: m.allow}, m.pool)
		}
	}
	for _, p := range l.pools {
		for _, w := range p.Parkings(s.backend) {
			if !parked[w.Name] {
				p.Vanished(w, began, l.now)
				l.touch(p)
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
	p := l.pool(key)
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
