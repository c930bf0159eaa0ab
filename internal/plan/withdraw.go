package plan

import (
	"slices"

	"github.com/pitcrew/pitcrew/internal/allow"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// closes reports whether a new allow list lacks something that the old one had.
func closes(before, after []string) bool {
	old, _ := allow.Parse(before) // both have been checked
	next, _ := allow.Parse(after)
	return !next.Includes(old)
}

// withdraw drops the revisions that a pool would otherwise fall back on. It
// then starts no worker until one is resolved that is confined as its spec says.
func (r *Rollout) withdraw() {
	r.Current = nil
	r.Good = nil
	r.noNewer = false
	r.outdated = false
	r.withdrawn = true
}

// withdrawals retires the warm workers of a pool that has no revision, if that is because they may reach too much.
func (p *Pool) withdrawals(c *clock) []Action {
	if !p.Rollout.withdrawn {
		return nil
	}
	return dismissals(slices.Concat(p.spare(c), p.in(lifecycle.Stopped)), lifecycle.CauseReplaced)
}
