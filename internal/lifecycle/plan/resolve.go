package plan

import (
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// firstRefresh follows a start, which takes the local copy of an image so as to serve at once.
const firstRefresh = time.Minute

// SetSpec makes the pool resolve its spec again, which has or may have changed.
func (p *Pool) SetSpec(spec profile.Spec) {
	jobHook := jobHookDigest(spec)
	hookIsNew := p.Rollout.Newest != nil && lacksJobHook(p.jobHook, jobHook)
	if hookIsNew || allowsLess(p.Spec.Allow, spec.Allow) {
		p.Rollout.withdraw()
	}
	p.Spec = spec
	p.jobHook = jobHook
	p.Rollout.specCurrent = false
	p.Rollout.ResolveBackoff = Backoff{}
	p.Hold.Until = time.Time{}
}

func (p *Pool) resolveSpec(c *clock) []Action {
	r := &p.Rollout
	switch {
	case r.resolving || p.Mode == Draining || p.Mode == Terminating || !c.reached(r.ResolveBackoff.Until):
		return nil
	case !r.specCurrent:
		return []Action{{Verb: Resolve}}
	case c.reached(r.refreshAt):
		return []Action{{Verb: Resolve, Refresh: true}}
	}
	return nil
}

// Resolving reports that the pool's spec is yet to be resolved, or is being so.
func (p *Pool) Resolving() bool {
	return p.Rollout.resolving || (p.Rollout.Newest == nil && p.Mode != Draining)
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
		r.ResolveBackoff.Fail(p.Key, p.resolveWaitLimit(), now)
		return
	}
	r.ResolveBackoff = Backoff{}
	r.imageGone = false
	switch {
	case refreshed:
		r.refreshAt = now.Add(p.Spec.ImageRefresh)
	case r.refreshAt.IsZero():
		r.refreshAt = now.Add(min(firstRefresh, p.Spec.ImageRefresh))
	case r.refreshAt.Sub(now) > p.Spec.ImageRefresh:
		r.refreshAt = now.Add(p.Spec.ImageRefresh)
	}
	if r.Newest != nil && r.Newest.Hash == rev.Hash && refreshed && r.outdated {
		r.noNewer = true
		r.outdated = false
	}
	r.install(rev)
	for _, w := range p.Workers {
		p.rebind(w)
	}
}

func (p *Pool) resolveWaitLimit() time.Duration {
	if p.Rollout.Newest == nil || p.Rollout.imageGone {
		return maxStartWait
	}
	return maxSlowWait
}

func (p *Pool) noteImageGone(w *Worker) {
	r := &p.Rollout
	switch w.Revision {
	case r.Newest:
		r.imageGone = true
		r.specCurrent = false
	case r.Fallback:
		r.Fallback = nil
	}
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

// SelfUpdate reports that GitHub refuses the newest image's runner, so that
// runners must update themselves, and that they can.
func (r *Rollout) SelfUpdate() bool {
	if !r.noNewer || r.Newest.Resolved.NoSelfUpdate != "" {
		return false
	}
	// The setting is the scale set's, so it must not break a fallback that still works.
	return r.Fallback == nil || r.Fallback.Resolved.NoSelfUpdate == "" || r.Fallback.StartBackoff.Failures > 0
}
