package main

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestUsageCountsAManagersJobs(t *testing.T) {
	m, _ := withConsole(t)
	stop, _ := m.logged("run")
	m.awaitStatus("ready")
	for _, name := range []string{"first", "second"} {
		job := m.startJob(name) // a job that ends at once may take less than the millisecond that usage counts in
		job.Finish()
		m.awaitPrinted("Job "+name+": succeeded", "job", job.State().Runner)
	}
	assert.Regexp(t, `(?s)^200 .*Worker-hours by day.*acme/app`, m.signIn(m.consoleLink())("usage"))
	stop()

	assert.Regexp(t, `\nacme/app +2 +0 +<?0\.0[1-9] `, m.exits(0, "usage", "--since", "1h"))
	assert.Regexp(t, `\nacme/app/.github/workflows/ci.yml +2 `, m.exits(0, "usage", "--by", "workflow"))
	assert.Regexp(t, `\nios +2 `, m.exits(0, "usage", "--by", "Profiles"))
}

// usageOf returns a function that prints the usage in a state directory.
func usageOf(t *testing.T, state string) func(flags ...string) string {
	h := host{T: t, dir: t.TempDir(), env: []string{"TZ=UTC"}}
	return func(flags ...string) string {
		out, err := h.command(append([]string{"usage", "--state-dir", state}, flags...)...).Output()
		require.NoError(t, err)
		return string(out)
	}
}

func TestUsageOfDroppedJobsInEveryFormat(t *testing.T) {
	state := t.TempDir()
	store, err := history.Open(state, history.Options{MaxSize: 1})
	require.NoError(t, err)
	at := time.Date(2020, 3, 10, 8, 0, 0, 0, time.UTC)
	for i, repository := range []string{"=1+1\x1b[2J", "acme/app", "acme/app"} {
		started := at.AddDate(0, 0, i)
		store.Observe(lifecycle.Event{Time: started.Add(time.Hour), Kind: lifecycle.WorkerEnded, Profile: "linux", Worker: lifecycle.WorkerStatus{
			Name: started.Weekday().String(), JobStarted: started, Exited: started.Add(45 * time.Minute), Job: github.Job{Repository: repository, Result: "failed"},
		}})
	}
	require.Eventually(t, func() bool {
		u, err := store.Usage(t.Context(), history.UsageQuery{Since: at.Add(2 * time.Hour)})
		return err == nil && u.Rounded
	}, patience, 10*time.Millisecond)
	require.NoError(t, store.Close())
	usage := usageOf(t, state)

	assert.Regexp(t, `^Covers 2020-03-11 00:00 UTC to 2020-04-01 00:00 UTC. The period was rounded.*\n\nREPOSITORY.*\nacme/app +2 +2 +1.50( +\?){4}\n\(total\) +2 `,
		usage("--since", "2020-03-11 14:30", "--until", "2020-04"))
	assert.NotContains(t, usage(), "\x1b")

	rows, err := csv.NewReader(strings.NewReader(usage("--csv", "--until", "2020-04"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.Equal(t, "'=1+1,1,1,false,0.75,false,,false,0,,,,false,2020-03-10T09:00:00Z,2020-04-01T00:00:00Z", strings.Join(rows[2], ","))

	var report struct {
		Rounded bool
		Groups  []map[string]any
	}
	require.NoError(t, json.Unmarshal([]byte(usage("--json", "--since", "2020-03-10 14:30")), &report))
	assert.True(t, report.Rounded)
	require.Len(t, report.Groups, 2)
	assert.Subset(t, report.Groups[1], map[string]any{"name": "=1+1\x1b[2J", "worker_hours": 0.75, "cpu_hours": nil, "wait_p50_seconds": nil})
}

func TestUsageCountsTheJobsOfAReleasedHistoryBeforeAndAfterItsMigration(t *testing.T) {
	state := t.TempDir()
	require.NoError(t, os.CopyFS(state, os.DirFS(filepath.Join("..", "..", "lifecycle", "history", "testdata", "v1"))))
	usage := usageOf(t, state)
	before := usage("--until", "2001-01")
	assert.Regexp(t, `\nacme/app +1 +0 +<0.01 +\? +3s `, before)

	store, err := history.Open(state, history.Options{})
	require.NoError(t, err)
	require.NoError(t, store.Close())
	assert.Equal(t, before, usage("--until", "2001-01"))
}

func TestUsageNamesWhatIsWrongWithItsFlags(t *testing.T) {
	h := host{T: t, dir: t.TempDir()}
	for want, flags := range map[string][]string{
		"must be repository, workflow or profile": {"--by", "team"},
		"write an age such as":                    {"--since", "lately"},
		"in the future":                           {"--since", "2999-01"},
		"--since is not before --until":           {"--since", "1d", "--until", "2d"},
		"--json and --csv":                        {"--json", "--csv"},
	} {
		assert.Contains(t, h.exits(2, append([]string{"usage"}, flags...)...), want)
	}
	assert.Contains(t, h.exits(1, "usage", "--state-dir", "absent"), "there is no history")
}
