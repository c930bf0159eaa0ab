package demo

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func ran(phase githubtest.Phase, runner string, wait time.Duration) githubtest.JobState {
	queued := time.Unix(1000, 0)
	return githubtest.JobState{Phase: phase, Runner: runner, QueuedAt: queued, StartedAt: queued.Add(wait)}
}

func TestTheSummaryMeasuresOnlyJobsThatRan(t *testing.T) {
	sum := summary{jobs: []githubtest.JobState{
		ran(githubtest.Succeeded, "a", 9*time.Second),
		ran(githubtest.Failed, "b", time.Second),
		{Phase: githubtest.Canceled, QueuedAt: time.Unix(1000, 0)},
		ran(githubtest.Succeeded, "c", 3*time.Second),
		ran(githubtest.Succeeded, "d", 2*time.Second),
	}}
	assert.Equal(t, `Summary
     jobs       3 succeeded, 1 failed, 1 canceled
     workers    4 distinct, for 4 jobs that ran
     wait       median 2.50s, worst 9.00s, from queued to running
     left over  0 workers, 0 registrations`, sum.String())
	assert.NoError(t, sum.faults())
}

func TestAReusedWorkerAndAnUnfinishedJobAreFaults(t *testing.T) {
	sum := summary{jobs: []githubtest.JobState{ran(githubtest.Succeeded, "a", 0), ran(githubtest.Running, "a", 0)}}
	assert.EqualError(t, sum.faults(), "the demo lost 1 job\nthe demo ran 2 jobs on 1 worker")
}
