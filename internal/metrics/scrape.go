package metrics

import (
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// scraper is the prometheus.Collector of every pitcrew_ metric.
type scraper struct {
	config Config
	events *counters
	descs  map[*family]*prometheus.Desc
}

func newScraper(c Config, events *counters) *scraper {
	s := &scraper{config: c, events: events, descs: map[*family]*prometheus.Desc{}}
	for _, f := range families {
		s.descs[f] = prometheus.NewDesc(f.name, f.help, f.labels, nil)
	}
	return s
}

func (s *scraper) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range s.descs {
		out <- desc
	}
	for _, c := range s.events.collectors() {
		c.Describe(out)
	}
}

func (s *scraper) Collect(out chan<- prometheus.Metric) {
	for _, sample := range s.read() {
		desc, kind := s.descs[sample.family], prometheus.GaugeValue
		if strings.HasSuffix(sample.family.name, "_total") {
			kind = prometheus.CounterValue
		}
		metric, err := prometheus.NewConstMetric(desc, kind, sample.value, sample.labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	for _, c := range s.events.collectors() {
		c.Collect(out)
	}
}

func (s *scraper) read() (found samples) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	status, err := s.config.Status(ctx)
	if err == nil {
		found = gauges(status)
		for _, p := range status.Pools {
			s.events.expect(p.Profile)
		}
	}
	found.add(managerUp, float64(oneIf(err == nil)))
	found.add(buildInfo, 1, s.config.Version)
	if s.config.ForwardingLag != nil {
		if lag, err := s.config.ForwardingLag(ctx); err == nil {
			found.add(forwardingLag, lag.Seconds())
		}
	}
	return found
}
