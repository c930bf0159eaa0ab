package calibrate

import (
	"math"
	"slices"

	"github.com/pitcrew/pitcrew/profile"
)

const (
	// MinJobs is the fewest jobs that a proposal rests on, and that have a 95th percentile below their worst.
	MinJobs = 20

	headroom = 1.25
	// growth is how much more than its limit a job that reached it is taken to need.
	growth = 1.5
	// A job is throttled if it spends throttledPart of its time at its limit. A VM
	// tells of no throttling, so one that uses saturatedPart of its CPUs counts too.
	throttledPart = 0.25
	saturatedPart = 0.9

	mebibyte = 1 << 20
)

// A rule says how one quantity's limit follows from jobs' peaks.
type rule struct {
	quantity    string
	percentile  int
	step, floor float64
	// basis and held are how reasons word the percentile, and reaching the limit.
	basis, held string
}

// rules sizes memory by the worst job, as a job dies for want of it, and only slows for want of CPUs.
func rules(quantity string, p Profile) rule {
	if quantity == profile.Memory {
		return rule{quantity, 100, 256 * mebibyte, 512 * mebibyte, "the highest peak", "killed"}
	}
	r := rule{quantity, 95, 0.25, 0.5, "the p95 of peaks", "throttled"}
	if p.VM {
		r.step, r.floor = 1, 1
	}
	return r
}

func (r rule) up(n float64) float64 { return math.Ceil(n/r.step-1e-9) * r.step }

func (r rule) down(n float64) float64 { return math.Floor(n/r.step+1e-9) * r.step }

func (r rule) say(n float64) string {
	return profile.Quantities{r.quantity: math.Round(n*100) / 100}.String()
}

// A survey is what a profile's jobs say of one limit.
type survey struct {
	// needs has a figure for each job that gives one, in ascending order.
	needs []float64
	// pinned counts the jobs that reached a limit no smaller than today's, and
	// outgrown those that reached a smaller one, the latest of them `since` jobs ago.
	pinned, outgrown, since int
	// smallest and largest are the limits that jobs are known to have started under.
	smallest, largest float64
}

// sidecarPart returns the amount that is set aside for a profile's sidecar, or zero.
func (p Profile) sidecarPart(quantity string) float64 {
	return limitOf(profile.Spec{Resources: p.SidecarPart}, quantity)
}

func (r rule) survey(p Profile, jobs []job) survey {
	limit := limitOf(p.Spec, r.quantity)
	s := survey{smallest: limit, largest: limit}
	for _, j := range jobs {
		use := j.of(r.quantity)
		if use.peak == nil && !use.held {
			continue
		}
		need := value(use.peak) * headroom
		// Samples are of both containers, and the runner may have used it all.
		if part := p.sidecarPart(r.quantity); part > 0 {
			need += part
		} else if p.HasSidecar {
			need *= 2
		}
		switch {
		case use.held && limit > 0 && use.limit >= limit:
			s.pinned, need = s.pinned+1, use.limit*growth
		case use.held:
			s.outgrown, s.since, need = s.outgrown+1, 0, max(need, use.limit*headroom)
		default:
			s.since++
		}
		if use.limit > value(use.peak) {
			s.smallest = min(s.smallest, use.limit)
		}
		s.needs, s.largest = append(s.needs, need), max(s.largest, use.limit)
	}
	slices.Sort(s.needs)
	return s
}
