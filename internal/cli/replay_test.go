package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestReplaySaysWhatAHotWorkerBuysWithNoTokenOrEngine(t *testing.T) {
	const url = "https://github.example/acme/app"
	dir := t.TempDir()
	replayUnder := func(keys string, args ...string) (status int, output string) {
		file := filepath.Join(dir, "trial.yml")
		require.NoError(t, os.WriteFile(file, []byte("github: {url: "+url+"}\nstate_dir: state\nprofiles: {lint: {"+keys+"}}\n"), 0o600))
		var out strings.Builder
		status = Main(append([]string{"replay", "--config", file}, args...), Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }})
		return status, out.String()
	}
	status, text := replayUnder("hot: 1")
	assert.Equal(t, program.ExitFailure, status)
	assert.Contains(t, text, "there is no history in")
	assert.NoDirExists(t, filepath.Join(dir, "state"))

	// The store stays open, as a running manager's does.
	store, err := history.Open(filepath.Join(dir, "state"), history.Options{})
	require.NoError(t, err)
	defer store.Close()
	began := time.Now().Add(-24 * time.Hour)
	for id, at := range map[string]time.Time{"1": began, "2": began.Add(10 * time.Hour)} {
		job := github.Job{ID: id}
		store.Observe(lifecycle.Event{Kind: lifecycle.JobAssigned, Time: at, Profile: "lint", Scope: url, Job: job})
		store.Observe(lifecycle.Event{Kind: lifecycle.WorkerEnded, Time: at.Add(time.Minute), Profile: "lint", Scope: url, Worker: lifecycle.WorkerStatus{
			Name: "lint-" + id, Job: job, State: lifecycle.Removing, Cause: lifecycle.CauseFinished, Tier: lifecycle.TierCold,
			Created: at, Leased: at, Launched: at.Add(8 * time.Second), JobStarted: at.Add(10 * time.Second), Exited: at.Add(time.Minute),
		}})
	}
	require.Eventually(t, func() bool {
		_, err1 := store.Find(t.Context(), "lint-1")
		_, err2 := store.Find(t.Context(), "lint-2")
		return err1 == nil && err2 == nil
	}, 5*time.Minute, 10*time.Millisecond)

	status, text = replayUnder("hot: 1, hourly_cost: 0.04")
	t.Log(text)
	require.Zero(t, status)
	assert.Regexp(t, `lint +2 +recorded +10s +10s +10s +20s +0% +0.00 +0.00\n`, text)
	assert.Regexp(t, `change +-10s +-10s +-10s +-20s +\+100 points +\+10.01 +\+0.40\n`, text)
	assert.Contains(t, text, "time in its queue for 0 of 2 jobs")
	assert.Contains(t, text, "no timing for starting a job on a hot worker")

	_, text = replayUnder("max: 0")
	assert.Regexp(t, `replayed +never +never +never +never +0% +0.00 +-\n`, text)

	_, text = replayUnder("max: 1", "--json")
	var parsed replayResult
	require.NoError(t, json.Unmarshal([]byte(text), &parsed))
	assert.InDelta(t, 10, parsed.Profiles[0].Replayed.P95.Seconds(), 0.01)
	assert.Nil(t, parsed.Profiles[0].Replayed.IdleCost)

	status, text = replayUnder("max: 1", "--since", "1h")
	assert.Equal(t, program.ExitFailure, status)
	assert.Contains(t, text, "give an earlier --since")
	status, _ = replayUnder("max: 1", "--since", "lately")
	assert.Equal(t, program.ExitUsage, status)
}

func TestAReplayThatComparesNoJobClaimsNoQueueTimes(t *testing.T) {
	said := strings.Join(replayAssumptions(replay.Report{LeftOut: map[string]int{"lint": 2}}, pitcrew.Config{}), "\n")
	assert.Contains(t, said, "leaves out 2 jobs")
	assert.NotContains(t, said, "queue")
}
