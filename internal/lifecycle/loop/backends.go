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
	backend  backend.Backend
	hostName string // empty if it cannot name its host
	prunes   bool   // it is a Pruner
	// pools holds those that the config puts on it, and those that may still have a worker or a revision there.
	pools  []*pool
	listed bool
	disk   disk
	size   size
	err    error
	retry  plan.Backoff
	// postponed holds the workers of its pools that other backends have listed before it has answered.
	postponed []foundWorker
}

// answered reports whether the backend has been listed, or has failed to be.
func (s *backendState) answered() bool { return s.listed || s.err != nil }

// stateOf returns nil for a backend that is not tracked.
func (l *Loop) stateOf(b backend.Backend) *backendState { return l.byBackend[b] }

// trackBackend has a backend listed and measured for as long as it is in use.
func (l *Loop) trackBackend(b backend.Backend) {
	if l.stateOf(b) != nil {
		return
	}
	s := &backendState{backend: b}
	_, s.prunes = backend.As[backend.Pruner](b)
	if meter, ok := backend.As[backend.UsageMeter](b); ok {
		s.hostName = meter.Host()
	}
	l.backends = append(l.backends, s)
	l.byBackend[b] = s
	l.listWorkers(s)
	l.measureDisk(s)
}

// addPool notes that a pool uses the backend.
func (s *backendState) addPool(p *pool) {
	if !slices.Contains(p.backends, s) {
		p.backends = append(p.backends, s)
		s.pools = append(s.pools, p)
	}
}

// dropFormerPools takes the pools that no longer use a backend off its list.
func (l *Loop) dropFormerPools(s *backendState) {
	var users []*pool
	for _, p := range s.pools {
		dropped := l.byKey[p.key] != p
		if !dropped && (p.backend == s.backend || p.Uses(s.backend)) {
			users = append(users, p)
			continue
		}
		p.backends = slices.DeleteFunc(p.backends, func(other *backendState) bool { return other == s })
	}
	s.pools = users
}

func (l *Loop) backendInUse(s *backendState) bool {
	return len(s.pools) > 0 || slices.Contains(l.fleet.FormerBackends, s.backend)
}

func (l *Loop) forgetBackend(s *backendState) {
	l.backends = slices.DeleteFunc(l.backends, func(other *backendState) bool { return other == s })
	delete(l.byBackend, s.backend)
	l.updateHostSize()
}

// allBackendsAnswered reports whether every backend has answered once, or failed to.
func (l *Loop) allBackendsAnswered() bool {
	return !slices.ContainsFunc(l.backends, func(s *backendState) bool { return !s.answered() })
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
	for _, p := range s.pools {
		if p.backend == s.backend {
			l.markDirty(p)
		}
	}
	for _, p := range l.drainingPools() {
		l.markDirty(p)
	}
}

// noteDestroyed keeps a worker from being adopted out of a listing that began before it was destroyed.
func (l *Loop) noteDestroyed(name string) {
	for _, destroyed := range l.destroyedSince {
		destroyed[name] = true
	}
}

func (l *Loop) listWorkers(s *backendState) {
	l.destroyedSince[s] = map[string]bool{}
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
	l.adoptPostponed(s)
	delete(l.destroyedSince, s)
	l.removeFormerRunners()
	l.measureDisk(s)
	l.readHostSize(s)

	l.dropFormerPools(s)
	if !l.backendInUse(s) {
		l.forgetBackend(s)
		return
	}
	l.postAfter(wait, listDue{s})
}

type listDue struct{ state *backendState }

func (f listDue) apply(l *Loop) { l.listWorkers(f.state) }
