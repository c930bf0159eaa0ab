package loop

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

const (
	listEvery    = time.Minute
	listTimeout  = 30 * time.Second
	listRetryCap = 10 * time.Second
)

// backendState is what is known of a backend, whose listing is the truth about which workers
// exist. It is listed at the start, and then now and again for workers that appear late.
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

// stateOf returns nil for a backend that is not tracked.
func (l *Loop) stateOf(b backend.Backend) *backendState { return l.byBackend[b] }

// trackBackend has a backend listed and measured for as long as it is in use.
func (l *Loop) trackBackend(b backend.Backend) {
	if l.stateOf(b) != nil {
		return
	}
	s := &backendState{backend: b}
	l.backends = append(l.backends, s)
	l.byBackend[b] = s
	l.listWorkers(s)
	l.measureDisk(s)
}

func (l *Loop) backendInUse(b backend.Backend) bool {
	return l.fleet.hasBackend(b) || slices.ContainsFunc(l.pools, func(p *pool) bool { return p.Uses(b) })
}

// allBackendsAnswered reports whether every backend has answered once, or failed to.
func (l *Loop) allBackendsAnswered() bool {
	return !slices.ContainsFunc(l.backends, func(s *backendState) bool { return !s.listed && s.err == nil })
}

// workersKnown reports whether a pool's workers have been listed. A removed pool's may be on any backend.
func (l *Loop) workersKnown(p *pool) bool {
	if p.removed() {
		return !slices.ContainsFunc(l.backends, func(s *backendState) bool { return !s.listed })
	}
	return l.stateOf(p.backend).listed
}

// markDirtyOn has the pools stepped that depend on a backend: its own, and the removed ones, whose workers may be on any.
func (l *Loop) markDirtyOn(s *backendState) {
	for _, p := range l.pools {
		if p.backend == s.backend || p.removed() {
			l.markDirty(p)
		}
	}
}

// noteDestroyed keeps a worker from being adopted out of a listing that began before it was destroyed.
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
		workers, err := getWithin(l.ctx, listTimeout, "list workers", func(ctx context.Context) ([]backend.Worker, error) {
			return s.backend.List(ctx, l.owner)
		})
		l.post(workersListed{s, workers, began, err})
	})
}

type workersListed struct {
	state   *backendState
	workers []backend.Worker
	began   time.Time
	err     error
}

func (f workersListed) apply(l *Loop) {
	s := f.state
	if s.err != nil || f.err != nil || !s.listed {
		l.markDirtyOn(s)
	}
	s.err = f.err
	wait := listEvery
	if f.err != nil {
		s.retry.Fail("list", listRetryCap, l.now)
		wait = s.retry.Until.Sub(l.now)
	} else {
		if !s.listed && l.hasUnknownWorker(s, f.workers) {
			l.noteEarlierProcess()
		}
		s.listed = true
		s.retry = plan.Backoff{}
		l.reconcile(s, f.workers, f.began)
		l.findKept(s)
	}
	s.destroyed = nil
	l.removeFormerRunners()
	l.measureDisk(s)
	l.readHostSize(s)

	if !l.backendInUse(s.backend) {
		l.backends = slices.DeleteFunc(l.backends, func(other *backendState) bool { return other == s })
		delete(l.byBackend, s.backend)
		return
	}
	l.postAfter(wait, listDue{s})
}

type listDue struct{ state *backendState }

func (f listDue) apply(l *Loop) { l.listWorkers(f.state) }
