package calibrate

import (
	"fmt"

	"github.com/pitcrew/pitcrew/profile"
)

func (p *Proposal) addReason(format string, args ...any) {
	p.Reasons = append(p.Reasons, fmt.Sprintf(format, args...))
}

// atLeast and atMost bound what is proposed, and say why if that changes it.
func (p *Proposal) atLeast(n float64, reason string) {
	if *p.Proposed < n {
		p.Proposed = &n
		p.Reasons = append(p.Reasons, reason)
	}
}

func (p *Proposal) atMost(n float64, reason string) {
	if *p.Proposed > n {
		p.Proposed = &n
		p.Reasons = append(p.Reasons, reason)
	}
}

// propose works out a limit, before the budget is considered. A host of zero means that its size is unknown.
func propose(out *Proposal, r rule, p Profile, host float64, jobs []job) {
	s := r.estimateNeeds(p, jobs)
	limit := orZero(out.Limit)
	out.Jobs = len(s.amounts)
	if out.Jobs < MinJobs {
		out.addReason("too few jobs are measured: %d are needed", MinJobs)
		return
	}
	isMemory := r.quantity == profile.Memory
	untried := s.hitSmallerLimit > 0 && s.jobsSinceHit < MinJobs
	var keep string // why the limit cannot be lowered, or set where there is none
	switch {
	case isMemory && p.Unsampled != "":
		keep = p.Unsampled + " runs under this limit too, and is not measured"
	case untried:
		keep = fmt.Sprintf("%d %s under a smaller limit, and %d more must be measured first", s.hitSmallerLimit, r.limitVerb, MinJobs)
	case p.VM && limit == 0:
		keep = "the minimum that the VM's image needs is unknown"
	}
	if keep != "" && limit == 0 {
		out.addReason("%s", keep)
		return
	}

	out.Proposed = new(r.roundUp(percentile(s.amounts, r.percentile)))
	out.addReason("%s, plus %.0f%%, rounded up to a multiple of %s", r.basis, (headroom-1)*100, Spell(r.quantity, r.step))
	if part := p.sidecarPart(r.quantity); part > 0 {
		out.addReason("includes the %s that docker.sidecar.resources sets aside", Spell(r.quantity, part))
	} else if p.HasSidecar {
		out.addReason("doubled, because with docker_in_jobs the runner and its sidecar are each guaranteed only half")
	}
	if s.hitCurrentLimit > 0 {
		out.addReason("%d %s at this limit or above, each assumed to need %v times its limit", s.hitCurrentLimit, r.limitVerb, growth)
	}
	// A burst of CPU use reaches any limit, and a figure with a sidecar is only a bound. Neither shows that more is needed.
	peaksOverstate := !isMemory || p.HasSidecar
	tolerated := out.Jobs * (100 - r.percentile) / 100
	if limit > 0 && peaksOverstate && s.hitCurrentLimit <= tolerated {
		out.atMost(limit, fmt.Sprintf("not raised: that needs more than %d %s", tolerated, r.limitVerb))
	}
	floor := r.floor
	if limit > 0 {
		floor = min(floor, limit)
	}
	out.atLeast(floor, "no less than "+r.format(floor)+", which the runner needs to start")
	if keep != "" {
		out.atLeast(limit, "not lowered: "+keep)
	}
	if p.VM {
		out.atLeast(s.smallest, "no less than the VM's image is known to start with")
	}
	switch {
	case p.Local && host > 0 && isMemory:
		out.atMost(max(limit, r.roundDown(hostBudget(r.quantity, host))), "no more than 90% of the host's memory")
	case p.Local && host > 0:
		out.atMost(max(limit, host), "no more than the host's CPUs")
	case !isMemory: // an engine refuses more CPUs than it has
		out.atMost(max(limit, r.roundDown(s.largest), 1), "no more than any worker has had so far, because the host's size is unknown")
	}
}
