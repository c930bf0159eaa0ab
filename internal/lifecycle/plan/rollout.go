package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// firstRefresh follows a start, which takes the local copy of an image so
	// as to serve at once.
	firstRefresh = time.Minute
	// probeAfter is how long a fault stands untried when no job asks for a try.
	probeAfter = 5 * time.Minute
)

// A Revision is a spec with its image pinned: all that it takes to make a worker.
type Revision struct {
	// Hash is the same for revisions whose workers are alike.
	Hash     string
	Spec     profile.Spec
	Backend  backend.Backend
	Resolved backend.Resolved
	Cost     profile.Quantities

	// Proven reports that one of its workers has taken a job or stayed connected for provingTime.
	Proven bool
	// Retry counts its workers that have failed in a row.
	Retry Backoff
	// Problem is why the last of those failed.
	Problem string

	totalFailures  int  // its failures that have counted, in all
	whilePreparing bool // the last of them came before a worker was woken or launched
	connects       bool // since that, a worker has stayed connected for connectTime
	failsLate      bool // a worker has failed after connectTime, and none has proven it since

	earlyExit time.Time // when a runner last exited just after it connected, and was excused
}

// NewRevision joins a spec to what its backend resolved it to.
func NewRevision(spec profile.Spec, b backend.Backend, resolved backend.Resolved) *Revision {
	shape := fmt.Appendf(nil, "%q %v %d %q %q",
		resolved.Fingerprint, spec.Resources.CPUs, spec.Resources.Memory, spec.Preinstall.Script, spec.Prerun.Script)
	sum := sha256.Sum256(shape)
	cost := maps.Clone(spec.Admission.Cost)
	maps.Copy(cost, resolved.Needs)
	return &Revision{Hash: fmt.Sprintf("%x", sum[:8]), Spec: spec, Backend: b, Resolved: resolved, Cost: cost}
}

// Rollout tracks which revision a pool's new workers get.
type Rollout struct {
	// Current is the newest revision. It is nil until the spec has been resolved once.
	Current *Revision
	// Good is the last proven revision, until Current is proven in its turn.
	Good *Revision
	// Err is why the spec could not be resolved.
	Err   error
	Retry Backoff

	resolving   bool
	specCurrent bool      // the spec has not changed since the last Resolve began
	imageGone   bool      // Current's image no longer exists
	outdated    bool      // Current's runner was refused, and the tag has not been checked since
	noNewer     bool      // it was refused, and the tag has no newer image
	withdrawn   bool      // the revisions were dropped, as their jobs could reach more than the spec allows
	refreshAt   time.Time // when to check the tag
}

// SelfUpdate reports that GitHub refuses the newest image's runner, so that
// runners must update themselves, and that they can.
func (r *Rollout) SelfUpdate() bool {
	if !r.noNewer || r.Current.Resolved.NoSelfUpdate != "" {
		return false
	}
	// The setting is the scale set's, so it must not break a last good revision that still works.
	return r.Good == nil || r.Good.Resolved.NoSelfUpdate == "" || r.Good.Retry.Failures > 0
}

// checkTag looks for a newer image, because the newest revision's runner was refused.
func (r *Rollout) checkTag(now time.Time) {
	if !r.noNewer {
		r.outdated = true
		r.refreshAt = now
	} else if again := now.Add(maxSlowWait); again.Before(r.refreshAt) {
		r.refreshAt = again
	}
}

// Respec makes the pool resolve its spec again, which has or may have changed.
func (p *Pool) Respec(spec profile.Spec) {
	if allowsLess(p.Spec.Allow, spec.Allow) {
		p.Rollout.withdraw()
	}
	p.Spec = spec
	p.Rollout.specCurrent = false
	p.Rollout.Retry = Backoff{}
	p.Hold.Until = time.Time{}
}

func (p *Pool) resolveSpec(c *clock) []Action {
	r := &p.Rollout
	switch {
	case r.resolving || p.Mode == Draining || p.Mode == Terminating || !c.reached(r.Retry.Until):
		return nil
	case !r.specCurrent:
		return []Action{{Verb: Resolve}}
	case c.reached(r.refreshAt):
		return []Action{{Verb: Resolve, Refresh: true}}
	}
	return nil
}

// Resolved takes in the result of a Resolve action.
func (p *Pool) Resolved(rev *Revision, refreshed bool, err error, now time.Time) {
	r := &p.Rollout
	r.resolving = false
	if !r.specCurrent {
		return // the spec has changed since this Resolve began
	}
	if errors.Is(err, backend.ErrCannotConfine) {
		r.withdraw()
	}
	r.Err = err
	if err != nil {
		r.specCurrent = refreshed
		r.Retry.Fail(p.Key, p.resolveWaitLimit(), now)
		return
	}
	r.Retry = Backoff{}
	r.imageGone = false
	switch {
	case refreshed:
		r.refreshAt = now.Add(p.Spec.ImageRefresh)
	case r.refreshAt.IsZero():
		r.refreshAt = now.Add(min(firstRefresh, p.Spec.ImageRefresh))
	case r.refreshAt.Sub(now) > p.Spec.ImageRefresh:
		r.refreshAt = now.Add(p.Spec.ImageRefresh)
	}
	if r.Current != nil && r.Current.Hash == rev.Hash && refreshed && r.outdated {
		r.noNewer = true
		r.outdated = false
	}
	r.install(rev)
	for _, w := range p.Workers {
		p.rebind(w)
	}
}

