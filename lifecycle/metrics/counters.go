package metrics

import (
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// remembered is how many recent events are kept, so that a repeat of one is not counted twice.
const remembered = 4096

var (
	results = []string{"succeeded", "failed", "canceled", "other"}
	tiers   = []lifecycle.Tier{lifecycle.TierHot, lifecycle.TierStopped, lifecycle.TierCold}
	causes  = []lifecycle.Cause{
		lifecycle.CauseFinished, lifecycle.CauseSurplus, lifecycle.CauseGaveWay, lifecycle.CauseReplaced,
		lifecycle.CauseExpired, lifecycle.CauseGhost, lifecycle.CauseHung, lifecycle.CauseAbandoned,
		lifecycle.CauseNoRoom, lifecycle.CauseStartFailed, lifecycle.CauseStartTimeout, lifecycle.CauseCrashed,
		lifecycle.CauseOutdated, lifecycle.CauseOutOfMemory, lifecycle.CauseSignal, lifecycle.CauseLost,
		lifecycle.CauseOutOfDisk, lifecycle.CauseJobTimeout, lifecycle.CauseTerminated, lifecycle.CauseRefused,
	}
)

var (
	waitBounds     = []float64{0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 900, 3600}
	durationBounds = []float64{10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600}
)

// counters are the metrics that come from events.
type counters struct {
	jobsCompleted, workerExits, lowerBounds, lapses *prometheus.CounterVec
	eventsMissed                                    prometheus.Counter
	jobWait, jobDuration                            *prometheus.HistogramVec

	mu sync.Mutex
	// profiles has those whose series exist.
	profiles  map[string]bool
	mirrorUse map[string]lifecycle.MirrorUse
	seen      *lru.Cache[milestone, struct{}]
	// arrivals has the jobs that have yet to start. GitHub's own messages give only the latest assignment.
	arrivals *lru.Cache[jobKey, arrival]
}

type jobKey struct{ scope, id string }

// An arrival is a job's first assignment.
type arrival struct {
	at            time.Time // by GitHub's clock
	mayHaveQueued bool
}

// A milestone is the start or the end of one try at a job. GitHub makes an assignment that lapses again, under the same id.
type milestone struct {
	kind               lifecycle.EventKind
	scope, job, runner string
	lapsed             int64 // when it did, in Unix nanoseconds; otherwise zero
}

func newCounters() *counters {
	seen, _ := lru.New[milestone, struct{}](remembered) // fails only for a size below 1
	arrivals, _ := lru.New[jobKey, arrival](remembered)
	return &counters{
		jobsCompleted: newCounter("pitcrew_jobs_completed_total", "Jobs that GitHub reported as completed. Lapsed assignments are not counted.", []string{"profile", "result"}),
		workerExits:   newCounter("pitcrew_worker_exits_total", "Workers that have ended.", []string{"profile", "cause"}),
		lowerBounds:   newCounter("pitcrew_job_wait_lower_bounds_total", "Waits that are lower bounds, as the job may first have waited on GitHub.", []string{"profile"}),
		lapses:        newCounter("pitcrew_assignments_lapsed_total", "Assignments that no worker took in time, and that GitHub took back.", []string{"profile"}),
		eventsMissed:  prometheus.NewCounter(prometheus.CounterOpts{Name: "pitcrew_events_missed_total", Help: "Events that came too fast to be counted."}),
		jobWait: newHistogram("pitcrew_job_wait_seconds",
			"Time until a job's start, from its first assignment unless GitHub tells when it was queued. A lower bound for jobs that met a full pool.",
			[]string{"profile", "tier"}, waitBounds),
		jobDuration: newHistogram("pitcrew_job_duration_seconds", "Time from a job's start to its end.", []string{"profile"}, durationBounds),
		profiles:    map[string]bool{},
		mirrorUse:   map[string]lifecycle.MirrorUse{},
		seen:        seen,
		arrivals:    arrivals,
	}
}

func newCounter(name, help string, labels []string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

func newHistogram(name, help string, labels []string, bounds []float64) *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: bounds}, labels)
}

func (c *counters) all() []prometheus.Collector {
	return []prometheus.Collector{c.jobsCompleted, c.workerExits, c.lowerBounds, c.lapses, c.eventsMissed, c.jobWait, c.jobDuration}
}

// expect makes a profile's series appear before anything is counted in them.
func (c *counters) expect(profile string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addProfile(profile)
}

