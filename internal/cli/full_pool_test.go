package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/cli/replay"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestAFullPoolsCountIsALowerBound(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	since := now.Add(-205 * time.Second)
	ready := lifecycle.Health{Condition: lifecycle.Ready}
	for name, c := range map[string]struct {
		pool            lifecycle.PoolStatus
		status, explain string
	}{
		"with room": {lifecycle.PoolStatus{Health: ready, Waiting: new(3)}, `  3 +ready\n`, `: 3 jobs are waiting\n`},
		"full": {
			lifecycle.PoolStatus{Health: ready, Waiting: new(3), FullSince: since},
			`  3\+ +ready; full for 3m25s, so more jobs may be waiting on GitHub\n`, `(?s): at least 3 jobs are waiting\n.*queue +full for 3m25s`,
		},
		"handed back": {
			lifecycle.PoolStatus{Health: lifecycle.Health{Condition: lifecycle.Withheld, Detail: "next in line"}, Waiting: new(1), FullSince: since, HandedBack: true},
			`  1\+ +withheld: next in line; full for 3m25s, so its jobs wait on GitHub`, `(?s): at least 1 job is waiting\n.*its jobs wait on GitHub`,
		},
		"failing": {
			lifecycle.PoolStatus{Health: lifecycle.Health{Condition: lifecycle.Failing, Detail: "no engine"}, Waiting: new(2), FullSince: since, HandedBack: true},
			`  2\+ +failing: no engine; no room for a new job for 3m25s, so its jobs wait on GitHub`, `at least 2 jobs are waiting`,
		},
		"paused": {lifecycle.PoolStatus{Health: lifecycle.Health{Condition: lifecycle.Paused}, Waiting: new(2)}, `  2\+ +paused\n`, `at least 2 jobs are waiting`},
	} {
		status := lifecycle.Status{Time: now, Pools: []lifecycle.PoolStatus{c.pool}}
		assert.Regexp(t, c.status, statusReport(status, false), name)
		assert.Regexp(t, c.explain, explain(status, "").text(false), name)
		for _, coloured := range []string{statusReport(status, true), explain(status, "").text(true)} {
			assert.Equal(t, name == "with room", strings.Contains(coloured, conditionColours[lifecycle.Ready]), "green: %s", name)
		}
		var out strings.Builder
		require.NoError(t, writeJSON(&out, explain(status, "")))
		assert.Equal(t, c.pool.Full(), strings.Contains(out.String(), `"full": true`), name)
	}
}

func TestAJobsWaitIsShownAsWhatItIs(t *testing.T) {
	short := 36 * time.Second
	for name, c := range map[string]struct {
		job       history.Job
		row, page string
	}{
		"exact":       {history.Job{Wait: history.Wait{Total: &short}}, ` 36s `, `waited +36s \(withheld`},
		"lower bound": {history.Job{Wait: history.Wait{Total: &short, LowerBound: true}}, ` 36s\+ `, `waited +36s\+ .*\n.*may have been queued there`},
		"queued":      {history.Job{Wait: history.Wait{Total: new(205 * time.Second), Queued: new(169 * time.Second)}}, ` 3m25s `, `3m25s \(queued on GitHub 2m49s,`},
		"lapsed": {
			history.Job{Job: github.Job{Result: github.ResultLapsed}, State: history.JobLapsed, Lapses: 2, Wait: history.Wait{LowerBound: true}},
			` lapsed +\? +\? `, `(?s): lapsed\n.*lapses +2 assignments`,
		},
	} {
		assert.Regexp(t, c.row, jobTable(t, c.job), name)
		assert.Regexp(t, c.page, jobReportText(jobreport.Report{Entry: history.Entry{Job: &c.job}}), name)
	}
}

func TestAReplayOfLowerBoundsGivesLowerBounds(t *testing.T) {
	outcome := replay.Outcome{P50: new(36 * time.Second)}
	var c replayResult
	c.Profiles = []replay.Profile{{Name: "exact", Recorded: outcome, Replayed: outcome}, {Name: "full", LowerBounds: 1, Recorded: outcome, Replayed: outcome}}
	assert.Regexp(t, `(?s)exact .*recorded +36s .*replayed +36s .*full .*recorded +36s\+ .*replayed +36s\+ `, c.text())
}
