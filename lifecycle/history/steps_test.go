package history_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestAStepGoesOnAcrossARestart(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		lines := []backend.Line{{Text: traceLine("StepsRunner", "Processing step: DisplayName='test'"), Cursor: "start"}}
		a.record("w", lines)
		require.NoError(t, a.Close())
		pass(time.Minute)
		a.open(history.Options{})
		a.record("w", append(lines, backend.Line{Text: traceLine("StepsRunner", "Step result: Failed"), Cursor: "end"}))

		list, err := a.Steps(t.Context(), "w")
		require.NoError(t, err)
		require.Len(t, list.Steps, 1)
		assert.Equal(t, "failed", list.Steps[0].Result)
		assert.Equal(t, time.Minute, list.Steps[0].Ended.Sub(list.Steps[0].Started))
	})
}

func TestWhichStepIsToBlame(t *testing.T) {
	ended := func(result string) history.Step { return history.Step{Result: result, Ended: time.Unix(1, 0)} }
	tolerated := ended("failed")
	tolerated.ContinuedOnError = true
	for name, c := range map[string]struct {
		result string
		state  history.JobState
		steps  []history.Step
		want   int
	}{
		"the first that fails the job":       {"failed", history.JobEnded, []history.Step{tolerated, ended("failed"), ended("failed")}, 1},
		"while the clean-up still runs":      {"", history.JobRunning, []history.Step{ended("failed"), {}}, 0},
		"the one in which the worker died":   {"", history.JobEnded, []history.Step{ended("succeeded"), {Number: 2}}, 1},
		"the one that was canceled":          {"canceled", history.JobEnded, []history.Step{ended("canceled"), ended("skipped")}, 0},
		"none that merely runs":              {"", history.JobRunning, []history.Step{{Number: 1}}, -1},
		"none of a job that GitHub says won": {"succeeded", history.JobEnded, []history.Step{ended("failed")}, -1},
		"none without a trace":               {"failed", history.JobEnded, nil, -1},
	} {
		got := history.StepList{Steps: c.steps}.FailedStep(history.Job{Job: github.Job{Result: c.result}, State: c.state})
		if c.want < 0 {
			assert.Nil(t, got, name)
		} else {
			assert.Same(t, &c.steps[c.want], got, name)
		}
	}
}
