package github

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	closeTimeout = 3 * time.Second
	// sessionLapse is a little over the 92 s that an abandoned session has been seen to last.
	sessionLapse = 100 * time.Second
	// A session that GitHub drops is opened again at once, unless it was this brief.
	briefSession = 10 * time.Second
)

// errReopen ends a session that has to make way for another, through no fault.
var errReopen = errors.New("a new message session is needed")

// A watch is one call of Listen. Its goroutine owns all but the atomic fields.
type watch struct {
	*listener
	deliver func(Report)
	delays  backoff.BackOff

	capacity        atomic.Int64 // 0 until the pool has sent one
	capacityChanged chan struct{}
	acquireErr      atomic.Pointer[error]

	saved         scaleset.Saved
	setID         int64
	unfamiliar    bool
	sessions      int
	demand        demand
	draining      bool
	lastRun       time.Time // see drained
	dropped       []string
	updateErr     error
	updateTriedAt time.Time
	err           error
	conflictSince time.Time
	last          Report
}

func (l *listener) Listen(ctx context.Context, req ListenRequest) error {
	if req.Capacity == nil || req.Report == nil {
		return errors.New("listen: the request needs both Capacity and Report")
	}
	w := &watch{
		listener: l, deliver: req.Report, delays: newBackOff(),
		capacityChanged: make(chan struct{}, 1), saved: scaleset.ParseSaved(req.Saved),
	}
	w.last.Saved = w.saved.String()
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { w.followCapacity(ctx, req.Capacity) })

	for ctx.Err() == nil {
		w.retryAfter(ctx, w.holdSession(ctx))
	}

	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	w.closeSaved(closing)
	w.report(nil)
	return nil
}

// followCapacity keeps the pool from ever waiting to send.
func (w *watch) followCapacity(ctx context.Context, capacities <-chan int) {
	for {
		select {
		case <-ctx.Done():
			return
		case capacity, open := <-capacities:
			if !open {
				return
			}
			// Jobs that are queued while a set advertises 0 can be stranded for good.
			w.capacity.Store(int64(max(capacity, 1)))
			notify(w.capacityChanged)
		}
	}
}

// retryAfter reports err, and waits until it is worth trying again.
func (w *watch) retryAfter(ctx context.Context, err error) {
	if ctx.Err() != nil || errors.Is(err, errReopen) {
		return
	}
	w.err = w.scope.explain(err)
	if errors.Is(err, scaleset.ErrTaken) && !w.conflictSince.IsZero() {
		w.err = access.SessionConflict(w.want.Name, time.Since(w.conflictSince) >= sessionLapse)
	}
	w.report(nil)
	timing.Sleep(ctx, retryDelay(err, w.delays))
}

// holdSession opens a session and serves it until it ends, and returns why it did.
func (w *watch) holdSession(ctx context.Context) error {
	set, err := w.prepare(ctx)
	if err != nil {
		return err
	}
	session, stats, err := w.open(ctx, set)
	if err != nil {
		return err
	}
	opened := time.Now()
	// Only the session's holder may change the set: until now it could have been another manager's.
	if w.draining {
		err = w.drain(ctx, session, stats)
	} else {
		err = w.receive(ctx, set, session, stats)
	}
	if errors.Is(err, scaleset.ErrGone) && time.Since(opened) > briefSession {
		return errReopen
	}
	return err
}

// prepare finds the set afresh, and meanwhile closes the last session, which would lock out the next.
func (w *watch) prepare(ctx context.Context) (scaleset.Set, error) {
	var closing sync.WaitGroup
	closing.Go(func() { w.closeSaved(ctx) })
	w.set.Forget(func(set scaleset.Set) bool { return set.ID == w.setID || w.setID == 0 })
	set, err := w.ensureSet(ctx)
	closing.Wait()
	if err != nil {
		return set, err
	}
	if set.ID != w.setID {
		w.setID = set.ID
		w.demand = demand{}
		w.draining = false
		w.dropped = nil
		w.lastRun = time.Time{}
	}
	if set.ID != w.saved.Set {
		w.unfamiliar = set.ID != w.created.Load()
		w.saved = scaleset.Saved{Set: set.ID}
	}
	if set.ID == w.created.Load() {
		w.saved.Labels = labelDigest(w.want.Labels)
	}
	return set, nil
}

// closeSaved keeps the session's id if that fails, for the next attempt or the next process.
func (w *watch) closeSaved(ctx context.Context) {
	if w.saved.Session != "" && w.scope.client.CloseSession(ctx, w.saved.Set, w.saved.Session) == nil {
		w.saved.Session = ""
	}
}

func (w *watch) open(ctx context.Context, set scaleset.Set) (*scaleset.Session, *scaleset.Statistics, error) {
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	// A session whose id never arrives cannot be closed.
	late, cancel := timing.Linger(ctx, lingerGrace)
	defer cancel()
	session, stats, err := w.scope.client.OpenSession(late, set.ID, "pitcrew")
	if session != nil {
		w.saved.Session = session.ID
		w.conflictSince = time.Time{}
	} else if errors.Is(err, scaleset.ErrTaken) && w.conflictSince.IsZero() {
		w.conflictSince = time.Now()
	}
	if err != nil {
		return nil, nil, err
	}
	w.draining, w.dropped = compareLabels(w.want.Labels, set, w.saved.Labels)
	if !w.draining {
		w.saved.Labels = labelDigest(w.want.Labels)
	}
	if stats != nil {
		w.demand.read(*stats, time.Now())
	}
	w.sessions++
	w.err = nil
	w.report(nil)
	return session, stats, nil
}
