package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Each start that fails leaves a runner to deregister. If that fails too, as it does with a
// rejected credential, hours of tries would leave thousands, each with retries of its own.
const (
	// fewDeadRunners is how many may be left before failing starts are spaced out.
	fewDeadRunners = 10
	// deadRunnerSpacing is the time between those starts.
	deadRunnerSpacing = 5 * time.Minute
)

// deadRunners returns the removed workers whose deregistration has failed, oldest first.
func (p *Pool) deadRunners() []*Worker {
	return slices.DeleteFunc(p.workersIn(lifecycle.Removing), func(w *Worker) bool {
		return w.runner == unregistered || w.runnerRetry.Failures == 0
	})
}

// awaitsDeadRunners reports that a pool whose starts fail should not yet risk leaving another.
func (p *Pool) awaitsDeadRunners(c *clock) bool {
	dead := p.deadRunners()
	return len(dead) >= fewDeadRunners && !c.reached(dead[len(dead)-1].Since.Add(deadRunnerSpacing))
}

// deadRunnerWaitLimit is the longest wait between tries at one, so that all together are tried about as often as one alone.
func (p *Pool) deadRunnerWaitLimit() time.Duration {
	return min(maxCallWait*time.Duration(max(1, len(p.deadRunners()))), maxSlowWait)
}

// retryDeadRunners has them all tried now, as one has been deregistered.
func (p *Pool) retryDeadRunners() {
	for _, w := range p.deadRunners() {
		w.runnerRetry.Until = time.Time{}
	}
}
