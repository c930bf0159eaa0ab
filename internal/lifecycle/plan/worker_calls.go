package plan

import "github.com/pitcrew/pitcrew/lifecycle"

// advanceWorkers makes the calls, to the backend and to GitHub, that bring each worker to its State.
func (p *Pool) advanceWorkers(c *clock) []Action {
	var actions []Action
	for _, w := range p.notBusy {
		if verb, ok := nextBackendCall(w, c); ok {
			actions = append(actions, Action{Verb: verb, Worker: w})
		}
		if verb, ok := p.nextGitHubCall(w, c); ok && !p.NoCredential {
			actions = append(actions, Action{Verb: verb, Worker: w})
		}
	}
	return actions
}

func nextBackendCall(w *Worker, c *clock) (Verb, bool) {
	switch {
	case w.settingUp() && w.machine == absent:
		return Prepare, true
	case w.settingUp() && w.machine == prepared && w.forStoppedTier:
		return Park, true
	case w.settingUp() && w.machine == parked:
		return Unpark, true
	case w.settingUp() && w.machine == prepared:
		return Launch, w.runner == registered
	case w.State != lifecycle.Removing:
		return 0, false
	case w.machine.setUpInFlight() || (w.runner.registerInFlight() && !w.aborted):
		return Abort, !w.aborted
	case w.machine == destroyed:
		return Forget, w.runner == unregistered
	default:
		return Destroy, w.machine != destroying && c.reached(w.machineRetry.Until)
	}
}

func (p *Pool) nextGitHubCall(w *Worker, c *clock) (Verb, bool) {
	switch {
	case w.settingUp() && w.runner.throttled():
		return Register, w.runner == rateLimited && c.reached(p.Hold.Until)
	case w.settingUp():
		return Register, !w.forStoppedTier && w.runner == unregistered
	case w.State == lifecycle.Retiring, w.State == lifecycle.Removing && !w.Running():
		return Deregister, w.runner.canDeregister() && c.reached(w.runnerRetry.Until)
	}
	return 0, false
}
