// Package loop runs a manager's pools: it takes each worker from its creation to
// its removal, and reports on the way. Package plan makes the decisions.
package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Loop is the engine inside a Manager, whose methods document its own.
//
// One goroutine owns the state of every pool. It takes in facts, asks the pure
// plan what to do, and runs each effect in a goroutine of its own, whose result
// comes back as a fact. It does no I/O and does not poll.
type Loop struct {
	admitter  admission.Admitter
	observers []lifecycle.Observer
	recorder  lifecycle.Recorder // may be nil

	started  atomic.Bool
	facts    chan func()
	stopped  chan struct{} // closed once no more facts are taken in
	detach   func()
	detached <-chan struct{} // closed by detach

	// Run sets these before the first effect.
	owner   string
	ctx     context.Context // of every effect; it outlives Run's, so that a drain can work
	effects sync.WaitGroup

	// The rest belongs to the loop's goroutine.
	now       time.Time
	fleet     Fleet
	stopping  bool
	pools     []*pool
	byKey     map[poolKey]*pool
	dirty     []*pool
	backends  []*backendState
	admission admissionClient
	store     store
	queues    []*queue
	// formerRunners holds, by name, the runners of earlier processes whose workers have not been found.
	formerRunners map[string]*formerRunner
	// recordings holds the calls of Record that have not returned.
	recordings map[*recording]bool
}

// New returns a loop that has yet to run. The recorder may be nil.
func New(fleet Fleet, admitter admission.Admitter, observers []lifecycle.Observer, recorder lifecycle.Recorder) *Loop {
	detached := make(chan struct{})
	return &Loop{
		admitter: admitter, observers: observers, recorder: recorder, fleet: fleet,
		facts: make(chan func(), 256), stopped: make(chan struct{}),
		detached: detached, detach: sync.OnceFunc(func() { close(detached) }),
		byKey: map[poolKey]*pool{}, recordings: map[*recording]bool{},
	}
}

// Run implements Manager.Run.
func (l *Loop) Run(ctx context.Context) error { return l.run(ctx, false, func() error { return nil }) }

// run serves, or only drains if it begins stopping, and calls last once every effect has ended.
func (l *Loop) run(ctx context.Context, stopping bool, last func() error) (err error) {
	if l.started.Swap(true) {
		return errors.New("a manager runs only once")
	}
	stop := sync.OnceFunc(func() { close(l.stopped) })
	defer stop()

	dir, err := statedir.Open(l.fleet.StateDir, l.fleet.Instance)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	l.owner, l.store, l.stopping = dir.State.Owner, newStore(dir), stopping

	if l.admission.member, err = l.admitter.Join(ctx, admission.JoinRequest{Owner: l.owner}); err != nil {
		return fmt.Errorf("join admission: %w", err)
	}
	var cancel context.CancelFunc
	l.ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
	defer l.openQueues()()

	l.effects.Go(func() { l.watchStore(dir) })
	l.now = time.Now()
	l.readRunnerNotes()
	l.serve(ctx)

	stop()
	l.awaitRecorders(false)
	cancel()
	l.effects.Wait()
	l.awaitRecorders(true)
	for _, p := range l.pools {
		l.wakeAt(p)
	}
	l.leaveAdmission(ctx)
	defer l.saveLast()
	return last()
}

// Detach implements Manager.Detach.
func (l *Loop) Detach() { l.detach() }

// serve takes in facts until the shutdown is complete.
func (l *Loop) serve(ctx context.Context) {
	l.begin()
	shutdown := ctx.Done()
	for l.runPlans(); !l.finished(); l.runPlans() {
		select {
		case fact := <-l.facts:
			l.now = time.Now()
			fact()
			// What has queued up meanwhile is planned for in one go.
			for range len(l.facts) {
				(<-l.facts)()
			}
		case <-l.admission.member.Changed():
			l.now, l.admission.stale = time.Now(), true
		case <-shutdown:
			if l.fleet.Detach {
				return
			}
			l.now, l.stopping, shutdown = time.Now(), true, nil
			l.markAllDirty()
		case <-l.detached:
			return
		}
	}
}

// runPlans plans for every pool that has had news, and passes on what has changed.
func (l *Loop) runPlans() {
	for _, p := range l.dirty {
		p.dirty = false
		l.step(p)
	}
	l.dirty = l.dirty[:0]
	l.dropEmptyPools()
	l.admit()
	l.save()
}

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

// markDirty has a pool stepped, unless it has been dropped and its news comes late.
func (l *Loop) markDirty(p *pool) {
	if !p.dirty && l.byKey[p.key] == p {
		p.dirty, l.dirty = true, append(l.dirty, p)
	}
}

func (l *Loop) markAllDirty() {
	for _, p := range l.pools {
		l.markDirty(p)
	}
}

// post hands a fact to the loop's goroutine. Any other goroutine may call it.
func (l *Loop) post(fact func()) {
	select {
	case l.facts <- fact:
	case <-l.stopped:
	}
}

// tell posts a fact about a pool.
func (l *Loop) tell(p *pool, fact func()) {
	l.post(func() {
		fact()
		l.markDirty(p)
	})
}

// after posts a fact once some time has passed, unless the loop ends first.
func (l *Loop) after(d time.Duration, fact func()) {
	l.effects.Go(func() {
		if timing.Sleep(l.ctx, d) {
			l.post(fact)
		}
	})
}
