package plan

import (
	"slices"

	"github.com/pitcrew/pitcrew/internal/profile/allow"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// allowsLess reports whether a new allow list lacks something that the old one had.
func allowsLess(before, after []string) bool {
	if slices.Equal(before, after) {
		return false
	}
	old, _ := allow.Parse(before) // both have been checked
	next, _ := allow.Parse(after)
	return !next.Includes(old)
}

// allowsTooMuch reports whether a worker could yet take a job, and was made with an entry
// that the spec's allow list no longer has, or without the spec's job_started hook.
func (p *Pool) allowsTooMuch(w *Worker) bool {
	warm := w.settingUp() || w.State == lifecycle.Idle || w.State == lifecycle.Stopped
	if !warm || p.Mode == Draining {
		return false
	}
	return allowsLess(w.Revision.Spec.Allow, p.Spec.Allow) || lacksJobHook(w.Revision.JobHook, p.jobHook)
}

// withdraw drops the revisions that a pool would otherwise fall back on. It
// then starts no worker until one is resolved that is as strict as its spec says.
func (r *Rollout) withdraw() {
	r.Newest = nil
	r.Fallback = nil
	r.noNewer = false
	r.outdated = false
	r.withdrawn = true
}

// retireWithdrawn retires the warm workers of a pool that has no revision, if that is because they may allow too much.
func (p *Pool) retireWithdrawn(c *clock) []Action {
	if !p.Rollout.withdrawn {
		return nil
	}
	return dismissals(slices.Concat(p.spare(c), p.workersIn(lifecycle.Stopped)), lifecycle.CauseReplaced)
}
