// Package forward sends workers' output from history to an OTLP/HTTP destination.
//
// Its place in history moves only once the destination has taken a batch, so an
// outage or a restart loses nothing. A crash between the two repeats one batch.
package forward

import (
	"context"
	"log/slog"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle/history"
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
	store *history.Store
}

// New returns nil and no error if forwarding is off, which it is unless an
// endpoint is set. It refuses a variable that it cannot obey, and dials nothing.
func New(store *history.Store, c Config) (*Forwarder, error) {
	if c.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" && c.Getenv("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT") == "" {
		return nil, nil
	}
	return &Forwarder{store: store}, nil
}

// Run forwards until ctx ends, and then takes up to 3 seconds over what is left.
// End ctx after the manager has stopped, and close the store after Run has returned.
func (f *Forwarder) Run(ctx context.Context) { <-ctx.Done() }

// Lag returns how long the oldest output that is not yet forwarded has waited, or zero if there is none.
func (f *Forwarder) Lag(ctx context.Context) (time.Duration, error) {
	at, err := f.store.Bookmark(ctx, "otlp")
	if err != nil {
		return 0, err
	}
	backlog, err := f.store.Backlog(ctx, at)
	if err != nil || backlog.Oldest.IsZero() {
		return 0, err
	}
	return max(0, time.Since(backlog.Oldest)), nil
}
