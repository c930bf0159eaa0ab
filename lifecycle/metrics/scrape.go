package metrics

import (
	"context"
	"net/http"
	"slices"
)

// scrape does not compress: a gzip writer takes about a megabyte, which is far more than the page.
func (m *Metrics) scrape(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	all := slices.Concat(m.read(ctx), m.events.read(), readRuntime(), readProcess(r.Context()))
	w.Header().Set("Content-Type", textFormat)
	_ = all.write(w) // the scraper has gone
}

func (m *Metrics) read(ctx context.Context) (found samples) {
	status, err := m.config.Status(ctx)
	if err == nil {
		found = gauges(status)
		for _, p := range status.Pools {
			m.events.expect(p.Profile)
		}
	}
	found.add(managerUp, float64(oneIf(err == nil)))
	found.add(buildInfo, 1, m.config.Version)
	if m.config.ForwardingLag != nil {
		if lag, err := m.config.ForwardingLag(ctx); err == nil {
			found.add(forwardingLag, lag.Seconds())
		}
	}
	if m.config.HistoryFault != nil {
		found.add(historyFault, float64(oneIf(m.config.HistoryFault() != nil)))
	}
	return found
}
