package metrics

import (
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// remembered is how many recent jobs' events are known again when they are repeated.
const remembered = 4096

var (
	results = []string{"succeeded", "failed", "canceled", "other"}
	tiers   = []lifecycle.Tier{lifecycle.TierHot, lifecycle.TierStopped, lifecycle.TierCold}
	causes  = []lifecycle.Cause{
		lifecycle.CauseFinished, lifecycle.CauseSurplus, lifecycle.CauseGaveWay, lifecycle.CauseReplaced,
		lifecycle.CauseExpired, lifecycle.CauseGhost, lifecycle.CauseHung, lifecycle.CauseAbandoned,
		lifecycle.CauseNoRoom, lifecycle.CauseStartFailed, lifecycle.CauseStartTimeout, lifecycle.CauseCrashed,
		lifecycle.CauseOutdated, lifecycle.CauseOutOfMemory, lifecycle.CauseSignal, lifecycle.CauseLost,
		lifecycle.CauseJobTimeout, lifecycle.CauseTerminated,
	}
)

// counters are the metrics that come from events.
type counters struct {
	jobs, exits    *prometheus.CounterVec
	wait, duration *prometheus.HistogramVec
	missed         prometheus.Counter
	seen           *lru.Cache[milestone, struct{}]
}

// A milestone is the start or the end of one try at a job. GitHub cancels an
// assignment that lapses, and makes it again under the same id.
type milestone struct {
	kind               lifecycle.EventKind
	scope, job, runner string
}

func newCounters() *counters {
	seen, _ := lru.New[milestone, struct{}](remembered) // fails only for a size below 1
	return &counters{
		seen: seen,
		jobs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "pitcrew_jobs_completed_total", Help: "Jobs that GitHub reported as completed.",
		}, []string{"profile", "result"}),
		exits: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "pitcrew_worker_exits_total", Help: "Workers that have ended.",
		}, []string{"profile", "cause"}),
		wait: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pitcrew_job_wait_seconds", Help: "Time from a job's assignment to its start, by how warm its worker was.",
			Buckets: []float64{0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 900, 3600},
		}, []string{"profile", "tier"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pitcrew_job_duration_seconds", Help: "Time from a job's start to its end.",
			Buckets: []float64{10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600},
		}, []string{"profile"}),
		missed: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "pitcrew_events_missed_total", Help: "Events that came too fast to be counted.",
		}),
	}
}

func (c *counters) collectors() []prometheus.Collector {
	return []prometheus.Collector{c.jobs, c.exits, c.wait, c.duration, c.missed}
}

// expect starts a profile's series at zero. Prometheus sees no increase in a series that is born at 1.
func (c *counters) expect(profile string) {
	for _, result := range results {
		c.jobs.WithLabelValues(profile, result)
	}
	for _, cause := range causes {
		c.exits.WithLabelValues(profile, string(cause))
	}
	for _, tier := range tiers {
		c.wait.WithLabelValues(profile, string(tier))
	}
	c.duration.WithLabelValues(profile)
}

func (c *counters) count(e lifecycle.Event) {
	c.missed.Add(float64(e.Missed))
	switch e.Kind {
	case lifecycle.WorkerChanged:
		c.countWait(e)
	case lifecycle.WorkerEnded:
		c.countWait(e)
		c.exits.WithLabelValues(e.Profile, string(e.Worker.Cause)).Inc()
	case lifecycle.JobCompleted:
		c.countJob(e)
	}
}

// countWait takes the first event that shows both the tier and GitHub's times, which arrive apart.
func (c *counters) countWait(e lifecycle.Event) {
	job := e.Worker.Job
	if e.Worker.Tier == "" || job.AssignedAt.IsZero() || job.StartedAt.IsZero() || c.repeated(milestone{lifecycle.JobStarted, e.Scope, job.ID, e.Worker.Name}) {
		return
	}
	c.wait.WithLabelValues(e.Profile, string(e.Worker.Tier)).Observe(max(0, job.StartedAt.Sub(job.AssignedAt).Seconds()))
}

func (c *counters) countJob(e lifecycle.Event) {
	job := e.Job
	if c.repeated(milestone{lifecycle.JobCompleted, e.Scope, job.ID, job.Runner}) {
		return
	}
	if !slices.Contains(results, job.Result) {
		job.Result = "other"
	}
	c.jobs.WithLabelValues(e.Profile, job.Result).Inc()
	if !job.StartedAt.IsZero() && !job.FinishedAt.IsZero() {
		c.duration.WithLabelValues(e.Profile).Observe(max(0, job.FinishedAt.Sub(job.StartedAt).Seconds()))
	}
}

func (c *counters) repeated(m milestone) bool {
	seen, _ := c.seen.ContainsOrAdd(m, struct{}{})
	return seen
}
