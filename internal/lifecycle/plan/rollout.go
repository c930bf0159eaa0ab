package plan

import (
	"slices"
	"time"
)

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
