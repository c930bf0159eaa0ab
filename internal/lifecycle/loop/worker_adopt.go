package loop

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// reconcile adopts the listed workers that no pool knows, and notices stopped ones that have gone.
func (l *Loop) reconcile(s *backendState, workers []backend.Worker, began time.Time) {
	parked := map[string]bool{}
	for _, found := range workers {
		parked[found.Name] = found.Phase == backend.Parked
		if m, ok := decodeMetadata(found.Metadata); ok && !l.destroyedSince[s][found.Name] {
			l.adoptOrPostpone(plan.Found{Worker: found, Backend: s.backend, Hash: m.hash, Cost: m.cost, Allow: m.allow, JobHook: m.jobHook}, m.pool)
		}
	}
	for _, p := range s.pools {
		for _, w := range p.StoppedOn(s.backend) {
			if !parked[w.Name] {
				p.Vanished(w, began, l.now)
				l.markDirty(p)
			}
		}
	}
}

// A foundWorker is a listed worker and its pool.
type foundWorker struct {
	plan.Found
	pool poolKey
}

// adoptOrPostpone lets a pool's own backend answer first. Backends that share a host list each
// other's workers, and a call through another would bypass a wrapper around the pool's.
func (l *Loop) adoptOrPostpone(found plan.Found, key poolKey) {
	if p := l.byKey[key]; p != nil && !p.removed() {
		if own := l.stateOf(p.backend); !own.answered() {
			own.postponed = append(own.postponed, foundWorker{found, key})
			return
		}
	}
	l.adopt(found, key)
}

// adoptPostponed adopts the workers that waited for a backend's answer, and that it did not list.
func (l *Loop) adoptPostponed(s *backendState) {
	for _, w := range s.postponed {
		if l.destroyedSince[s][w.Name] {
			continue
		}
		l.trackBackend(w.Backend) // a reload may have dropped it since
		l.adopt(w.Found, w.pool)
	}
	s.postponed = nil
}

func (l *Loop) adopt(found plan.Found, key poolKey) {
	if p := l.byKey[key]; p != nil && p.Worker(found.Name) != nil {
		known := p.Worker(found.Name)
		if !known.Gone() {
			if found.Backend == p.backend && known.CanMoveTo(p.backend) {
				p.MoveTo(known, p.backend)
				l.markDirty(p)
			}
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
	l.stateOf(found.Backend).addPool(p)
	found.Awaited = slices.Contains(l.store.awaitedBefore[key], found.Name)
	w, live := p.Adopt(found, l.now)
	if live {
		l.follow(p, w)
	}
}

// hasUnknownWorker reports whether a listing has a worker that this process has neither made nor adopted. A backend
// that a reload brings may list those of the backend that it replaces.
func (l *Loop) hasUnknownWorker(s *backendState, workers []backend.Worker) bool {
	return slices.ContainsFunc(workers, func(found backend.Worker) bool {
		m, _ := decodeMetadata(found.Metadata) // a worker without any is in no pool
		p := l.byKey[m.pool]
		known := p != nil && p.Worker(found.Name) != nil
		return !known && !l.destroyedSince[s][found.Name]
	})
}

// noteEarlierProcess takes in that workers were there before this process. If it began with no
// state, that state was lost. A listener cannot tell so when its scale set is gone too.
func (l *Loop) noteEarlierProcess() {
	if len(l.store.dir.State.Pools) > 0 {
		return
	}
	for _, p := range l.pools {
		p.SuspectBacklog()
		l.markDirty(p)
	}
}
