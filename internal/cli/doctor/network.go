package doctor

import (
	"errors"

	"github.com/pitcrew/pitcrew/backend"
)

// cannotConfine returns why a profile's backend refuses to make workers that it cannot confine, or nil.
func (p profileFacts) cannotConfine() error {
	for _, err := range []error{p.Unconfinable, p.trial.resolveErr, p.trial.prepareErr} {
		if errors.Is(err, backend.ErrCannotConfine) {
			return err
		}
	}
	return p.Unconfinable
}

// judgeNetwork says what a profile's jobs can reach.
func judgeNetwork(p profileFacts) []Finding {
	const remedy = "fix the cause, on the engine's host or in docker.firewall_image, or set `allow: everything` in the profile"
	f := p.trial
	switch {
	case p.Unconfinable != nil:
		return FromError(Network, Fault, p.Unconfinable, remedy)
	case p.cannotConfine() != nil:
		return []Finding{{Check: Network, Verdict: Fault, Detail: p.cannotConfine().Error(), Remedy: remedy}}
	case p.Reach == "":
		return nil
	case p.Trial == nil || !p.Confined:
	case f.declined:
		return []Finding{{Check: Network, Verdict: Unknown, Detail: "no rules were loaded, so doctor did not check that jobs reach " + p.Reach,
			Remedy: "run `pitcrew doctor` without --no-worker"}}
	case f.blockedBy != "":
		return skip(f.blockedBy, Network)
	case f.resolveErr != nil:
		return skip(Image, Network)
	case f.rulesErr != nil:
		return []Finding{{Check: Network, Verdict: Fault, Detail: f.rulesErr.Error(),
			Remedy: "stop whatever changes PitCrew's nftables table, and see `docker logs` of the pitcrew-firewall container"}}
	}
	return []Finding{pass(Network, "jobs reach %s", p.Reach)}
}
