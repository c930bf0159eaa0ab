package metrics_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/metrics"
)

// fleet has a profile at two scopes, and one that is known at only one of its two.
func fleet() lifecycle.Status {
	return lifecycle.Status{
		Budget: []admission.Usage{{Quantity: "cpus", Total: 14, Held: 8, Lent: 2, Reserved: 3, SetAside: 1, Free: 2}},
		Pools: []lifecycle.PoolStatus{{
			Profile: "linux", Scope: "https://github.example/private-a", Health: lifecycle.Health{Condition: lifecycle.Ready},
			Waiting: new(1), Max: 6, Hot: 1, Advertised: 2, FreeDisk: new(int64(900)), CredentialExpires: time.Unix(2000, 0),
			Workers: []lifecycle.WorkerStatus{{Name: "private-1", State: lifecycle.Busy}, {Name: "private-2", State: lifecycle.Idle}},
		}, {
			Profile: "linux", Scope: "https://github.example/private-b",
			Health:  lifecycle.Health{Condition: lifecycle.Withheld, Reason: lifecycle.ReasonLowDisk, Detail: "private words"},
			Waiting: new(3), Max: 6, Hot: 1, Advertised: 3, FreeDisk: new(int64(900)), CredentialExpires: time.Unix(1000, 0),
			Workers: []lifecycle.WorkerStatus{{Name: "private-3", State: lifecycle.Busy}},
		}, {
			Profile: "mac", Scope: "https://github.example/private-a",
			Health: lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonBackend, Detail: "private words"},
		}, {
			Profile: "mac", Scope: "https://github.example/private-b", Health: lifecycle.Health{Condition: lifecycle.Ready},
			Waiting: new(0), Workers: []lifecycle.WorkerStatus{},
		}},
	}
}

func serving(s lifecycle.Status) *metrics.Collector {
	return &metrics.Collector{
		Version:       "1.2.3",
		Status:        func(context.Context) (lifecycle.Status, error) { return s, nil },
		HistoryFault:  func() error { return errors.New("private words") },
		MirrorSize:    func() int64 { return 4096 },
		ForwardingLag: func(context.Context) (time.Duration, error) { return 90 * time.Second, nil },
	}
}

// handler serves a collector from a registry that refuses any metric which was not described.
func handler(c *metrics.Collector) http.Handler {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func scrape(t *testing.T, c *metrics.Collector, wantLines ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	handler(c).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	page := w.Body.String()
	require.Equal(t, http.StatusOK, w.Code, page)
	for _, line := range wantLines {
		assert.Contains(t, page, "\n"+line+"\n")
	}
	return page
}

func TestScopesAreSummedAndNeverNamed(t *testing.T) {
	page := scrape(t, serving(fleet()),
		`pitcrew_up 1`,
		`pitcrew_build_info{version="1.2.3"} 1`,
		`pitcrew_workers{profile="linux",state="busy"} 2`,
		`pitcrew_workers{profile="linux",state="stopped"} 0`,
		`pitcrew_workers_max{profile="linux"} 6`,
		`pitcrew_workers_target{profile="linux",tier="hot"} 2`,
		`pitcrew_jobs_waiting{profile="linux"} 4`,
		`pitcrew_jobs_withheld{profile="linux"} 3`,
		`pitcrew_jobs_advertised{profile="linux"} 5`,
		`pitcrew_pools{condition="failing",profile="linux"} 0`,
		`pitcrew_pool_reasons{condition="withheld",profile="linux",reason="low_disk"} 1`,
		`pitcrew_disk_free_bytes{profile="linux"} 900`,
		`pitcrew_credential_expiry_timestamp_seconds{profile="linux"} 1000`,
		`pitcrew_budget_size{quantity="cpus"} 14`,
		`pitcrew_budget_use{part="set_aside",quantity="cpus"} 1`,
		`pitcrew_forwarding_lag_seconds 90`,
		`pitcrew_history_fault 1`,
		`pitcrew_worker_exits_total{cause="lost",profile="linux"} 0`,
	)
	assert.NotContains(t, page, "private")
}

func TestUnknownIsAbsent(t *testing.T) {
	page := scrape(t, serving(fleet()), `pitcrew_pools{condition="failing",profile="mac"} 1`)
	for _, name := range []string{"jobs_waiting", "workers", "disk_free_bytes", "credential_expiry_timestamp_seconds"} {
		assert.NotContains(t, page, "pitcrew_"+name+`{profile="mac"`)
	}
}

func TestAStuckManagerIsReportedInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &metrics.Collector{
			Status:        func(ctx context.Context) (lifecycle.Status, error) { <-ctx.Done(); return fleet(), ctx.Err() },
			ForwardingLag: func(context.Context) (time.Duration, error) { return 0, errors.New("damaged") },
		}
		began := time.Now()
		page := scrape(t, m, "pitcrew_up 0")
		assert.Equal(t, 5*time.Second, time.Since(began))
		assert.NotContains(t, page, "pitcrew_jobs_waiting")
		assert.NotContains(t, page, "pitcrew_history_fault")
		assert.NotContains(t, page, "pitcrew_forwarding_lag_seconds")
	})
}

