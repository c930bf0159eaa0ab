package metrics_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/metrics"
)

// A collector observes the manager's events, and reads its status at each scrape.
func Example() {
	var config pitcrew.Config // with your state directory, scopes and profiles

	collector := &metrics.Collector{}
	config.Observers = append(config.Observers, collector)
	manager, err := pitcrew.New(config)
	if err != nil {
		log.Fatal(err)
	}
	collector.Status = manager.Status

	prometheus.MustRegister(collector)
	http.Handle("/metrics", promhttp.Handler())
}

func ExampleCollector() {
	var collector metrics.Collector
	registry := prometheus.NewRegistry()
	registry.MustRegister(&collector)

	collector.Observe(lifecycle.Event{Kind: lifecycle.JobCompleted, Profile: "linux", Job: github.Job{ID: "1", Result: "failed"}})

	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "pitcrew_jobs_completed_total") {
			fmt.Print(line)
		}
	}
	// Output:
	// pitcrew_jobs_completed_total{profile="linux",result="canceled"} 0
	// pitcrew_jobs_completed_total{profile="linux",result="failed"} 1
	// pitcrew_jobs_completed_total{profile="linux",result="other"} 0
	// pitcrew_jobs_completed_total{profile="linux",result="succeeded"} 0
}