func (p *Pool) resolveWaitLimit() time.Duration {
	if p.Rollout.Current == nil || p.Rollout.imageGone {
		return maxStartWait
	}
	return maxSlowWait
}

// install makes a revision the newest.
func (r *Rollout) install(rev *Revision) {
	if r.Current != nil && r.Current.Resolved.Image != rev.Resolved.Image {
		r.noNewer = false
		r.outdated = false
	}
	if r.Good != nil && r.Good.Hash == rev.Hash {
		r.Current = r.Good
		r.Good = nil
	}
	if r.Current != nil && r.Current.Hash == rev.Hash {
		// Workers point at the revision, so it is updated in place.
		r.Current.Spec = rev.Spec
		r.Current.Backend = rev.Backend
		r.Current.Resolved = rev.Resolved
		r.Current.Cost = rev.Cost
		return
	}
	if r.Current != nil && r.canFallBackOn(r.Current) {
		r.Good = r.Current
	}
	r.Current = rev
}

// canFallBackOn reports whether a revision that is being superseded should become the last good one.
// One that is unproven, but has not failed, is better than none.
func (r *Rollout) canFallBackOn(rev *Revision) bool {
	return rev.Proven || (r.Good == nil && rev.Retry.Failures == 0)
}

// FellBack reports that the newest revision cannot start, and the last good one serves.
func (r *Rollout) FellBack() bool { return r.Good != nil && r.Current.Retry.Failures > 0 }

// Serving is the revision for new workers, or nil if there is none.
func (r *Rollout) Serving() *Revision {
	switch {
	case r.FellBack():
		return r.Good
	case r.imageGone:
		return nil
	}
	return r.Current
}

// stale reports whether a worker is of another revision than the newest.
func (r *Rollout) stale(w *Worker) bool { return r.Current != nil && w.Revision.Hash != r.Current.Hash }

// onTrial reports whether the newest revision must show that it starts before anything else happens.
func (p *Pool) onTrial() bool {
	r := &p.Rollout
	if r.Current == nil || r.Current.startable() {
		return false
	}
	staleAndWarm := func(w *Worker) bool { return r.stale(w) && (w.available() || w.State == lifecycle.Stopped) }
	return r.FellBack() || slices.ContainsFunc(p.Workers, staleAndWarm)
}

// recovering reports whether a worker is on its way to ending the newest revision's failures.
func (p *Pool) recovering() bool {
	current := p.Rollout.Current
	return current != nil && current.Retry.Failures > 0 && p.isTrying(current)
}

// wantsTrial reports whether to start a worker just to see if the newest revision works.
func (p *Pool) wantsTrial(startingCold bool, c *clock) bool {
	current := p.Rollout.Current
	switch {
	case !p.Open() || p.Demand.Relabelling || p.Rollout.imageGone:
		return false
	case startingCold && !p.Rollout.FellBack():
		return false // that worker will try it
	case p.isTrying(current):
		return false
	case p.onTrial():
		return c.reached(current.Retry.Until)
	}
	// With no job to try it, a profile would show as failing long after its fault had gone.
	return current.Retry.Failures > 0 && c.reached(current.Retry.Until.Add(probeAfter))
}

// isTrying reports whether a worker of a revision is on its way to proving it.
func (p *Pool) isTrying(rev *Revision) bool {
	return slices.ContainsFunc(p.Workers, func(w *Worker) bool {
		proving := w.State == lifecycle.Idle && w.countsForRevision()
		return w.Revision == rev && (w.settingUp() || proving)
	})
}

// Cost is the most that the pool's next worker can be charged.
func (p *Pool) Cost() profile.Quantities {
	r := &p.Rollout
	switch {
	case r.Current == nil:
		return p.Spec.Admission.Cost
	case r.FellBack():
		return Larger(r.Current.Cost, r.Good.Cost)
	default:
		return r.Current.Cost
	}
}

// Larger returns the larger amount of each quantity. It may return a itself.
func Larger(a, b profile.Quantities) profile.Quantities {
	if covers(a, b) {
		return a
	}
	larger := maps.Clone(b)
	for name, amount := range a {
		larger[name] = max(larger[name], amount)
	}
	return larger
}

func covers(a, b profile.Quantities) bool {
	for name, amount := range b {
		if a[name] < amount {
			return false
		}
	}
	return true
}

// Resolving reports that the pool's spec is yet to be resolved, or is being so.
func (p *Pool) Resolving() bool {
	return p.Rollout.resolving || (p.Rollout.Current == nil && p.Mode != Draining)
}

// Images returns the pinned images that the pool needs, in order. They are
// settled unless the last good one may be missing from them, as it is after a
// start, until a worker has proven the newest.
func (p *Pool) Images() (images []string, settled bool) {
	r := &p.Rollout
	need := func(rev *Revision) {
		if rev != nil && rev.Resolved.Image != "" && !slices.Contains(images, rev.Resolved.Image) {
			images = append(images, rev.Resolved.Image)
		}
	}
	need(r.Current)
	need(r.Good)
	settled = r.Current != nil && !r.resolving && (r.Current.Proven || r.Good != nil)
	for _, w := range p.Workers {
		if !w.Gone() {
			need(w.Revision)
			settled = settled && w.Revision.Resolved.Image != "" // an adopted worker's is not known
		}
	}
	slices.Sort(images)
	return images, settled
}