func TestRepeatedEventsCountOnce(t *testing.T) {
	m, at := serving(fleet()), time.Unix(5000, 0)
	job := github.Job{ID: "1", Name: "private", Result: "failed", AssignedAt: at, StartedAt: at.Add(3 * time.Second), FinishedAt: at.Add(time.Minute)}
	worker := lifecycle.WorkerStatus{Name: "private-1", Job: job, Tier: lifecycle.TierCold, Cause: lifecycle.CauseFinished}
	for _, e := range []lifecycle.Event{
		{Kind: lifecycle.WorkerChanged, Worker: lifecycle.WorkerStatus{Name: "private-1", Tier: lifecycle.TierCold}},
		{Kind: lifecycle.WorkerChanged, Worker: worker},
		{Kind: lifecycle.JobCompleted, Job: job},
		{Kind: lifecycle.JobCompleted, Job: job, Missed: 7},
		{Kind: lifecycle.JobCompleted, Job: github.Job{ID: "2", Result: "private \xff"}},
		{Kind: lifecycle.WorkerEnded, Worker: worker},
	} {
		e.Profile = "linux"
		m.Observe(e)
	}
	page := scrape(t, m,
		`pitcrew_jobs_completed_total{profile="linux",result="failed"} 1`,
		`pitcrew_jobs_completed_total{profile="linux",result="other"} 1`,
		`pitcrew_job_wait_seconds_count{profile="linux",tier="cold"} 1`,
		`pitcrew_job_wait_seconds_sum{profile="linux",tier="cold"} 3`,
		`pitcrew_job_duration_seconds_count{profile="linux"} 1`,
		`pitcrew_job_duration_seconds_sum{profile="linux"} 57`,
		`pitcrew_worker_exits_total{cause="finished",profile="linux"} 1`,
		`pitcrew_events_missed_total 7`,
	)
	assert.NotContains(t, page, "private")
}

func TestTheZeroValueReportsOnlyWhatItCounts(t *testing.T) {
	page := scrape(t, &metrics.Collector{}, "pitcrew_events_missed_total 0")
	assert.Equal(t, 1, strings.Count(page, "# TYPE"), page)
}

func TestOnlyTotalsAreCounters(t *testing.T) {
	for _, match := range regexp.MustCompile(`# TYPE (\w+) (\w+)`).FindAllStringSubmatch(scrape(t, serving(fleet())), -1) {
		assert.Equal(t, strings.HasSuffix(match[1], "_total"), match[2] == "counter", match[0])
	}
}

func TestALabelStaysText(t *testing.T) {
	const text, written = "a\"} 2\n\\é\xff", `a\"} 2\n\\é` + "\uFFFD"
	m := serving(lifecycle.Status{Pools: []lifecycle.PoolStatus{{Profile: text, Max: 3}}})
	m.Version = text
	m.Observe(lifecycle.Event{Kind: lifecycle.WorkerEnded, Profile: text, Worker: lifecycle.WorkerStatus{Cause: text}})
	scrape(t, m,
		`pitcrew_build_info{version="`+written+`"} 1`,
		`pitcrew_workers_max{profile="`+written+`"} 3`,
		`pitcrew_worker_exits_total{cause="`+written+`",profile="`+written+`"} 1`,
	)
}

