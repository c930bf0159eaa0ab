package replay

import (
	"maps"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// A Report compares a replay with what happened.
type Report struct {
	// From is when the first job arrived, and Until the last event of any job.
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Budget is the one that was replayed. Empty means none.
	Budget profile.Quantities `json:"budget,omitempty"`
	// Profiles are in the config's order.
	Profiles []Profile `json:"profiles"`
	// LeftOut counts the jobs of each profile that the config lacks.
	LeftOut map[string]int `json:"left_out,omitempty"`
}

// Profile is how one profile served, and would have.
type Profile struct {
	Name string `json:"name"`
	// Jobs counts those whose waits are compared: the same ones in both outcomes.
	Jobs int `json:"jobs"`
	// QueueTimeKnown counts those of them whose wait begins in GitHub's queue, and not at their assignment.
	QueueTimeKnown int `json:"queue_time_known"`
	// LowerBounds counts those of them that may have been queued for longer than history knows.
	// If there is any, the waits of both outcomes are lower bounds.
	LowerBounds int `json:"lower_bounds"`
	// Unfinished counts those of them whose length is assumed.
	Unfinished int `json:"unfinished"`
	// Moved counts those of them whose scope the profile no longer serves.
	Moved int `json:"moved"`
	// Unmeasured counts further jobs, which load the host and have no recorded wait.
	Unmeasured int `json:"unmeasured"`
	// Untimed are the steps that the replay needed, and took to be instant for lack of a record.
	Untimed []Step `json:"untimed,omitempty"`

	Recorded Outcome `json:"recorded"`
	Replayed Outcome `json:"replayed"`
}

// A Step is a part of a job's start.
type Step string

// The steps.
const (
	Preparing  Step = "preparing"  // a new worker, up to its launch
	Unparking  Step = "unparking"  // a stopped worker, up to its launch
	Connecting Step = "connecting" // a launched worker, up to its job
	PickingUp  Step = "picking_up" // a hot worker's job, from its assignment
)

// Outcome is what a profile's jobs met.
type Outcome struct {
	// P50 to Total describe the waits. Each is nil if there is no job, or if it takes in one that never started.
	P50   *time.Duration `json:"wait_p50_ns"`
	P95   *time.Duration `json:"wait_p95_ns"`
	Worst *time.Duration `json:"wait_worst_ns"`
	// TotalHours is the sum of the waits.
	TotalHours *float64 `json:"wait_total_hours"`
	// Warm is the share of jobs that got a hot or a stopped worker. It is nil if no job's tier is known.
	Warm         *float64 `json:"warm_share"`
	NeverStarted int      `json:"never_started"`
	// IdleHours is the time that workers spent launched and without a job.
	IdleHours float64 `json:"idle_hours"`
	// IdleCost is nil until [Report.Price] has set it.
	IdleCost *float64 `json:"idle_cost"`
}

// Price sets the cost of idle time for each profile that has a price for an hour.
func (r Report) Price(hourly map[string]float64) {
	for i := range r.Profiles {
		if p := &r.Profiles[i]; hourly[p.Name] > 0 {
			p.Recorded.IdleCost = new(p.Recorded.IdleHours * hourly[p.Name])
			p.Replayed.IdleCost = new(p.Replayed.IdleHours * hourly[p.Name])
		}
	}
}

func (h *host) report() Report {
	r := Report{From: h.recording.from, Until: h.recording.until, Budget: h.budget, Profiles: []Profile{}, LeftOut: map[string]int{}}
	jobs := map[string][]*job{}
	for _, j := range h.recording.jobs {
		switch {
		case j.arrived.time().Before(r.From):
		case h.byProfile[j.profile] == nil:
			r.LeftOut[j.profile]++
		default:
			jobs[j.profile] = append(jobs[j.profile], j)
		}
	}
	for _, p := range h.pools {
		if pools := h.byProfile[p.Spec.Name]; p == pools[0] {
			r.Profiles = append(r.Profiles, h.compare(pools, jobs[p.Spec.Name]))
		}
	}
	return r
}

// compare sums up the pools and jobs of one profile.
func (h *host) compare(pools []*pool, jobs []*job) Profile {
	count := func(is func(*job) bool) (n int) {
		for _, j := range jobs {
			if is(j) {
				n++
			}
		}
		return n
	}
	unmeasured := func(j *job) bool { return !j.measured }
	result := Profile{Name: pools[0].Spec.Name, Unmeasured: count(unmeasured)}
	jobs = slices.DeleteFunc(jobs, unmeasured)
	result.Jobs = len(jobs)
	result.QueueTimeKnown = count(func(j *job) bool { return j.queueTimeKnown })
	result.LowerBounds = count(func(j *job) bool { return j.lowerBound })
	result.Unfinished = count(func(j *job) bool { return j.ending != ended })
	result.Moved = count(func(j *job) bool { _, exact := h.route(j); return !exact })
	result.Recorded = outcome(jobs, func(j *job) start { return j.recorded })
	result.Replayed = outcome(jobs, func(j *job) start { return j.replayed })

	for _, idle := range pools[0].recorded.idle {
		result.Recorded.IdleHours += h.recording.overlap(idle.begin.time(), idle.end.time()).Hours()
	}
	untimed := map[Step]bool{}
	for _, p := range pools {
		result.Replayed.IdleHours += p.idleTime().Hours()
		maps.Copy(untimed, p.untimed)
	}
	result.Untimed = slices.DeleteFunc([]Step{Preparing, Unparking, Connecting, PickingUp}, func(s Step) bool { return !untimed[s] || len(jobs) == 0 })
	return result
}

func outcome(jobs []*job, startOf func(*job) start) (o Outcome) {
	var waits []time.Duration
	var hours, warm, tiered float64
	for _, j := range jobs {
		s := startOf(j)
		if s.at == 0 {
			o.NeverStarted++
			continue
		}
		wait := max(0, s.at.sub(j.arrived))
		waits = append(waits, wait)
		hours += wait.Hours()
		tier := s.tier.Value()
		if tier != "" {
			tiered++
		}
		if tier == lifecycle.TierHot || tier == lifecycle.TierStopped {
			warm++
		}
	}
	slices.Sort(waits)
	// The nearest rank, with the jobs that never started behind all the others.
	percentile := func(n int) *time.Duration {
		if rank := (len(jobs)*n + 99) / 100; rank > 0 && rank <= len(waits) {
			return &waits[rank-1]
		}
		return nil
	}
	o.P50 = percentile(50)
	o.P95 = percentile(95)
	o.Worst = percentile(100)
	if o.Worst != nil {
		o.TotalHours = &hours
	}
	if all := tiered + float64(o.NeverStarted); all > 0 {
		o.Warm = new(warm / all)
	}
	return o
}
