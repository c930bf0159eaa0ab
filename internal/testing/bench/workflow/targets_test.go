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
	run := timesOf([]endedJob{{
		name:  buildJob,
		state: githubtest.JobState{QueuedAt: queued, StartedAt: queued.Add(time.Second), FinishedAt: queued.Add(in(whole))},
		steps: []githubtest.StepResult{{Name: restoreStep, Duration: in(restore)}, {Name: saveStep, Duration: in(save)}},
	}})
	run.downloaded = downloaded
	return run
}

func justEnough() measurements {
	return measurements{
		without:           twoRuns{first: runOf(300, 100, 100, 1000), second: runOf(200, 100, 0, 1000)},
		with:              twoRuns{first: runOf(315, 105, 105, 1000), second: runOf(110, 10, 0, 9)},
		staticRestore:     100 * time.Second,
		mirrorRestore:     115 * time.Second,
		togetherDownloads: 1,
		extraMemory:       63 << 20,
	}
}

func TestEachTargetCanBeMissedAlone(t *testing.T) {
	require.NoError(t, missedTargets(justEnough().figures()))
	for name, spoil := range map[string]func(*measurements){
		"Bytes from GitHub":           func(m *measurements) { m.with.second.downloaded = 10 },
		"A restore, against a static": func(m *measurements) { m.mirrorRestore += time.Second },
		"The second run's restore":    func(m *measurements) { m.with.second = runOf(110, 11, 0, 9) },
		"The first run, against":      func(m *measurements) { m.with.first = runOf(316, 105, 105, 1000) },
		"The first run's restore":     func(m *measurements) { m.with.first = runOf(315, 106, 105, 1000) },
		"A save":                      func(m *measurements) { m.with.first = runOf(315, 105, 106, 1000) },
		"Eight jobs":                  func(m *measurements) { m.togetherDownloads = 1.01 },
		"The manager's memory":        func(m *measurements) { m.extraMemory = 64 << 20 },
	} {
		m := justEnough()
		spoil(&m)
		err := missedTargets(m.figures())
		require.ErrorContains(t, err, name)
		assert.Equal(t, 1, strings.Count(err.Error(), "\n"), err)
	}
}

func TestEachFigureIsItsOwnMedian(t *testing.T) {
	fast, slow := justEnough(), justEnough()
	fast.with.first = runOf(315, 1, 900, 0)
	slow.with.first = runOf(1, 900, 1, 5000)
	third := justEnough()
	third.with.first = runOf(900, 105, 105, 1000)
	third.mirrorRestore = time.Hour
	assert.Equal(t, justEnough(), medianMeasurements([]measurements{fast, slow, third}))
}

func TestAStartMayAddOnlyItsTarget(t *testing.T) {
	plain := startTimes{cold: time.Second, stopped: 100 * time.Millisecond}
	written := startTimes{cold: 3500 * time.Millisecond, stopped: 149 * time.Millisecond}
	require.NoError(t, missedTargets(startFigures(plain, written)))

	written.cold += time.Millisecond
	written.stopped += time.Millisecond
	err := missedTargets(startFigures(plain, written))
	require.ErrorContains(t, err, "A cold start")
	require.ErrorContains(t, err, "A stopped worker")
}
