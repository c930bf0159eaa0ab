package scrape

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle/metrics"
)

func TestTheUsualMetricsAreServedOnceEach(t *testing.T) {
	w := httptest.NewRecorder()
	Handler(&metrics.Collector{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, w.Code)
	for _, name := range []string{"pitcrew_events_missed_total", "go_goroutines", "go_memstats_sys_bytes", "process_cpu_seconds_total", "process_resident_memory_bytes"} {
		assert.Equal(t, 1, strings.Count(w.Body.String(), "\n"+name+" "), name)
	}
}

func TestMemoryIsReadWithoutTheProcessCollector(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(processMemory{}))
	families, err := registry.Gather()
	require.NoError(t, err)
	require.Len(t, families, 2)
	for _, family := range families {
		assert.Positive(t, family.GetMetric()[0].GetGauge().GetValue(), family.GetName())
	}
}
