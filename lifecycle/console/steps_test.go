package console_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A tracedStep takes some seconds, and ends with a line of the trace. An empty one means that it never ends.
type tracedStep struct {
	name    string
	seconds time.Duration
	end     string
}

// runSteps records a job whose runner traces its steps.
func runSteps(t *testing.T, store *history.Store, id string, cause lifecycle.Cause, steps ...tracedStep) {
	job := github.Job{ID: id, Name: "test", Repository: "acme/app", RunID: 41, Workflow: "acme/app/.github/workflows/ci.yml@refs/heads/" + id}
	r := assign(store, "linux-small", job, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
	require.NoError(t, r.record(t.Context(), func(yield func(string) bool) {
		trace := func(source, text string) {
			yield(fmt.Sprintf("[WORKER %sZ INFO %s] %s", time.Now().UTC().Format(time.DateTime), source, text))
		}
		trace("Worker", `Kept by PitCrew from the job message: {"check_run_id":902}`)
		for _, step := range steps {
			trace("StepsRunner", "Processing step: DisplayName='"+step.name+"'")
			time.Sleep(step.seconds*time.Second + time.Millisecond)
			trace("StepsRunner", step.end)
		}
	}, leak{time.Now()}))
	r.end(time.Since(r.job.StartedAt), "failed", cause, 0)
}

// redJobs are the job "red", which fails a step, and "killed", which runs out of memory in one.
func redJobs(t *testing.T, store *history.Store) {
	const succeeds = "Step result: "
	runSteps(t, store, "red", lifecycle.CauseFinished,
		tracedStep{"Run actions/checkout@v5", 4, succeeds}, tracedStep{"Install dependencies", 38, succeeds}, tracedStep{hostile, 21, succeeds},
		tracedStep{"Unit tests", 95, "Step result: Failed"}, tracedStep{"Deploy", 0, "Skipping step due to condition evaluation."},
		tracedStep{"Upload the report", 12, succeeds},
	)
	runSteps(t, store, "killed", lifecycle.CauseOutOfMemory, tracedStep{"Build", 60, succeeds}, tracedStep{"Link", 170, ""})
}

func TestJobShowsItsStepsAndWhichFailed(t *testing.T) {
	f := newFleet(t, recorded(t, redJobs))
	red := f.read(t, "/jobs/red")
	assertShows(t, red, `Step 4 "Unit tests" failed`, "Their output is on GitHub", "5 Deploy skipped –", "Branch red")
	assert.Regexp(t, `4 Unit tests peak [\d.]+ CPUs, [\d.]+GiB failed 1m 35s`, red)
	assert.NotContains(t, red, "exit code")
	page := f.get("/jobs/red").Body.String()
	assert.Contains(t, page, `href="https://github.example/acme/app/actions/runs/41/job/902"`)
	assert.Contains(t, page, `<g class="step blamed"><title>4. Unit tests: failed, 1m 35s</title><rect x="37.06%" width="55.88%"`)
	assert.NotContains(t, page, "<img src=x")

	assertShows(t, f.read(t, "/jobs/killed"), "Its worker ended: out of memory", `Step 2 "Link" did not finish`, "unfinished 2m 50s")
}

func TestJobsAreFilteredByWorkflowBranchAndCause(t *testing.T) {
	f := newFleet(t, recorded(t, redJobs))
	assert.Equal(t, []string{"/jobs/red"}, f.links("/jobs?workflow=ci.yml&branch=red", ">test"))
	assert.Equal(t, []string{"/jobs/killed"}, f.links("/jobs?cause=out_of_memory", ">test"))
	assert.Empty(t, f.links("/jobs?workflow=release.yml", ">test"))
}

func TestStepsFitLightDarkAndOnAPhone(t *testing.T) {
	b := browse(t, newFleet(t, recorded(t, redJobs)))
	for name, path := range map[string]string{"steps-failed": "/jobs/red", "steps-killed": "/jobs/killed", "steps-filters": "/jobs?workflow=ci.yml"} {
		b.inspect(name, path)
	}
}
