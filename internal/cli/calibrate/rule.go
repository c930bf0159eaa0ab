package calibrate

import (
	"fmt"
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

func (r rule) up(n float64) float64   { return math.Ceil(n/r.step-1e-9) * r.step }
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

func (p *Proposal) because(format string, args ...any) {
	p.Reasons = append(p.Reasons, fmt.Sprintf(format, args...))
}

// atLeast and atMost bound what is proposed, and say why if that changes it.
func (p *Proposal) atLeast(n float64, reason string) {
	if *p.Proposed < n {
		p.Proposed, p.Reasons = &n, append(p.Reasons, reason)
	}
}

func (p *Proposal) atMost(n float64, reason string) {
	if *p.Proposed > n {
		p.Proposed, p.Reasons = &n, append(p.Reasons, reason)
	}
}

// propose works out a limit, before the budget is considered. A host of zero is of unknown size.
func propose(out *Proposal, r rule, p Profile, host float64, jobs []job) {
	s, limit := r.survey(p, jobs), value(out.Limit)
	if out.Jobs = len(s.needs); out.Jobs < MinJobs {
		out.because("too few jobs are measured: it takes %d", MinJobs)
		return
	}
	isMemory, untried := r.quantity == profile.Memory, s.outgrown > 0 && s.since < MinJobs
	var keep string // why the limit cannot be lowered, or set where there is none
	switch {
	case isMemory && p.Unsampled != "":
		keep = p.Unsampled + " runs under this limit too, and is not measured"
	case untried:
		keep = fmt.Sprintf("%d %s under a smaller limit, and it takes %d measured since", s.outgrown, r.held, MinJobs)
	case p.VM && limit == 0:
		keep = "the least that the VM's image starts with is unknown"
	}
	if keep != "" && limit == 0 {
		out.because("%s", keep)
		return
	}

	out.Proposed = new(r.up(percentile(s.needs, r.percentile)))
	out.because("%s, plus %.0f%%, rounded up to a multiple of %s", r.basis, (headroom-1)*100, Spell(r.quantity, r.step))
	if part := p.sidecarPart(r.quantity); part > 0 {
		out.because("includes the %s that docker.sidecar.resources sets aside", Spell(r.quantity, part))
	} else if p.HasSidecar {
		out.because("doubled, as with docker_in_jobs the runner and its sidecar are each sure of only half")
	}
	if s.pinned > 0 {
		out.because("%d %s at this limit or above, each taken to need %v times its limit", s.pinned, r.held, growth)
	}
	// A burst of CPU use reaches any limit, and a figure with a sidecar is only a bound. Neither shows that more is needed.
	if tolerated := out.Jobs * (100 - r.percentile) / 100; limit > 0 && s.pinned <= tolerated && (!isMemory || p.HasSidecar) {
		out.atMost(limit, fmt.Sprintf("not raised: that takes more than %d %s", tolerated, r.held))
	}
	floor := r.floor
	if limit > 0 {
		floor = min(floor, limit)
	}
	out.atLeast(floor, "no less than "+r.say(floor)+", for the runner to start in")
	if keep != "" {
		out.atLeast(limit, "not lowered: "+keep)
	}
	if p.VM {
		out.atLeast(s.smallest, "no less than the VM's image is known to start with")
	}
	switch {
	case p.Local && host > 0 && isMemory:
		out.atMost(max(limit, r.down(hostBudget(r.quantity, host))), "no more than the host's memory, less a tenth")
	case p.Local && host > 0:
		out.atMost(max(limit, host), "no more than the host's CPUs")
	case !isMemory: // an engine refuses more CPUs than it has
		out.atMost(max(limit, r.down(s.largest), 1), "no more than a worker has had, as the size of its host is unknown")
	}
}
