package github

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// staleAfter is how long a count stands without a message. Zero is no
	// exception: a message can be lost when ids restart, and its job would wait unseen.
	staleAfter = 3 * time.Minute
	// minPollInterval keeps a server that answers at once with nothing new from being polled in a tight loop.
	minPollInterval = 250 * time.Millisecond
	// After this many failed polls in a row, a refresh tells whether the session still exists.
	failuresBeforeRefresh = 3
	// giveUpAfter is how long a session may bring only failures. A poll whose answer
	// is lost still has jobs assigned, which would lapse unseen until they were cancelled.
	giveUpAfter = 2 * time.Minute
)

// A receiver reads one session's messages.
type receiver struct {
	*watch
	session *scaleset.Session

	cursor     int64
	fresh      bool // no message has come yet
	idle       bool // the last poll came back empty
	statsStale bool // the statistics need a current reading
	readAt     time.Time
	heardAt    time.Time // when a poll or a refresh last worked
	cutAt      time.Time
	failures   int
	// failedIn is how long the last failed poll took.
	failedIn time.Duration

	acknowledging  sync.WaitGroup
	unacknowledged atomic.Int32
}

// receive polls until the session or ctx ends.
func (w *watch) receive(ctx context.Context, set scaleset.Set, session *scaleset.Session, stats *scaleset.Statistics) error {
	r := &receiver{watch: w, session: session, fresh: true, statsStale: stats == nil, readAt: time.Now(), heardAt: time.Now()}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		r.acknowledging.Wait()
		w.acquireErr.Store(nil)
	}()
	w.updateErr = nil
	for ctx.Err() == nil {
		if r.failures == 0 && set.Settings != w.settings() && time.Since(w.updateTriedAt) > time.Minute {
			w.updateTriedAt = time.Now()
			set, w.updateErr = w.applySettings(ctx, set)
		}
		if err := r.recount(ctx); err != nil {
			return err
		}
		err := r.next(ctx)
		if needsNewSession(err) {
			return err
		}
		if err != nil && time.Since(r.heardAt) > giveUpAfter {
			return err
		}
		if err != nil {
			r.failures++
			r.statsStale = r.statsStale || r.failures%failuresBeforeRefresh == 0
			w.retryAfter(ctx, err)
		}
	}
	return ctx.Err()
}

// needsNewSession reports whether err calls for a new session. What a poll answers once its
// session or set is gone is not documented, so any refusal does.
func needsNewSession(err error) bool { return errors.Is(err, errReopen) || access.Lasting(err) }

// recount gets current statistics if they are stale. Polls go on if it
// cannot, so it fails only when the session is gone.
func (r *receiver) recount(ctx context.Context) error {
	if !r.statsStale && time.Since(r.readAt) < staleAfter {
		return nil
	}
	r.statsStale = false
	r.readAt = time.Now()
	ctx, cancel := context.WithTimeout(ctx, optionalCallTimeout)
	defer cancel()
	stats, err := r.session.Refresh(ctx)
	if errors.Is(err, scaleset.ErrGone) {
		return err
	}
	if stats != nil {
		r.heardAt = time.Now()
		r.demand.read(*stats, time.Now())
		r.report(nil)
	}
	return nil
}

// next makes one poll and handles its answer.
func (r *receiver) next(ctx context.Context) error {
	began := time.Now()
	// Ids have been seen to restart, and a cursor then hides new messages. It is
	// needed only to skip those that are not yet acknowledged.
	if r.unacknowledged.Load() == 0 && r.idle {
		r.cursor = 0
	}
	message, err := r.poll(ctx)
	if errors.Is(err, errCut) {
		return nil
	}
	if err != nil {
		r.failedIn = time.Since(began)
		return err
	}
	r.err = nil
	r.failures = 0
	r.idle = message == nil
	r.heardAt = time.Now()
	r.delays.Reset()
	nothingNew := message == nil || message.ID == r.cursor
	r.demand.eventsBehind = message != nil && message.Full()
	if message == nil {
		r.report(nil)
	} else {
		r.handle(ctx, message)
	}
	if nothingNew {
		timing.Sleep(ctx, minPollInterval-time.Since(began))
	}
	return nil
}

func (r *receiver) handle(ctx context.Context, message *scaleset.Message) {
	now := time.Now()
	stats := message.Statistics
	events, offers := sortJobs(message.Jobs)
	// A message that comes again, or that waited for this session, may carry statistics as old as itself.
	if repeated := r.demand.readEvents(events, now); repeated || stats == nil {
		r.statsStale = true
	} else {
		r.statsStale = r.fresh && stats.Assigned < r.demand.stats.Assigned
		r.demand.read(*stats, now)
		r.readAt = now
	}
	r.cursor = message.ID
	r.fresh = false
	r.report(events)

	r.unacknowledged.Add(1)
	r.acknowledging.Go(func() {
		defer r.unacknowledged.Add(-1)
		if r.acquire(ctx, offers) {
			r.acknowledge(ctx, message.ID)
		}
	})
}

// acquire tries for as long as the session lasts. If that ends first, the
// message stays in the queue for the next one.
func (r *receiver) acquire(ctx context.Context, offers []int64) bool {
	if len(offers) == 0 {
		return true
	}
	for delays := newBackOff(); ; {
		err := r.session.Acquire(ctx, offers)
		if err == nil {
			r.acquireErr.Store(nil)
			notify(r.changed)
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		r.acquireErr.Store(new(r.scope.explain(err)))
		notify(r.changed)
		timing.Sleep(ctx, retryDelay(err, delays))
	}
}

// acknowledge may give up: the message then comes again, which does no harm.
func (r *receiver) acknowledge(ctx context.Context, id int64) {
	late, cancel := timing.Linger(ctx, lingerGrace)
	defer cancel()
	_ = r.withRetries(ctx, func() error { return r.session.Acknowledge(late, id) })
}
