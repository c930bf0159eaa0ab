package workflow

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// runOf takes its times in seconds.
func runOf(whole, restore, save int, downloaded int64) workflowRun {
	in := func(seconds int) time.Duration { return time.Duration(seconds) * time.Second }
	queued := time.Now()
	return workflowRun{downloaded: downloaded, jobs: []endedJob{{
		state: githubtest.JobState{QueuedAt: queued, FinishedAt: queued.Add(in(whole))},
		steps: []githubtest.StepResult{{Name: restoreStep, Duration: in(restore)}, {Name: saveStep, Duration: in(save)}},
	}}}
}

func justEnough() measurements {
	return measurements{
		without:           twoRuns{first: runOf(300, 100, 100, 1000), second: runOf(200, 100, 0, 1000)},
		with:              twoRuns{first: runOf(315, 105, 105, 1000), second: runOf(110, 10, 0, 9)},
		staticRestores:    []time.Duration{100 * time.Second, time.Second, time.Hour},
		mirrorRestores:    []time.Duration{time.Hour, 115 * time.Second, time.Second},
		togetherDownloads: 1,
		memoryAtRest:      30 << 20,
		peakMemory:        93 << 20,
	}
}

func TestEachTargetCanBeMissedAlone(t *testing.T) {
	require.NoError(t, missedTargets(justEnough().figures()))
	for name, spoil := range map[string]func(*measurements){
		"Bytes from GitHub":           func(m *measurements) { m.with.second.downloaded = 10 },
		"A restore, against a static": func(m *measurements) { m.mirrorRestores[1] += time.Second },
		"The second run's restore":    func(m *measurements) { m.with.second = runOf(110, 11, 0, 9) },
		"The first run, against":      func(m *measurements) { m.with.first = runOf(316, 105, 105, 1000) },
		"The first run's restore":     func(m *measurements) { m.with.first = runOf(315, 106, 105, 1000) },
		"A save":                      func(m *measurements) { m.with.first = runOf(315, 105, 106, 1000) },
		"Eight jobs":                  func(m *measurements) { m.togetherDownloads = 1.01 },
		"The manager's memory":        func(m *measurements) { m.peakMemory = 94 << 20 },
	} {
		m := justEnough()
		spoil(&m)
		err := missedTargets(m.figures())
		require.ErrorContains(t, err, name)
		assert.Equal(t, 1, strings.Count(err.Error(), "\n"), err)
	}
}
