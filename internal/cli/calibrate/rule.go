package calibrate

import (
	"math"
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

const (
	// MinJobs is the number of jobs that a proposal needs. With fewer, the 95th percentile is the maximum.
	MinJobs = 20

	headroom = 1.25
	// growth is how much more than its limit a job that reached it is taken to need.
	growth = 1.5
	// A job is throttled if it spends throttledShare of its time at its limit. A VM
	// does not report throttling, so one that uses saturatedShare of its CPUs counts too.
	throttledShare = 0.25
	saturatedShare = 0.9

	mebibyte = 1 << 20
)

// A rule says how one quantity's limit follows from jobs' peaks.
type rule struct {
	quantity    string
	percentile  int
	step, floor float64
	// basis describes the percentile in a reason, and limitVerb what happens to a job at its limit.
	basis, limitVerb string
}

// ruleFor sizes memory by the worst job, because too little memory kills a job. Too few CPUs only slow it.
func ruleFor(quantity string, p Profile) rule {
	if quantity == profile.Memory {
		return rule{quantity, 100, 256 * mebibyte, 512 * mebibyte, "the highest peak", "killed"}
	}
	r := rule{quantity, 95, 0.25, 0.5, "the p95 of peaks", "throttled"}
	if p.VM {
		r.step = 1
		r.floor = 1
	}
	return r
}

func (r rule) roundUp(n float64) float64 { return math.Ceil(n/r.step-1e-9) * r.step }

func (r rule) roundDown(n float64) float64 { return math.Floor(n/r.step+1e-9) * r.step }

func (r rule) format(n float64) string {
	return profile.Quantities{r.quantity: math.Round(n*100) / 100}.String()
}

// needs is how much of one quantity a profile's jobs needed.
type needs struct {
	// amounts has a figure for each job that was measured, in ascending order.
	amounts []float64
	// hitCurrentLimit counts the jobs that reached today's limit, or a larger one.
	hitCurrentLimit int
	// hitSmallerLimit counts those that reached a smaller one, and jobsSinceHit the jobs after the last of them.
	hitSmallerLimit, jobsSinceHit int
	// smallest and largest are the limits that jobs are known to have started under.
	smallest, largest float64
}

// sidecarPart returns the amount that is set aside for a profile's sidecar, or zero.
func (p Profile) sidecarPart(quantity string) float64 {
	return limitOf(profile.Spec{Resources: p.SidecarPart}, quantity)
}

func (r rule) estimateNeeds(p Profile, jobs []job) needs {
	limit := limitOf(p.Spec, r.quantity)
	s := needs{smallest: limit, largest: limit}
	for _, j := range jobs {
		use := j.of(r.quantity)
		if use.peak == nil && !use.hitLimit {
			continue
		}
		need := orZero(use.peak) * headroom
		// Samples are of both containers, and the runner may have used it all.
		if part := p.sidecarPart(r.quantity); part > 0 {
			need += part
		} else if p.HasSidecar {
			need *= 2
		}
		switch {
		case use.hitLimit && limit > 0 && use.limit >= limit:
			s.hitCurrentLimit++
			need = use.limit * growth
		case use.hitLimit:
			s.hitSmallerLimit++
			s.jobsSinceHit = 0
			need = max(need, use.limit*headroom)
		default:
			s.jobsSinceHit++
		}
		if use.limit > orZero(use.peak) {
			s.smallest = min(s.smallest, use.limit)
		}
		s.amounts = append(s.amounts, need)
		s.largest = max(s.largest, use.limit)
	}
	slices.Sort(s.amounts)
	return s
}
