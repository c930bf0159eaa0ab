package plan

import (
	"slices"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Inherit finds the workers of draining pools among this pool's runners, and
// returns the other runners. A repository that is renamed keeps its scale set, so
// the pool at the new URL is told of the jobs that still run in the pool at the old one.
func (p *Pool) Inherit(runners []github.Runner, draining []*Pool) []github.Runner {
	p.audit.inherited = map[string]*Worker{}
	return slices.DeleteFunc(runners, func(r github.Runner) bool {
		for _, former := range draining {
			w := former.Worker(r.Name)
			if former == p || w == nil {
				continue
			}
			if !r.Elsewhere {
				p.audit.inherited[r.Name] = w
			}
			return true
		}
		return false
	})
}

// inheritedJobs is how many of the scale set's jobs other pools' workers are running.
func (p *Pool) inheritedJobs() (n int) {
	for _, w := range p.audit.inherited {
		if w.State == lifecycle.Busy && w.progress.endedAt.IsZero() {
			n++
		}
	}
	return n
}
