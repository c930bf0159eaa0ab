package metrics

import (
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pitcrew/pitcrew/github"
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
		lifecycle.CauseOutOfDisk, lifecycle.CauseJobTimeout, lifecycle.CauseTerminated,
	}
)

var (
	jobsCompleted = &family{"pitcrew_jobs_completed_total", "Jobs that GitHub reported as completed. A lapsed assignment is not one.", []string{"profile", "result"}}
	workerExits   = &family{"pitcrew_worker_exits_total", "Workers that have ended.", []string{"profile", "cause"}}
	jobWait       = &family{"pitcrew_job_wait_seconds", "Time until a job's start, from its first assignment unless GitHub tells when it was queued. A lower bound for jobs that met a full pool.", []string{"profile", "tier"}}
	lowerBounds   = &family{"pitcrew_job_wait_lower_bounds_total", "Waits that are lower bounds, as the job may first have waited on GitHub.", []string{"profile"}}
	lapses        = &family{"pitcrew_assignments_lapsed_total", "Assignments that no worker took in time, and that GitHub took back.", []string{"profile"}}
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
	// arrivals has the jobs that have yet to start. GitHub's own messages give only the latest assignment.
	arrivals *lru.Cache[jobKey, arrival]
}

type jobKey struct{ scope, id string }

// An arrival is a job's first assignment.
type arrival struct {
	at            time.Time // by GitHub's clock
	mayHaveQueued bool
}

// A tally is what has been counted of one profile.
type tally struct {
	jobs     map[string]float64 // by result
	exits    map[lifecycle.Cause]float64
	waits    map[lifecycle.Tier]histogram
	duration histogram

	lowerBounds, lapses float64
}

// newTally starts every series at zero. Prometheus sees no increase in a series that is born at 1.
func newTally() *tally {
	t := &tally{
		jobs: map[string]float64{}, exits: map[lifecycle.Cause]float64{},
		waits: map[lifecycle.Tier]histogram{}, duration: histogram{bounds: durationBounds},
	}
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

// A milestone is the start or the end of one try at a job. GitHub makes an assignment that lapses again, under the same id.
type milestone struct {
	kind               lifecycle.EventKind
	scope, job, runner string
	lapsed             int64 // when it did, in Unix nanoseconds; otherwise zero
}

func newCounters() *counters {
	seen, _ := lru.New[milestone, struct{}](remembered) // fails only for a size below 1
	arrivals, _ := lru.New[jobKey, arrival](remembered)
	return &counters{profiles: map[string]*tally{}, seen: seen, arrivals: arrivals}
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
		s.add(lowerBounds, t.lowerBounds, profile)
		s.add(lapses, t.lapses, profile)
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
	c.of(e.Profile).lapses++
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
	t := c.of(e.Profile)
	t.waits[e.Worker.Tier] = t.waits[e.Worker.Tier].with(seconds(began.at, job.StartedAt))
	if began.mayHaveQueued {
		t.lowerBounds++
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
