package backendtest

import (
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// outputOfJob acts out a job on a worker with a JobStarted hook, and returns the worker's output.
func outputOfJob(t *trial, hook profile.Hook) []string {
	t.Helper()
	if !ability[backend.JobHookRunner](t, "JobHookRunner").RunsJobHook() {
		t.Skip("the backend runs no job hook")
	}
	req := t.prepared(profile.Spec{JobStarted: hook})
	t.restart()
	t.launch(t.Context(), req, "job")
	t.wait(req)
	return texts(t.output(req, ""))
}

func passedJobHook(t *trial) {
	output := outputOfJob(t, profile.Hook{Script: `test "$GITHUB_JOB" = 'build'`})
	t.Rule("A job's steps run only after the hook has passed.")
	assert.Contains(t, output, "step")
	assert.NotContains(t, strings.Join(output, "\n"), "failed")
}

// failedJobHook returns a check of a hook that prints last-words and does not succeed.
func failedJobHook(hook profile.Hook) func(*trial) {
	return func(t *trial) {
		output := outputOfJob(t, hook)
		t.Rule("A hook that fails or outlasts its Timeout ends the job, and the worker's output then says why")
		assert.NotContains(t, output, "step")
		assert.Regexp(t, "(?m)^::pitcrew::job_started failed: .*last-words", strings.Join(output, "\n"))
	}
}