// addProfile starts each of a new profile's series at zero, since Prometheus sees no
// increase in a series that begins at 1. It returns the profile's label.
func (c *counters) addProfile(name string) string {
	profile := label(name)
	if c.profiles[profile] {
		return profile
	}
	c.profiles[profile] = true
	for _, result := range results {
		c.jobsCompleted.WithLabelValues(profile, result)
	}
	for _, cause := range causes {
		c.workerExits.WithLabelValues(profile, string(cause))
	}
	for _, tier := range tiers {
		c.jobWait.WithLabelValues(profile, string(tier))
	}
	c.jobDuration.WithLabelValues(profile)
	c.lowerBounds.WithLabelValues(profile)
	c.lapses.WithLabelValues(profile)
	return profile
}

func (c *counters) count(e lifecycle.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eventsMissed.Add(float64(e.Missed))
	switch e.Kind {
	case lifecycle.WorkerChanged:
		c.countWait(e)
	case lifecycle.WorkerEnded:
		c.countWait(e)
		profile := c.addProfile(e.Profile)
		c.workerExits.WithLabelValues(profile, label(string(e.Worker.Cause))).Inc()
	case lifecycle.JobAssigned:
		c.noteArrival(e, e.MayHaveQueued)
	case lifecycle.JobCompleted:
		if e.Job.Result == github.ResultLapsed {
			c.countLapse(e)
		} else {
			c.countJob(e)
		}
	}
}

func (c *counters) noteArrival(e lifecycle.Event, mayHaveQueued bool) {
	if !e.Job.AssignedAt.IsZero() {
		c.arrivals.ContainsOrAdd(jobKey{e.Scope, e.Job.ID}, arrival{e.Job.AssignedAt, mayHaveQueued})
	}
}

func (c *counters) countLapse(e lifecycle.Event) {
	if c.repeated(milestone{kind: lifecycle.JobCompleted, scope: e.Scope, job: e.Job.ID, lapsed: e.Job.FinishedAt.UnixNano()}) {
		return
	}
	c.noteArrival(e, true) // in case the assignment came before this process started
	profile := c.addProfile(e.Profile)
	c.lapses.WithLabelValues(profile).Inc()
}

// countWait takes the first event that shows both the tier and GitHub's times, which arrive apart.
func (c *counters) countWait(e lifecycle.Event) {
	job := e.Worker.Job
	if e.Worker.Tier == "" || job.AssignedAt.IsZero() || job.StartedAt.IsZero() {
		return
	}
	if c.repeated(milestone{kind: lifecycle.JobStarted, scope: e.Scope, job: job.ID, runner: e.Worker.Name}) {
		return
	}
	began := c.takeArrival(e.Scope, job)
	profile := c.addProfile(e.Profile)
	c.jobWait.WithLabelValues(profile, label(string(e.Worker.Tier))).Observe(seconds(began.at, job.StartedAt))
	if began.mayHaveQueued {
		c.lowerBounds.WithLabelValues(profile).Inc()
	}
}

// takeArrival returns the earliest time that a job is known to have been waiting, and forgets the job.
func (c *counters) takeArrival(scope string, job github.Job) arrival {
	key := jobKey{scope, job.ID}
	first, known := c.arrivals.Peek(key)
	c.arrivals.Remove(key)
	switch {
	case !job.QueuedAt.IsZero():
		return arrival{at: job.QueuedAt}
	case known:
		return first
	}
	return arrival{at: job.AssignedAt, mayHaveQueued: true}
}

func (c *counters) countJob(e lifecycle.Event) {
	job := e.Job
	if c.repeated(milestone{kind: lifecycle.JobCompleted, scope: e.Scope, job: job.ID, runner: job.Runner}) {
		return
	}
	if !slices.Contains(results, job.Result) {
		job.Result = "other"
	}
	profile := c.addProfile(e.Profile)
	c.jobsCompleted.WithLabelValues(profile, job.Result).Inc()
	if !job.StartedAt.IsZero() && !job.FinishedAt.IsZero() {
		c.jobDuration.WithLabelValues(profile).Observe(seconds(job.StartedAt, job.FinishedAt))
	}
}

// repeated records a milestone, and reports whether it had been seen before.
func (c *counters) repeated(m milestone) bool {
	seen, _ := c.seen.ContainsOrAdd(m, struct{}{})
	return seen
}

func seconds(from, to time.Time) float64 { return max(0, to.Sub(from).Seconds()) }
