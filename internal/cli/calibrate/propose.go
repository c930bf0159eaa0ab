package calibrate

import (
	"fmt"

	"github.com/pitcrew/pitcrew/profile"
)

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