func TestALapseIsNoCompletionAndTheWaitGoesOnAcrossIt(t *testing.T) {
	m, at := serving(fleet()), time.Unix(5000, 0)
	tell := func(kind lifecycle.EventKind, job github.Job, mayHaveQueued bool) {
		for range 2 { // GitHub may repeat any of them
			m.Observe(lifecycle.Event{Kind: kind, Profile: "linux", Job: job, MayHaveQueued: mayHaveQueued})
		}
	}
	for hour := range 2 {
		assigned := at.Add(time.Duration(hour) * time.Hour)
		tell(lifecycle.JobAssigned, github.Job{ID: "1", AssignedAt: assigned}, hour > 0)
		tell(lifecycle.JobCompleted, github.Job{ID: "1", Result: github.ResultLapsed, AssignedAt: assigned, FinishedAt: assigned.Add(5 * time.Minute)}, false)
	}
	at = at.Add(2 * time.Hour)
	ran := github.Job{ID: "1", Runner: "linux-1", Result: "failed", AssignedAt: at, StartedAt: at.Add(time.Second), FinishedAt: at.Add(time.Minute)}
	tell(lifecycle.JobAssigned, ran, true)
	m.Observe(lifecycle.Event{Kind: lifecycle.WorkerChanged, Profile: "linux", Worker: lifecycle.WorkerStatus{Name: "linux-1", Tier: lifecycle.TierCold, Job: ran}})
	tell(lifecycle.JobCompleted, ran, false)
	scrape(t, m,
		`pitcrew_assignments_lapsed_total{profile="linux"} 2`,
		`pitcrew_jobs_completed_total{profile="linux",result="canceled"} 0`,
		`pitcrew_jobs_completed_total{profile="linux",result="other"} 0`,
		`pitcrew_jobs_completed_total{profile="linux",result="failed"} 1`,
		`pitcrew_job_duration_seconds_count{profile="linux"} 1`,
		`pitcrew_job_wait_seconds_sum{profile="linux",tier="cold"} 7201`,
		`pitcrew_job_wait_lower_bounds_total{profile="linux"} 0`,
	)
}

func TestAWaitIsALowerBoundUnlessGitHubTellsWhenItWasQueued(t *testing.T) {
	m, at := serving(fleet()), time.Unix(5000, 0)
	for profile, queued := range map[string]time.Time{"linux": {}, "mac": at.Add(-169 * time.Second)} {
		job := github.Job{ID: profile, QueuedAt: queued, AssignedAt: at, StartedAt: at.Add(36 * time.Second)}
		m.Observe(lifecycle.Event{Kind: lifecycle.JobAssigned, Profile: profile, Job: job, MayHaveQueued: true})
		m.Observe(lifecycle.Event{Kind: lifecycle.WorkerChanged, Profile: profile, Worker: lifecycle.WorkerStatus{Tier: lifecycle.TierCold, Job: job}})
	}
	scrape(t, m,
		`pitcrew_job_wait_seconds_sum{profile="linux",tier="cold"} 36`, `pitcrew_job_wait_lower_bounds_total{profile="linux"} 1`,
		`pitcrew_job_wait_seconds_sum{profile="mac",tier="cold"} 205`, `pitcrew_job_wait_lower_bounds_total{profile="mac"} 0`,
	)
}

func TestTheTimeThatPoolsAreFullIsCounted(t *testing.T) {
	status := fleet()
	status.Time = time.Unix(5000, 0)
	status.Pools[0].FullSince, status.Pools[0].FullSeconds = time.Unix(4940, 0), 100
	status.Pools[1].FullSince, status.Pools[1].FullSeconds = time.Unix(4990, 0), 10
	status.Pools[3].FullSeconds = 7
	scrape(t, serving(status),
		`pitcrew_pools_full{profile="linux"} 2`, `pitcrew_full_duration_seconds{profile="linux"} 60`, `pitcrew_full_seconds_total{profile="linux"} 110`,
		`pitcrew_pools_full{profile="mac"} 0`, `pitcrew_full_duration_seconds{profile="mac"} 0`, `pitcrew_full_seconds_total{profile="mac"} 7`,
	)
}
