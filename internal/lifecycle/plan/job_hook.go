package plan

import (
	"crypto/sha256"
	"fmt"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// jobHookDigest tells job_started hooks apart. It is empty if the spec has none.
func jobHookDigest(spec profile.Spec) string {
	if spec.JobStarted.Script == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(spec.JobStarted.Script)))
}

// HasJobHook reports whether the worker runs a job_started hook.
func (w *Worker) HasJobHook() bool { return w.Revision.JobHook != "" }

// JobRefused takes in that the output of a worker that has gone says that its job_started hook failed.
// The worker did as it was told, so this is no failure of the pool's. Any other cause of its end comes first.
func (p *Pool) JobRefused(w *Worker, problem string) {
	if !w.HasJobHook() || w.Problem != "" {
		return
	}
	w.Problem = problem
	if w.Cause == lifecycle.CauseFinished {
		w.Cause = lifecycle.CauseRefused
	}
}

// lacksJobHook reports whether workers with one hook's digest might run a job that the wanted hook would refuse.
func lacksJobHook(have, want string) bool { return want != "" && have != want }
