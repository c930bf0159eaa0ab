package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Loop is the engine inside a Manager, whose methods document its own.
type Loop struct {
	admitter  admission.Admitter
	observers []lifecycle.Observer
	recorder  lifecycle.Recorder // may be nil

	started  atomic.Bool
	facts    chan fact
	stopped  chan struct{} // closed once no more facts are taken in
	detach   func()
	detached <-chan struct{} // closed by detach

	// Run sets these before the first effect.
	owner     string
	startedAt time.Time
	ctx       context.Context // of every effect; it outlives Run's, so that a drain can work
	effects   sync.WaitGroup

	// The rest belongs to the loop's goroutine.
	now      time.Time
	fleet    Fleet
	stopping bool
	// pools holds those of the fleet, in its order, and then the removed ones that still drain.
	pools     []*pool
	byKey     map[poolKey]*pool
	dirty     []*pool
	backends  []*backendState
	byBackend map[backend.Backend]*backendState
	admission admissionClient
	store     store
	queues    []*queue
	// byProfile holds the pools of the fleet, in its order.
	byProfile map[string][]*pool
	// occupied holds the pools that had a worker when they were last stepped.
	occupied map[*pool]bool
	// destroyedSince names, for each backend with a listing in flight, the workers destroyed since it began.
	destroyedSince map[*backendState]map[string]bool
	// hostSize is the largest that a backend reports, or nil if none has. Sizes are
	// not added up: an engine's VM lives inside the Mac that another backend sees.
	hostSize profile.Quantities
	// scopes holds the fleet's first scope for each URL.
	scopes map[string]github.Scope
	// prunesDue names the profiles whose images are to be pruned once the pools have been stepped.
	prunesDue map[string]bool
	// profileWatches holds, by a profile's channel, the function that stops watching it.
	profileWatches map[<-chan struct{}]context.CancelFunc
	// formerRunners holds, by name, the runners of earlier processes whose workers have not been found.
	formerRunners map[string]*formerRunner
	// recordings holds the calls of Record that have not returned.
	recordings map[*recording]bool
}

// New returns a loop that has yet to run. The recorder may be nil.
func New(fleet Fleet, admitter admission.Admitter, observers []lifecycle.Observer, recorder lifecycle.Recorder) *Loop {
	detached := make(chan struct{})
	return &Loop{
		admitter:       admitter,
		observers:      observers,
		recorder:       recorder,
		fleet:          fleet,
		facts:          make(chan fact, 256),
		stopped:        make(chan struct{}),
		detach:         sync.OnceFunc(func() { close(detached) }),
		detached:       detached,
		byKey:          map[poolKey]*pool{},
		byBackend:      map[backend.Backend]*backendState{},
		occupied:       map[*pool]bool{},
		destroyedSince: map[*backendState]map[string]bool{},
		prunesDue:      map[string]bool{},
		recordings:     map[*recording]bool{},
	}
}

// Run implements Manager.Run.
func (l *Loop) Run(ctx context.Context) error { return l.run(ctx, false, func() error { return nil }) }

// Detach implements Manager.Detach.
func (l *Loop) Detach() { l.detach() }

// run serves, or only drains if it begins stopping, and calls last once every effect has ended.
func (l *Loop) run(ctx context.Context, stopping bool, last func() error) (err error) {
	ranBefore := l.started.Swap(true)
	if ranBefore {
		return errors.New("a manager runs only once")
	}
	stopFacts := sync.OnceFunc(func() { close(l.stopped) })
	defer stopFacts()

	dir, err := statedir.Open(l.fleet.StateDir, l.fleet.Instance)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	l.owner = dir.State.Owner
	l.startedAt = time.Now()
	l.store = newStore(dir)
	l.stopping = stopping

	l.admission.member, err = l.admitter.Join(ctx, admission.JoinRequest{Owner: l.owner})
	if err != nil {
		return fmt.Errorf("join admission: %w", err)
	}
	var cancelEffects context.CancelFunc
	l.ctx, cancelEffects = context.WithCancel(context.WithoutCancel(ctx))
	l.startObservers()
	defer l.flushObservers()

	l.effects.Go(func() { l.watchStore(dir) })
	l.now = time.Now()
	l.readRunnerNotes()
	l.begin()
	l.serve(ctx)

	stopFacts()
	l.awaitRecorders(false)
	cancelEffects()
	l.effects.Wait()
	l.awaitRecorders(true)
	for _, p := range l.pools {
		p.stopTimer()
	}
	l.leaveAdmission(ctx)
	defer l.saveLast()
	return last()
}

// begin sets up the pools of the config, and those that an earlier process left unfinished.
func (l *Loop) begin() {
	if warning := l.store.dir.Warning; warning != "" {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
	}
	l.saveRunTimes()
	l.configure(l.fleet)
	for _, record := range l.store.dir.State.Pools {
		if len(record.Due) == 0 && len(record.Charge) == 0 {
			continue
		}
		p := l.ensurePool(poolKey{record.Profile, record.Scope})
		for _, name := range record.Due {
			p.AdoptRunner(name, l.now)
		}
	}
	l.postAfter(firstListWait, firstListOverdue{})
}

// serve takes in facts until the shutdown is complete.
func (l *Loop) serve(ctx context.Context) {
	shutdown := ctx.Done()
	for {
		l.act()
		if l.finished() {
			return
		}
		select {
		case first := <-l.facts:
			l.now = time.Now()
			first.apply(l)
			// What has queued up meanwhile is planned for in one go.
			for range len(l.facts) {
				next := <-l.facts
				next.apply(l)
			}
		case <-l.admission.member.Changed():
			l.now = time.Now()
			l.admission.stale = true
		case <-shutdown:
			if l.fleet.Detach {
				return
			}
			shutdown = nil
			l.now = time.Now()
			l.stopping = true
			l.markAllDirty()
		case <-l.detached:
			return
		}
	}
}

// act steps every pool that has changed, and passes the result on to admission and the state directory.
func (l *Loop) act() {
	for _, p := range l.dirty {
		p.dirty = false
		l.step(p)
	}
	l.dirty = l.dirty[:0]
	l.dropEmptyPools()
	l.pruneImages()
	l.syncAdmission()
	l.save()
}

// finished reports whether a shutdown has nothing left to wait for.
func (l *Loop) finished() bool {
	if !l.stopping || !l.allBackendsAnswered() {
		return false
	}
	for _, p := range l.pools {
		if !p.Drained() || p.session != nil {
			return false
		}
	}
	return true
}
