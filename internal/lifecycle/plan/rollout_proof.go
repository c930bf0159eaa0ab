package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// An idle runner shows that its revision works in two stages: startable, then proven. A job does both at once.
const (
	// startableAfter is how long a runner must stay connected for its revision to
	// replace the warm workers of others.
	startableAfter = 5 * time.Second
	// provingTime is how long it must do so for the fallback to be given
	// up. An outdated runner says that it listens, and retries for up to 30 seconds.
	provingTime = 45 * time.Second
)

// startable reports whether the revision's workers are known to get as far as listening for jobs.
func (rev *Revision) startable() bool { return rev.Proven || rev.markedStartable }

func (r *Rollout) markProven(rev *Revision) {
	rev.Proven = true
	rev.StartBackoff = Backoff{}
	rev.failsLate = false
	rev.earlyExit = time.Time{}
	if rev == r.Newest {
		r.Fallback = nil
	}
}

// proveRevisions notes the revisions that an idle worker has shown to work.
func (p *Pool) proveRevisions(c *clock) []Action {
	for _, w := range p.notBusy {
		rev := w.Revision
		unproven := !rev.Proven || rev.StartBackoff.Failures > 0
		if w.State != lifecycle.Idle || !unproven || !w.countsForRevision() || w.output.updating {
			continue
		}
		if c.reached(w.output.listeningAt.Add(provingTime)) {
			return []Action{{Verb: markProven, Worker: w}}
		}
		connectingIsEnough := !rev.failsLate && !w.output.retrying
		if !rev.markedStartable && connectingIsEnough && c.reached(w.output.listeningAt.Add(startableAfter)) {
			return []Action{{Verb: markStartable, Worker: w}}
		}
	}
	return nil
}
