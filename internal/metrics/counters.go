package metrics

import (
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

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

var (
	jobsCompleted = &family{"pitcrew_jobs_completed_total", "Jobs that GitHub reported as completed.", []string{"profile", "result"}}
	workerExits   = &family{"pitcrew_worker_exits_total", "Workers that have ended.", []string{"profile", "cause"}}
	jobWait       = &family{"pitcrew_job_wait_seconds", "Time from a job's assignment to its start, by how warm its worker was.", []string{"profile", "tier"}}
	jobDuration   = &family{"pitcrew_job_duration_seconds", "Time from a job's start to its end.", []string{"profile"}}
	eventsMissed  = &family{"pitcrew_events_missed_total", "Events that came too fast to be counted.", nil}

	waitBounds     = []float64{0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 900, 3600}
	durationBounds = []float64{10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600}
)

// counters are the metrics that come from events.
type counters struct {
	mu       sync.Mutex
	profiles map[string]*tally
	missed   float64
	seen     *lru.Cache[milestone, struct{}]
}

// A tally is what has been counted of one profile.
type tally struct {
	jobs     map[string]float64 // by result
	exits    map[lifecycle.Cause]float64
	waits    map[lifecycle.Tier]histogram
	duration histogram
}

// newTally starts every series at zero. Prometheus sees no increase in a series that is born at 1.
func newTally() *tally {
	t := &tally{map[string]float64{}, map[lifecycle.Cause]float64{}, map[lifecycle.Tier]histogram{}, histogram{bounds: durationBounds}}
	for _, result := range results {
		t.jobs[result] = 0
	}
	for _, cause := range causes {
		t.exits[cause] = 0
	}
	for _, tier := range tiers {
		t.waits[tier] = histogram{bounds: waitBounds}
	}
	return t
}

// A milestone is the start or the end of one try at a job. GitHub cancels an
// assignment that lapses, and makes it again under the same id.
type milestone struct {
	kind               lifecycle.EventKind
	scope, job, runner string
}

func newCounters() *counters {
	seen, _ := lru.New[milestone, struct{}](remembered) // fails only for a size below 1
	return &counters{profiles: map[string]*tally{}, seen: seen}
}

// expect makes a profile's series appear before anything is counted in them.
func (c *counters) expect(profile string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.of(profile)
}

func (c *counters) of(profile string) *tally {
	if c.profiles[profile] == nil {
		c.profiles[profile] = newTally()
	}
	return c.profiles[profile]
}

func (c *counters) read() (s samples) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.add(eventsMissed, c.missed)
	for profile, t := range c.profiles {
		for result, n := range t.jobs {
			s.add(jobsCompleted, n, profile, result)
		}
		for cause, n := range t.exits {
			s.add(workerExits, n, profile, string(cause))
		}
		for tier, h := range t.waits {
			s = append(s, sample{jobWait, []string{profile, string(tier)}, h})
		}
		s = append(s, sample{jobDuration, []string{profile}, t.duration})
	}
	return s
}

func (c *counters) count(e lifecycle.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missed += float64(e.Missed)
	switch e.Kind {
	case lifecycle.WorkerChanged:
		c.countWait(e)
	case lifecycle.WorkerEnded:
		c.countWait(e)
		c.of(e.Profile).exits[e.Worker.Cause]++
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
	waits := c.of(e.Profile).waits
	waits[e.Worker.Tier] = waits[e.Worker.Tier].with(seconds(job.AssignedAt, job.StartedAt))
}

func (c *counters) countJob(e lifecycle.Event) {
	job := e.Job
	if c.repeated(milestone{lifecycle.JobCompleted, e.Scope, job.ID, job.Runner}) {
		return
	}
	if !slices.Contains(results, job.Result) {
		job.Result = "other"
	}
	t := c.of(e.Profile)
	t.jobs[job.Result]++
	if !job.StartedAt.IsZero() && !job.FinishedAt.IsZero() {
		t.duration = t.duration.with(seconds(job.StartedAt, job.FinishedAt))
	}
}

func (c *counters) repeated(m milestone) bool {
	seen, _ := c.seen.ContainsOrAdd(m, struct{}{})
	return seen
}

func seconds(from, to time.Time) float64 { return max(0, to.Sub(from).Seconds()) }
