package plan

import (
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Drained reports that nothing is left but what can wait for another process:
// deregistrations that GitHub has refused, and runners beyond reach.
func (p *Pool) Drained() bool {
	return p.Demand.backlog.toServe == 0 && !slices.ContainsFunc(p.Workers, p.delaysDrain)
}

func (p *Pool) delaysDrain(w *Worker) bool {
	if p.NoCredential {
		return !w.Gone() && w.State != lifecycle.Retiring
	}
	yetToDeregister := w.runner != unregistered && w.runnerRetry.Failures == 0
	return !w.Gone() || yetToDeregister
}

// DeregistrationsDue lists the runners whose deregistration has failed since their workers went.
func (p *Pool) DeregistrationsDue() []string {
	var names []string
	for _, w := range p.Workers {
		overdue := w.runnerRetry.Failures > 0 || w.origin == leftover || p.NoCredential
		if w.State == lifecycle.Removing && w.runner != unregistered && overdue {
			names = append(names, w.Name)
		}
	}
	return names
}
