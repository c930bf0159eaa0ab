package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/lifecycle"
)

var (
	buildInfo     = prometheus.NewDesc("pitcrew_build_info", "Always 1.", []string{"version"}, nil)
	managerUp     = prometheus.NewDesc("pitcrew_up", "1 if the manager answered this scrape.", nil, nil)
	shuttingDown  = prometheus.NewDesc("pitcrew_shutting_down", "1 once the manager has stopped accepting jobs.", nil, nil)
	forwardingLag = prometheus.NewDesc("pitcrew_forwarding_lag_seconds", "How long output has waited to be forwarded.", nil, nil)
	historyFault  = prometheus.NewDesc("pitcrew_history_fault", "1 while history is turned on but is not being recorded.", nil, nil)

	budgetSize = prometheus.NewDesc("pitcrew_budget_size", "The budget, in the quantity's own unit.", []string{"quantity"}, nil)
	budgetUse  = prometheus.NewDesc("pitcrew_budget_use", "The budget's parts: held, reserved, set_aside and free.", []string{"quantity", "part"}, nil)
	budgetLent = prometheus.NewDesc("pitcrew_budget_lent", "How much of what is held is borrowed from reservations.", []string{"quantity"}, nil)

	poolCount      = prometheus.NewDesc("pitcrew_pools", "Pools in each condition. A profile has one pool for each scope.", []string{"profile", "condition"}, nil)
	poolReasons    = prometheus.NewDesc("pitcrew_pool_reasons", "Pools that give a reason for their condition.", []string{"profile", "condition", "reason"}, nil)
	jobsWaiting    = prometheus.NewDesc("pitcrew_jobs_waiting", "Jobs known to be waiting. A lower bound while a pool is full or paused.", []string{"profile"}, nil)
	jobsWithheld   = prometheus.NewDesc("pitcrew_jobs_withheld", "Jobs known to be waiting in a pool which is withheld. A lower bound while a pool is full.", []string{"profile"}, nil)
	jobsAdvertised = prometheus.NewDesc("pitcrew_jobs_advertised", "How many jobs GitHub may assign.", []string{"profile"}, nil)
	poolsFull      = prometheus.NewDesc("pitcrew_pools_full", "Pools that have no room for another job, so that more may be waiting on GitHub.", []string{"profile"}, nil)
	fullFor        = prometheus.NewDesc("pitcrew_full_duration_seconds", "The longest that one of the pools has now been full without a break.", []string{"profile"}, nil)
	fullTotal      = prometheus.NewDesc("pitcrew_full_seconds_total", "The time that the pools have been full, added up.", []string{"profile"}, nil)
	workerCount    = prometheus.NewDesc("pitcrew_workers", "Workers in each state.", []string{"profile", "state"}, nil)
	workerMax      = prometheus.NewDesc("pitcrew_workers_max", "The profile's current max.", []string{"profile"}, nil)
	workerTarget   = prometheus.NewDesc("pitcrew_workers_target", "How many workers are to be kept hot, and stopped.", []string{"profile", "tier"}, nil)
	reconnects     = prometheus.NewDesc("pitcrew_reconnects_total", "Message sessions that were lost and opened again.", []string{"profile"}, nil)
	freeDisk       = prometheus.NewDesc("pitcrew_disk_free_bytes", "Free space on the backend's disk.", []string{"profile"}, nil)
	expiry         = prometheus.NewDesc("pitcrew_credential_expiry_timestamp_seconds", "When the first of the profile's tokens expires.", []string{"profile"}, nil)

	// snapshotMetrics are all of the above.
	snapshotMetrics = []*prometheus.Desc{
		buildInfo, managerUp, shuttingDown, forwardingLag, historyFault, budgetSize, budgetUse, budgetLent,
		poolCount, poolReasons, jobsWaiting, jobsWithheld, jobsAdvertised, poolsFull, fullFor, fullTotal,
		workerCount, workerMax, workerTarget, reconnects, freeDisk, expiry,
	}

	conditions = []lifecycle.Condition{
		lifecycle.Connecting, lifecycle.Ready, lifecycle.Withheld, lifecycle.Failing, lifecycle.Paused, lifecycle.Draining,
	}
	states = []lifecycle.State{
		lifecycle.Preparing, lifecycle.Stopped, lifecycle.Starting, lifecycle.Idle, lifecycle.Busy, lifecycle.Retiring, lifecycle.Removing,
	}
)

// pools are those of one profile.
type pools []lifecycle.PoolStatus

func (ps pools) sum(of func(lifecycle.PoolStatus) int) (total float64) {
	for _, p := range ps {
		total += float64(of(p))
	}
	return total
}

