package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func jobTable(t *testing.T, job history.Job) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, writeJobTable(&out, func(yield func(history.Job, error) bool) { yield(job, nil) }))
	return out.String()
}

func TestWhatHistoryDoesNotKnowIsNotZero(t *testing.T) {
	job := history.Job{State: history.JobEnded, Cause: lifecycle.CauseLost}
	assert.Regexp(t, `\n(\? +){5}\(lost\)( +\?){4}\n$`, jobTable(t, job))
	assert.NotContains(t, jobReportText(jobreport.Report{Entry: history.Entry{Job: &job, Worker: &history.Worker{}}}), "0")
	assert.Equal(t, "? cpus and 1KiB memory, in 1 sample", peakUse([]history.Sample{{Memory: 1024}}))
}

func TestOutputStaysTextAndGapsAreMarked(t *testing.T) {
	assert.Equal(t, "a\tb c", outputLine(history.Line{Text: "\x1b]0;title\aa\t\x1b[2Jb\r\u202e\u009bc\r"}))
	assert.Equal(t, "[gap: 3 lines missing]", outputLine(history.Line{Gap: true, Missing: 3}))
	assert.Equal(t, "[gap: an unknown number of lines missing]", outputLine(history.Line{Gap: true}))
}

func TestAMomentIsAnAgeOrALocalTime(t *testing.T) {
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.FixedZone("east", 3600))
	for _, text := range []string{"1d", "24h", "2026-03-01", "2026-03-01 00:00", "2026-02-28T23:00:00Z"} {
		at, err := parseTimeFlag("--since", text, now)
		require.NoError(t, err)
		assert.True(t, at.Equal(now.AddDate(0, 0, -1)), text)
	}
	_, err := jobsCommand{Since: "1h", Until: "2h"}.filter(now)
	require.ErrorContains(t, err, "--since is not before --until")
	require.ErrorContains(t, err, "--limit is 0")
}
