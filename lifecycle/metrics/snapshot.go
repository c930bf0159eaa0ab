package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// A snapshot sends the values that are read at a scrape.
type snapshot struct{ out chan<- prometheus.Metric }

func (s snapshot) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.send(desc, prometheus.GaugeValue, value, labels)
}

func (s snapshot) counter(desc *prometheus.Desc, value float64, labels ...string) {
	s.send(desc, prometheus.CounterValue, value, labels)
}

// flag sends a gauge that is 1 or 0.
func (s snapshot) flag(desc *prometheus.Desc, set bool) { s.gauge(desc, float64(oneIf(set))) }

func (s snapshot) send(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels []string) {
	for i, text := range labels {
		labels[i] = label(text)
	}
	s.out <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
}

// label makes text fit to be a label's value. The Prometheus client panics on one that is not UTF-8.
func label(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
