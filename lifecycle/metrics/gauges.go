package metrics

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/lifecycle"
)

var (
	buildInfo     = &family{"pitcrew_build_info", "Always 1.", []string{"version"}}
	managerUp     = &family{"pitcrew_up", "1 if the manager answered this scrape.", nil}
	shuttingDown  = &family{"pitcrew_shutting_down", "1 once the manager takes no new job.", nil}
	forwardingLag = &family{"pitcrew_forwarding_lag_seconds", "How long output has waited to be forwarded.", nil}
	historyFault  = &family{"pitcrew_history_fault", "1 while history is wanted and is not being kept.", nil}

	budgetSize = &family{"pitcrew_budget_size", "The budget, in the quantity's own unit.", []string{"quantity"}}
	budgetUse  = &family{"pitcrew_budget_use", "The budget's parts: held, reserved, set_aside and free.", []string{"quantity", "part"}}
	budgetLent = &family{"pitcrew_budget_lent", "How much of what is held is borrowed from reservations.", []string{"quantity"}}

	poolCount      = &family{"pitcrew_pools", "Pools in each condition. A profile has one pool for each scope.", []string{"profile", "condition"}}
	poolReasons    = &family{"pitcrew_pool_reasons", "Pools that give a reason for their condition.", []string{"profile", "condition", "reason"}}
	jobsWaiting    = &family{"pitcrew_jobs_waiting", "Jobs known to be waiting. A lower bound while a pool is full or paused.", []string{"profile"}}
	jobsWithheld   = &family{"pitcrew_jobs_withheld", "Jobs known to be waiting in a pool which is withheld. A lower bound while a pool is full.", []string{"profile"}}
	jobsAdvertised = &family{"pitcrew_jobs_advertised", "How many jobs GitHub may assign.", []string{"profile"}}
	poolsFull      = &family{"pitcrew_pools_full", "Pools that have no room for another job, so that more may be waiting on GitHub.", []string{"profile"}}
	fullFor        = &family{"pitcrew_full_duration_seconds", "The longest that one of the pools has now been full without a break.", []string{"profile"}}
	fullTotal      = &family{"pitcrew_full_seconds_total", "The time that the pools have been full, added up.", []string{"profile"}}
	workerCount    = &family{"pitcrew_workers", "Workers in each state.", []string{"profile", "state"}}
	workerMax      = &family{"pitcrew_workers_max", "The max in force.", []string{"profile"}}
	workerTarget   = &family{"pitcrew_workers_target", "How many workers are to be kept hot, and stopped.", []string{"profile", "tier"}}
	reconnects     = &family{"pitcrew_reconnects_total", "Message sessions that were lost and opened again.", []string{"profile"}}
	freeDisk       = &family{"pitcrew_disk_free_bytes", "Free space on the backend's disk.", []string{"profile"}}
	expiry         = &family{"pitcrew_credential_expiry_timestamp_seconds", "When the first of the profile's tokens expires.", []string{"profile"}}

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

// gauges turns a status into samples.
func gauges(status lifecycle.Status) (s samples) {
	s.add(shuttingDown, float64(oneIf(status.ShuttingDown)))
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
		s.addSupplies(name, ps)
	}
	return s
}

func (s *samples) addBudget(u admission.Usage) {
	s.add(budgetSize, u.Total, u.Quantity)
	s.add(budgetLent, u.Lent, u.Quantity)
	s.add(budgetUse, u.Held, u.Quantity, "held")
	s.add(budgetUse, u.Reserved, u.Quantity, "reserved")
	s.add(budgetUse, u.SetAside, u.Quantity, "set_aside")
	s.add(budgetUse, u.Free, u.Quantity, "free")
}

func (s *samples) addHealth(name string, ps pools) {
	for _, c := range conditions {
		s.add(poolCount, ps.sum(func(p lifecycle.PoolStatus) int { return oneIf(p.Condition == c) }), name, string(c))
	}
	reasons := map[lifecycle.Health]float64{}
	for _, p := range ps {
		if p.Reason != "" {
			reasons[lifecycle.Health{Condition: p.Condition, Reason: p.Reason}]++
		}
	}
	for h, n := range reasons {
		s.add(poolReasons, n, name, string(h.Condition), string(h.Reason))
	}
	s.add(reconnects, ps.sum(func(p lifecycle.PoolStatus) int { return p.Reconnects }), name)
}

func (s *samples) addJobs(name string, ps pools) {
	s.add(jobsAdvertised, ps.sum(func(p lifecycle.PoolStatus) int { return p.Advertised }), name)
	withheld := slices.DeleteFunc(slices.Clone(ps), func(p lifecycle.PoolStatus) bool { return p.Condition != lifecycle.Withheld })
	for f, ps := range map[*family]pools{jobsWaiting: ps, jobsWithheld: withheld} {
		if !slices.ContainsFunc(ps, func(p lifecycle.PoolStatus) bool { return p.Waiting == nil }) {
			s.add(f, ps.sum(func(p lifecycle.PoolStatus) int { return *p.Waiting }), name)
		}
	}
}

func (s *samples) addFullness(name string, ps pools, now time.Time) {
	var full, longest, total float64
	for _, p := range ps {
		total += p.FullSeconds
		if p.Full() {
			full++
			longest = max(longest, seconds(p.FullSince, now))
		}
	}
	s.add(poolsFull, full, name)
	s.add(fullFor, longest, name)
	s.add(fullTotal, total, name)
}

func (s *samples) addWorkers(name string, ps pools) {
	// Scopes share one max, and each keeps warm workers of its own.
	shared := slices.MaxFunc(ps, func(a, b lifecycle.PoolStatus) int { return a.Max - b.Max })
	s.add(workerMax, float64(shared.Max), name)
	s.add(workerTarget, ps.sum(func(p lifecycle.PoolStatus) int { return p.Hot }), name, string(lifecycle.TierHot))
	s.add(workerTarget, ps.sum(func(p lifecycle.PoolStatus) int { return p.Stopped }), name, string(lifecycle.TierStopped))
	if slices.ContainsFunc(ps, func(p lifecycle.PoolStatus) bool { return p.Workers == nil }) {
		return
	}
	for _, state := range states {
		s.add(workerCount, ps.sum(func(p lifecycle.PoolStatus) int { return p.Count(state) }), name, string(state))
	}
}

// addSupplies reports what can run out, by the pool that has least left.
func (s *samples) addSupplies(name string, ps pools) {
	left := map[*family][]int64{}
	for _, p := range ps {
		if p.FreeDisk != nil {
			left[freeDisk] = append(left[freeDisk], *p.FreeDisk)
		}
		if !p.CredentialExpires.IsZero() {
			left[expiry] = append(left[expiry], p.CredentialExpires.Unix())
		}
	}
	for f, values := range left {
		s.add(f, float64(slices.Min(values)), name)
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
