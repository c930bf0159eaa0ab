package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// An idle runner shows that its revision works in two steps. A job does both at once.
const (
	// connectTime is how long a runner must stay connected for its revision to
	// replace the warm workers of others.
	connectTime = 5 * time.Second
	// provingTime is how long it must do so for the last good revision to be given
	// up. An outdated runner says that it listens, and retries for up to 30 seconds.
	provingTime = 45 * time.Second
)

// startable reports whether the revision's workers are known to get as far as listening for jobs.
func (rev *Revision) startable() bool { return rev.Proven || rev.connects }

func (r *Rollout) markProven(rev *Revision) {
	rev.Proven = true
	rev.Retry = Backoff{}
	rev.failsLate = false
	rev.earlyExit = time.Time{}
	if rev == r.Current {
		r.Good = nil
	}
}

// checkRollout notes the revisions that an idle worker has shown to work,
// and ends a hold that nothing has met for a while.
func (p *Pool) checkRollout(c *clock) []Action {
	holdUntested := p.Hold.Failures > 0 && p.countWorkers().settingUp == 0 && p.realJobs(c) == 0
	if holdUntested && c.reached(p.Hold.Until.Add(probeAfter)) {
		return []Action{{Verb: endHold}}
	}
	for _, w := range p.Workers {
		rev := w.Revision
		unproven := !rev.Proven || rev.Retry.Failures > 0
		if w.State != lifecycle.Idle || !unproven || !w.countsForRevision() || w.output.updating {
			continue
		}
		if c.reached(w.output.listeningAt.Add(provingTime)) {
			return []Action{{Verb: markProven, Worker: w}}
		}
		connectingIsEnough := !rev.failsLate && !w.output.retrying
		if !rev.connects && connectingIsEnough && c.reached(w.output.listeningAt.Add(connectTime)) {
			return []Action{{Verb: markStartable, Worker: w}}
		}
	}
	return nil
}
