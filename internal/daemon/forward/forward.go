// Package forward sends workers' output from history to an OTLP/HTTP destination.
//
// Its place in history moves only once the destination has taken a batch, so an
// outage or a restart loses nothing. A crash between the two repeats one batch.
package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const (
	bookmark   = "otlp"
	batchLines = 1000
	// farewell is how long the last lines may hold up a shutdown.
	farewell = 3 * time.Second
	// longestWait bounds what a destination may ask for with Retry-After.
	longestWait = 5 * time.Minute
)

// Config is what a Forwarder needs besides history.
type Config struct {
	// Getenv reads the standard OTEL_* variables. It is required.
	Getenv func(string) string
	// Version is PitCrew's own, and Host the machine's name. Each is left out if it is empty.
	Version, Host string
	// Logger hears of outages and refusals. Nil means silence.
	Logger *slog.Logger
}

// A Forwarder sends output while Run runs.
type Forwarder struct {
	store       *history.Store
	destination *destination
	log         *slog.Logger

	// The rest belongs to Run.
	stop    <-chan struct{}
	pauses  *backoff.ExponentialBackOff
	stalled bool
	steps   stepTracker
	// warned is when a warning of the destination's was last logged.
	warned time.Time
}

// New returns nil and no error if forwarding is off, which it is unless an
// endpoint is set. It refuses a variable that it cannot obey, and dials nothing.
func New(store *history.Store, c Config) (*Forwarder, error) {
	if !environment(c.Getenv).enabled() {
		return nil, nil
	}
	s, err := readSettings(c)
	if err != nil {
		return nil, err
	}
	return &Forwarder{
		store: store, destination: newDestination(s), log: cmp.Or(c.Logger, slog.New(slog.DiscardHandler)),
		pauses: backoff.NewExponentialBackOff(backoff.WithMaxInterval(30*time.Second), backoff.WithMaxElapsedTime(0)),
	}, nil
}

// Run forwards until ctx ends, and then takes up to 3 seconds over what is left.
// End ctx after the manager has stopped, and close the store after Run has returned.
func (f *Forwarder) Run(ctx context.Context) {
	defer f.destination.client.CloseIdleConnections()
	// A request that is cut short may have been taken, and would be repeated at the next start.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, abandon) })()

	f.stop = ctx.Done()
	f.steps = newStepTracker(f.store.Reader)
	for {
		changed := f.store.Changed()
		last := ctx.Err() != nil
		if !f.catchUp(work) || last {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// catchUp forwards all that is stored. It returns false if it had to stop first.
func (f *Forwarder) catchUp(ctx context.Context) bool {
	for {
		at, page, err := f.next(ctx)
		var steps map[place]runnerlog.Step
		if err == nil {
			steps, err = f.steps.stepsIn(ctx, page)
		}
		if err != nil {
			if f.pause(ctx, fmt.Errorf("read history: %w", err)) {
				continue
			}
			return false
		}
		if page.Next == at {
			return true
		}
		d := delivery{Forwarder: f, began: time.Now()}
		batch := records(page, steps, d.began)
		if len(batch) > 0 && !d.deliver(ctx, batch) {
			return false
		}
		if !f.advance(ctx, page.Next) {
			return false
		}
		f.pauses.Reset()
		if f.stalled {
			f.stalled = false
			f.log.Info("log forwarding has resumed")
		}
	}
}

func (f *Forwarder) next(ctx context.Context) (history.Position, history.FeedPage, error) {
	at, err := f.store.Bookmark(ctx, bookmark)
	if err != nil {
		return 0, history.FeedPage{}, err
	}
	page, err := f.store.Feed(ctx, at, batchLines)
	return at, page, err
}

// advance tries until the position is saved, as the batch before it would be sent again otherwise.
func (f *Forwarder) advance(ctx context.Context, to history.Position) bool {
	for {
		err := f.store.SaveBookmark(context.WithoutCancel(ctx), bookmark, to)
		if err == nil {
			return true
		}
		if !f.pause(ctx, fmt.Errorf("save position: %w", err)) {
			return false
		}
	}
}

// pause waits after a failure. It returns false if there is to be no other try.
func (f *Forwarder) pause(ctx context.Context, err error) bool {
	if !f.stalled && ctx.Err() == nil {
		f.stalled = true
		f.log.Warn("log forwarding is delayed, and the output is kept in history", "error", err)
	}
	wait := f.pauses.NextBackOff()
	if e, ok := errors.AsType[*statusError](err); ok {
		wait = max(wait, min(e.retryAfter, longestWait))
	}
	select {
	case <-time.After(wait):
		return true
	case <-f.stop:
		return false
	}
}

// Lag returns how long the oldest output that is not yet forwarded has waited, or zero if there is none.
func (f *Forwarder) Lag(ctx context.Context) (time.Duration, error) {
	at, err := f.store.Bookmark(ctx, bookmark)
	if err != nil {
		return 0, err
	}
	backlog, err := f.store.Backlog(ctx, at)
	if err != nil || backlog.Oldest.IsZero() {
		return 0, err
	}
	return max(0, time.Since(backlog.Oldest)), nil
}