func (s snapshot) addStatus(status lifecycle.Status) {
	s.flag(shuttingDown, status.ShuttingDown)
	for _, u := range status.Budget {
		s.addBudget(u)
	}
	profiles := map[string]pools{}
	for _, p := range status.Pools {
		profiles[p.Profile] = append(profiles[p.Profile], p)
	}
	for name, ps := range profiles {
		s.addHealth(name, ps)
		s.addJobs(name, ps)
		s.addFullness(name, ps, status.Time)
		s.addWorkers(name, ps)
		s.addDisk(name, ps)
		s.addExpiry(name, ps)
	}
}

func (s snapshot) addBudget(u admission.Usage) {
	s.gauge(budgetSize, u.Total, u.Quantity)
	s.gauge(budgetLent, u.Lent, u.Quantity)
	s.gauge(budgetUse, u.Held, u.Quantity, "held")
	s.gauge(budgetUse, u.Reserved, u.Quantity, "reserved")
	s.gauge(budgetUse, u.SetAside, u.Quantity, "set_aside")
	s.gauge(budgetUse, u.Free, u.Quantity, "free")
}

func (s snapshot) addHealth(name string, ps pools) {
	for _, c := range conditions {
		s.gauge(poolCount, ps.sum(func(p lifecycle.PoolStatus) int { return oneIf(p.Condition == c) }), name, string(c))
	}
	reasons := map[lifecycle.Health]float64{}
	for _, p := range ps {
		if p.Reason != "" {
			reasons[lifecycle.Health{Condition: p.Condition, Reason: p.Reason}]++
		}
	}
	for h, n := range reasons {
		s.gauge(poolReasons, n, name, string(h.Condition), string(h.Reason))
	}
	s.counter(reconnects, ps.sum(func(p lifecycle.PoolStatus) int { return p.Reconnects }), name)
}

func (s snapshot) addJobs(name string, ps pools) {
	s.gauge(jobsAdvertised, ps.sum(func(p lifecycle.PoolStatus) int { return p.Advertised }), name)
	withheld := slices.DeleteFunc(slices.Clone(ps), func(p lifecycle.PoolStatus) bool { return p.Condition != lifecycle.Withheld })
	s.addWaiting(jobsWaiting, name, ps)
	s.addWaiting(jobsWithheld, name, withheld)
}

// addWaiting sends how many jobs wait for some pools, unless that is unknown for one of them.
func (s snapshot) addWaiting(desc *prometheus.Desc, name string, ps pools) {
	if slices.ContainsFunc(ps, func(p lifecycle.PoolStatus) bool { return p.Waiting == nil }) {
		return
	}
	s.gauge(desc, ps.sum(func(p lifecycle.PoolStatus) int { return *p.Waiting }), name)
}

func (s snapshot) addFullness(name string, ps pools, now time.Time) {
	var full, longest, total float64
	for _, p := range ps {
		total += p.FullSeconds
		if p.Full() {
			full++
			longest = max(longest, seconds(p.FullSince, now))
		}
	}
	s.gauge(poolsFull, full, name)
	s.gauge(fullFor, longest, name)
	s.counter(fullTotal, total, name)
}

func (s snapshot) addWorkers(name string, ps pools) {
	// Scopes share one max, and each keeps warm workers of its own.
	shared := slices.MaxFunc(ps, func(a, b lifecycle.PoolStatus) int { return a.Max - b.Max })
	s.gauge(workerMax, float64(shared.Max), name)
	s.gauge(workerTarget, ps.sum(func(p lifecycle.PoolStatus) int { return p.Hot }), name, string(lifecycle.TierHot))
	s.gauge(workerTarget, ps.sum(func(p lifecycle.PoolStatus) int { return p.Stopped }), name, string(lifecycle.TierStopped))
	if slices.ContainsFunc(ps, func(p lifecycle.PoolStatus) bool { return p.Workers == nil }) {
		return
	}
	for _, state := range states {
		s.gauge(workerCount, ps.sum(func(p lifecycle.PoolStatus) int { return p.Count(state) }), name, string(state))
	}
}

// addDisk reports the pool that has the least free space.
func (s snapshot) addDisk(name string, ps pools) {
	var free []int64
	for _, p := range ps {
		if p.FreeDisk != nil {
			free = append(free, *p.FreeDisk)
		}
	}
	if len(free) > 0 {
		s.gauge(freeDisk, float64(slices.Min(free)), name)
	}
}

// addExpiry reports the credential that expires first.
func (s snapshot) addExpiry(name string, ps pools) {
	var times []int64
	for _, p := range ps {
		if !p.CredentialExpires.IsZero() {
			times = append(times, p.CredentialExpires.Unix())
		}
	}
	if len(times) > 0 {
		s.gauge(expiry, float64(slices.Min(times)), name)
	}
}
