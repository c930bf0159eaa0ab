package plan

import (
	"slices"
	"time"
)

// Rollout tracks which revision a pool's new workers get.
type Rollout struct {
	// Newest is the revision that was resolved last, which may not be the one that is
	// [Rollout.Serving]. It is nil until the spec has been resolved once.
	Newest *Revision
	// Fallback serves while Newest cannot start. It is the last proven revision, or else
	// an earlier one that had not failed. It is nil if there is none, or once Newest is proven.
	Fallback *Revision
	// Err is why the spec could not be resolved.
	Err error
	// ResolveBackoff counts the Resolve actions that have failed in a row, and delays the next.
	ResolveBackoff Backoff

	resolving   bool
	specCurrent bool      // the spec has not changed since the last Resolve began
	imageGone   bool      // Newest's image no longer exists
	outdated    bool      // Newest's runner was refused, and the tag has not been checked since
	noNewer     bool      // it was refused, and the tag has no newer image
	withdrawn   bool      // the revisions were dropped, as their workers are less strict than the spec
	refreshAt   time.Time // when to check the tag
}

// install makes a revision the newest.
func (r *Rollout) install(rev *Revision) {
	if r.Newest != nil && r.Newest.Resolved.Image != rev.Resolved.Image {
		r.noNewer = false
		r.outdated = false
	}
	if r.Fallback != nil && r.Fallback.Hash == rev.Hash {
		r.Newest = r.Fallback
		r.Fallback = nil
	}
	if r.Newest != nil && r.Newest.Hash == rev.Hash {
		// Workers point at the revision, so it is updated in place.
		r.Newest.Spec = rev.Spec
		r.Newest.Backend = rev.Backend
		r.Newest.Resolved = rev.Resolved
		r.Newest.Cost = rev.Cost
		return
	}
	if r.Newest != nil && r.canFallBackOn(r.Newest) {
		r.Fallback = r.Newest
	}
	r.Newest = rev
}

// canFallBackOn reports whether a revision that is being superseded should become the fallback.
// One that is unproven, but has not failed, is better than none.
func (r *Rollout) canFallBackOn(rev *Revision) bool {
	return rev.Proven || (r.Fallback == nil && rev.StartBackoff.Failures == 0)
}

// FellBack reports that the newest revision cannot start, and the fallback serves.
func (r *Rollout) FellBack() bool { return r.Fallback != nil && r.Newest.StartBackoff.Failures > 0 }

// Serving is the revision for new workers, or nil if there is none.
func (r *Rollout) Serving() *Revision {
	switch {
	case r.FellBack():
		return r.Fallback
	case r.imageGone:
		return nil
	}
	return r.Newest
}

// stale reports whether a worker is of another revision than the newest.
func (r *Rollout) stale(w *Worker) bool { return r.Newest != nil && w.Revision.Hash != r.Newest.Hash }

// Images returns the pinned images that the pool needs, in order. They are
// settled unless the fallback may be missing from them, as it is after a
// start, until a worker has proven the newest.
func (p *Pool) Images() (images []string, settled bool) {
	r := &p.Rollout
	need := func(rev *Revision) {
		if rev != nil && rev.Resolved.Image != "" && !slices.Contains(images, rev.Resolved.Image) {
			images = append(images, rev.Resolved.Image)
		}
	}
	need(r.Newest)
	need(r.Fallback)
	settled = r.Newest != nil && !r.resolving && (r.Newest.Proven || r.Fallback != nil)
	for _, w := range p.Workers {
		if !w.Gone() {
			need(w.Revision)
			settled = settled && w.Revision.Resolved.Image != "" // an adopted worker's is not known
		}
	}
	slices.Sort(images)
	return images, settled
}
