// Package metrics reports a manager to Prometheus.
//
// No label holds a job, worker, branch, repository or scope, so the number of
// series depends only on the config. What is unknown is absent, never zero.
package metrics

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// scrapeTimeout is how long a scrape waits for the manager. It is half of Prometheus's default scrape timeout.
const scrapeTimeout = 5 * time.Second

// A Collector is a [lifecycle.Observer] that counts a manager's events, and a [prometheus.Collector] that reports
// those counts with the manager's state. It has no goroutine and needs no closing.
//
// The zero value reports only the counts. Set the fields before the first scrape, and do not copy it after first use.
type Collector struct {
	// Status is called once for each scrape. It is usually the manager's Status method.
	// Nil leaves out pitcrew_up and the gauges of the manager's state.
	Status func(context.Context) (lifecycle.Status, error)
	// ForwardingLag returns how far behind log forwarding is. Nil leaves out pitcrew_forwarding_lag_seconds.
	ForwardingLag func(context.Context) (time.Duration, error)
	// HistoryFault returns why history is not being kept, or nil while it is. It is usually a history store's
	// Fault method. Nil leaves out pitcrew_history_fault.
	HistoryFault func() error
	// MirrorSize returns the bytes that the mirror takes on disk. Nil leaves out every pitcrew_mirror_* metric.
	MirrorSize func() int64
	// Version is the label of pitcrew_build_info. Empty leaves out that metric.
	Version string

	once   sync.Once
	counts *counters
}

func (c *Collector) counters() *counters {
	c.once.Do(func() { c.counts = newCounters() })
	return c.counts
}

// Observe counts an event.
func (c *Collector) Observe(e lifecycle.Event) { c.counters().count(e) }

// Describe sends the description of every metric that Collect may send.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range slices.Concat(snapshotMetrics, mirrorMetrics) {
		out <- desc
	}
	for _, counter := range c.counters().all() {
		counter.Describe(out)
	}
}

// Collect sends the metrics. It waits at most five seconds for Status and ForwardingLag.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	s := snapshot{out}
	if c.Status != nil {
		c.collectStatus(ctx, s)
	}
	if c.Version != "" {
		s.gauge(buildInfo, 1, c.Version)
	}
	if c.ForwardingLag != nil {
		if lag, err := c.ForwardingLag(ctx); err == nil {
			s.gauge(forwardingLag, lag.Seconds())
		}
	}
	if c.HistoryFault != nil {
		s.flag(historyFault, c.HistoryFault() != nil)
	}
	if c.MirrorSize != nil {
		s.addMirror(c.MirrorSize(), c.counters().mirrorUses())
	}
	for _, counter := range c.counters().all() {
		counter.Collect(out)
	}
}

func (c *Collector) collectStatus(ctx context.Context, s snapshot) {
	status, err := c.Status(ctx)
	s.flag(managerUp, err == nil)
	if err != nil {
		return
	}
	s.addStatus(status)
	for _, p := range status.Pools {
		c.counters().expect(p.Profile)
	}
}
