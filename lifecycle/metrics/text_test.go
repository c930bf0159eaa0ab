package metrics_test

import (
	"context"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/metrics"
)

// reference returns the page that client_golang serves for some collectors.
func reference(t *testing.T, all ...prometheus.Collector) string {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(all...)
	return scrape(t, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}

func TestGoAndProcessSeriesAreThoseOfTheOfficialClient(t *testing.T) {
	want := reference(t, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// The limits do not change, so their values must agree too.
	series := regexp.MustCompile(`(?m)^(# TYPE (go|process)_.*|(go_gc_go|go_sched_|process_\w*max_).*|(go|process)_\S+)`)
	got := series.FindAllString(scrape(t, serving(fleet())), -1)
	assert.Contains(t, got, "go_goroutines")
	if runtime.GOOS == "linux" {
		assert.Equal(t, series.FindAllString(want, -1), got)
	}
}

func TestHistogramsAreWrittenAsTheOfficialClientWritesThem(t *testing.T) {
	want := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "pitcrew_job_duration_seconds", Help: "Time from a job's start to its end.", ConstLabels: prometheus.Labels{"profile": "linux"},
		Buckets: []float64{10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600},
	})
	m, at := serving(lifecycle.Status{}), time.Unix(5000, 0)
	for _, took := range []time.Duration{0, 10 * time.Second, 10500 * time.Millisecond, time.Hour, 6 * time.Hour, 500 * time.Hour} {
		want.Observe(took.Seconds())
		m.Observe(lifecycle.Event{Kind: lifecycle.JobCompleted, Profile: "linux", Job: github.Job{ID: took.String(), StartedAt: at, FinishedAt: at.Add(took)}})
	}
	assert.Contains(t, scrape(t, m), reference(t, want))
}

func TestALabelStaysText(t *testing.T) {
	page := scrape(t, metrics.New(metrics.Config{
		Version: "a\"} 2\n\\é\xff",
		Status:  func(context.Context) (lifecycle.Status, error) { return fleet(), nil },
	}), `pitcrew_build_info{version="a\"} 2\n\\é`+"\uFFFD"+`"} 1`)
	cmd := command(t, "promtool", "check", "metrics")
	cmd.Stdin = strings.NewReader(page)
	out, err := cmd.CombinedOutput()
	assert.NoError(t, err, "%s", out)
}
