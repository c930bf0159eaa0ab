// Package metrics serves a manager's Prometheus metrics and its health checks.
//
// No label holds a job, worker, branch, repository or scope, so the number of
// series depends on the config alone. What is unknown is absent, never zero.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// patience is how long a request waits for the manager. It is half of Prometheus's default scrape timeout.
const patience = 5 * time.Second

// Config says where the numbers come from.
type Config struct {
	// Status is asked once for each request, and never otherwise. It is required.
	Status func(context.Context) (lifecycle.Status, error)
	// ForwardingLag tells how far behind log forwarding is. Nil means that it is off.
	ForwardingLag func(context.Context) (time.Duration, error)
	// HistoryFault tells why history is not being kept, or nil while it is. Nil means that it is off.
	HistoryFault func() error
	// Version is PitCrew's own.
	Version string
}

// Metrics is a lifecycle.Observer, and an http.Handler for /metrics, /healthz
// and /readyz. It has no goroutine and needs no closing.
type Metrics struct {
	config Config
	events *counters
	mux    *http.ServeMux
}

// New returns metrics that have counted nothing.
func New(c Config) *Metrics {
	m := &Metrics{config: c, events: newCounters(), mux: http.NewServeMux()}
	m.mux.HandleFunc("GET /metrics", m.scrape)
	m.mux.HandleFunc("GET /healthz", m.check(func(lifecycle.Status) []string { return nil }))
	m.mux.HandleFunc("GET /readyz", m.check(func(s lifecycle.Status) []string { return unready(s, true) }))
	return m
}

// Observe counts an event.
func (m *Metrics) Observe(e lifecycle.Event) { m.events.count(e) }

// ServeHTTP answers /metrics, /healthz and /readyz, and 404 to the rest.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.mux.ServeHTTP(w, r) }
