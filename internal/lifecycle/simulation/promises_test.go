package simulation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// survivableLapses is how often GitHub assigns a job again before it cancels it.
const survivableLapses = 3

// checkPromises holds after every step. The host checks the budget itself, at every start.
func (w *world) checkPromises() {
	w.checkWorkerStates()
	ran := map[string]bool{}
	for _, job := range w.jobs {
		state := job.State()
		if _, doomed := w.doomed.Load(state.Runner); state.Phase == githubtest.Lost && !doomed {
			w.failf("a job was lost on %s", state.Runner)
		}
		if state.Lapses > survivableLapses {
			w.failf("a job was cancelled by a lapse: %+v", state)
		}
		if state.Runner != "" && ran[state.Runner] {
			w.failf("%s has run two jobs", state.Runner)
		}
		ran[state.Runner] = true
	}
	if w.manager == nil {
		return
	}
	status := w.manager.MustStatus()
	faults := []admission.Reason{lifecycle.ReasonGitHub, lifecycle.ReasonBackend, lifecycle.ReasonImage, lifecycle.ReasonWorker}
	for _, pool := range status.Pools {
		if pool.Waiting != nil && *pool.Waiting > 0 && (pool.Reason == "" || pool.Detail == "") {
			w.failf("jobs of %s wait with no reason: %+v", pool.Profile, pool.Health)
		}
		if (pool.Condition == lifecycle.Failing) != slices.Contains(faults, pool.Reason) {
			w.failf("%s confuses failing with withheld: %+v", pool.Profile, pool.Health)
		}
	}
}

// checkWorkerStates fails if a manager has logged that a worker broke the planner's table of legal states.
func (w *world) checkWorkerStates() {
	log := w.trace.String()
	if strings.Contains(log[w.traceChecked:], plan.ErrIllegalState.Error()) {
		w.failf("a worker was in an illegal state")
	}
	w.traceChecked = len(log)
}

// checkAtRest holds long after the last fault and the last job: only the warm workers are left, and all work.
func (w *world) checkAtRest() {
	status := w.manager.MustStatus()
	known := 0
	for _, pool := range status.Pools {
		known += len(pool.Workers)
		settled := pool.Count(lifecycle.Idle, lifecycle.Stopped) == len(pool.Workers) &&
			pool.Count(lifecycle.Idle) <= pool.Hot && pool.Count(lifecycle.Stopped) <= pool.Stopped
		filled := pool.Count(lifecycle.Idle) == pool.Hot && pool.Count(lifecycle.Stopped) == pool.Stopped
		if pool.Condition != lifecycle.Ready || *pool.Waiting != 0 || !settled || (!filled && pool.Withheld.Reason == "") {
			w.failf("%s at %s is not at rest: %s", pool.Profile, pool.Scope, w.statusJSON())
			return
		}
	}
	if workers := w.host.Workers(); len(workers) != known {
		w.failf("the manager knows %d workers of %+v", known, workers)
	}
	for _, runner := range w.GitHub.Runners() {
		if !runner.Online {
			w.failf("a dead registration is left: %+v", runner)
		}
	}
}

func (w *world) checkSecrets() {
	state, err := os.ReadFile(filepath.Join(w.StateDir, "state.json"))
	w.must(err)
	written := w.trace.String() + string(state)
	if strings.Contains(written, w.GitHub.Token()) {
		w.failf("the token has been logged or stored")
	}
	for name, config := range w.host.configs {
		if strings.Contains(written, config) {
			w.failf("the JIT config of %s has been logged or stored", name)
		}
	}
}
