package runnerlog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

// stamped is the time in the header of every line that traced makes.
var stamped = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// readSteps reads lines of the form "Source: text", of which an empty one is a gap.
func readSteps(lines ...string) *runnerlog.StepReader {
	var r runnerlog.StepReader
	for i, line := range lines {
		source, text, _ := strings.Cut(line, ": ")
		if line == "" {
			r.Gap()
		} else {
			r.Add(int64(i+1), stamped, traced("WORKER", "INFO", source, text))
		}
	}
	return &r
}

func processing(name string) string {
	return "StepsRunner: Processing step: DisplayName='" + name + "'"
}

func TestStepsAndTheirResults(t *testing.T) {
	const (
		setUp     = "JobRunner: Initialize job. Getting all job steps."
		success   = "StepsRunner: Step result: "
		failure   = "StepsRunner: Step result: Failed"
		failsJob  = "StepsRunner: Update job result with current step result 'Failed'."
		continued = "ExecutionContext: Updated step result (continue on error)"
	)
	for name, c := range map[string]struct{ trace, want []string }{
		"a job that fails": {
			[]string{
				setUp, "JobRunner: Total job steps: 3.",
				processing("Run echo 'hi'"), "StepsRunner: Starting the step.", success,
				processing("test"), failure, failsJob,
				processing("deploy"), "StepsRunner: Skipping step due to condition evaluation.",
				"JobRunner: Finalize job.", "JobRunner: Job result after all job steps finish: Failed",
			},
			[]string{"Set up job: succeeded", "Run echo 'hi': succeeded", "test: failed", "deploy: skipped", "Complete job: succeeded"},
		},
		"an action that cannot be downloaded": {[]string{setUp, "JobRunner: Job initialize failed."}, []string{"Set up job: failed"}},
		"canceled in its set-up":              {[]string{setUp, "JobRunner: Job is cancelled during initialize."}, []string{"Set up job: canceled"}},
		"a condition that is an error":        {[]string{processing("a"), failsJob}, []string{"a: failed"}},
		"a trimmed line":                      {[]string{processing("a"), strings.TrimSpace(success)}, []string{"a: succeeded"}},
		"a timeout": {
			[]string{processing("a"), "StepsRunner: Caught timeout exception from step: The operation was canceled.", failure},
			[]string{"a: failed, timed out"},
		},
		"continue-on-error": {
			[]string{processing("a"), continued, "StepsRunner: Step result: Succeeded", processing("b"), success},
			[]string{"a: failed, continued", "b: succeeded"},
		},
		"a composite action is one step": {
			[]string{
				processing("a"), "CompositeActionHandler: Processing embedded step: DisplayName='inner'",
				continued, "CompositeActionHandler: Step result: Succeeded", success,
			},
			[]string{"a: succeeded"},
		},
		"a background step ends in its own time": {
			[]string{
				processing("server"), "BackgroundStepCoordinator: Background step 'web' waiting for slot.",
				"StepsRunner: No need for updating job result with current step result ''.", processing("test"),
				"BackgroundStepCoordinator: Background step 'web' timed out after 1 minutes.",
				"BackgroundStepCoordinator: Background step 'web' completed with result: Failed", success,
			},
			[]string{"server: failed, timed out", "test: succeeded"},
		},
		"a result after a gap may be another step's": {[]string{processing("a"), "", failure, failsJob}, []string{"a: "}},
		"a name that looks like a result": {
			[]string{processing(traced("WORKER", "INFO", "StepsRunner", "Step result: Failed")), success},
			[]string{traced("WORKER", "INFO", "StepsRunner", "Step result: Failed") + ": succeeded"},
		},
		"a result that the runner does not have": {[]string{processing("a"), success + "<b>"}, []string{"a: "}},
	} {
		t.Run(name, func(t *testing.T) {
			r := readSteps(c.trace...)
			var got []string
			for _, step := range r.Steps {
				text := step.Name + ": " + step.Result
				if step.TimedOut {
					text += ", timed out"
				}
				if step.ContinuedOnError {
					text += ", continued"
				}
				got = append(got, text)
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, slices.Contains(c.trace, ""), r.Incomplete)
		})
	}
}

func TestForgedStepsAreBounded(t *testing.T) {
	forged := []string{processing(strings.Repeat("€", 1000)), "StepsRunner: Step result: "}
	r := readSteps(append(slices.Repeat(forged, 2*runnerlog.MaxSteps), "StepsRunner: Step result: Failed")...)
	require.Len(t, r.Steps, runnerlog.MaxSteps)
	assert.True(t, r.Incomplete)
	last := r.Steps[runnerlog.MaxSteps-1]
	assert.Equal(t, strings.Repeat("€", 66)+"…", last.Name)
	assert.Equal(t, runnerlog.Succeeded, last.Result)
}

func TestAStepThatWasCopiedLateHasTheRunnersOwnTime(t *testing.T) {
	var r runnerlog.StepReader
	line := traced("WORKER", "INFO", "StepsRunner", "Processing step: DisplayName='a'")
	r.Add(1, stamped.Add(700*time.Millisecond), line)
	r.Add(2, stamped.Add(time.Hour), line)
	assert.Equal(t, stamped.Add(700*time.Millisecond), r.Steps[0].Started)
	assert.Equal(t, stamped, r.Steps[1].Started)
}

func TestOnlyTheContextOfAJobMessageIsKept(t *testing.T) {
	const message = ` {
  "contextData": {
    "github": {
      "t": 2,
      "d": [
        {
          "k": "ref",
          "v": "refs/pull/7/merge"
        },
        {
          "k": "run_attempt",
          "v": "2"
        },
        {
          "k": "head_ref",
          "v": "fix/\"quotes\""
        },
        {
          "k": "event",
          "v": {
            "d": [
              {
                "k": "ref",
                "v": "private"
              }
            ]
          }
        }
      ]
    },
    "job": {
      "d": [
        {
          "k": "check_run_id",
          "v": 90000000001.0
        }
      ]
    },
    "matrix": {
      "d": [
        {
          "k": "ref",
          "v": "private"
        }
      ]
    }
  }
}`
	for _, format := range []string{worker("%s"), "%s"} {
		output := []string{worker("Job message:")}
		for line := range strings.SplitSeq(message, "\n") {
			output = append(output, fmt.Sprintf(format, line))
		}
		kept, cursors := filtered(t, append(output, "  next"), "")
		require.Len(t, kept, 3)
		got, ok := runnerlog.ParseJobContext(kept[1])
		require.True(t, ok)
		assert.Equal(t, runnerlog.JobContext{CheckRunID: 90000000001, Attempt: 2, Ref: "refs/pull/7/merge", HeadRef: `fix/"quotes"`}, got)
		for i, cursor := range cursors {
			rest, _ := filtered(t, append(output, "  next"), cursor)
			assert.Equal(t, kept[i+1:], rest, "after line %d", i+1)
		}
	}
}
