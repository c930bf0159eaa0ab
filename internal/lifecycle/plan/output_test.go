package plan

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestReadSign(t *testing.T) {
	const stamp = "2026-01-02 03:04:05Z: "
	for line, want := range map[string]Sign{
		stamp + "Listening for Jobs":                                                            {Kind: Listening},
		stamp + "Running job: test (linux)":                                                     {Kind: Running, Job: "test (linux)"},
		stamp + "Job test completed with result: Failed":                                        {Kind: Completed, Result: "failed"},
		stamp + "Running job: Job x completed with result: X":                                   {Kind: Running, Job: "Job x completed with result: X"},
		"An error occurred: Runner version v2.300.0 is deprecated and cannot receive messages.": {Kind: Refused},

		"Runner update in progress, do not shutdown runner.":                            {Kind: Updating},
		stamp + "Runner connect error: No route. Retrying until reconnected.":           {Kind: Retrying},
		"[RUNNER 2026-01-02 03:04:05Z INFO Runner] Skipping message Job. Job not found": {Kind: Skipped},
		"[WORKER 2026-01-02 03:04:05Z INFO Runner] Skipping message Job. Job not found": {},

		"√ Connected to GitHub": {},
		"Listening for Jobs":    {},
		"[RUNNER 2026-01-02 03:04:05Z INFO Terminal] WRITE LINE: " + stamp + "Listening for Jobs": {},
	} {
		assert.Equal(t, want, ReadSign(line), line)
	}
}

func TestExitCause(t *testing.T) {
	now := time.Unix(1e9, 0)
	busy := Worker{state: state{State: lifecycle.Busy}}
	early := func(rev Revision) Worker {
		return Worker{Revision: &rev, Leased: now.Add(-3 * time.Second), output: runnerOutput{connectedAt: now.Add(-time.Second)}}
	}
	for _, c := range []struct {
		worker Worker
		exit   *backend.Exit
		want   lifecycle.Cause
	}{
		{busy, &backend.Exit{}, lifecycle.CauseFinished},
		{busy, nil, lifecycle.CauseLost},
		{busy, &backend.Exit{OutOfMemory: true}, lifecycle.CauseOutOfMemory},
		{busy, &backend.Exit{Code: 137}, lifecycle.CauseSignal},
		{Worker{}, &backend.Exit{}, lifecycle.CauseCrashed},
		{Worker{}, &backend.Exit{Code: 7}, lifecycle.CauseOutdated},
		{Worker{output: runnerOutput{outdated: true, connectedAt: now.Add(-time.Hour)}}, &backend.Exit{}, lifecycle.CauseOutdated},
		{Worker{output: runnerOutput{updating: true, connectedAt: now.Add(-time.Hour)}}, &backend.Exit{}, lifecycle.CauseOutdated},
		{Worker{output: runnerOutput{updating: true}, state: state{State: lifecycle.Busy}}, &backend.Exit{}, lifecycle.CauseFinished},
		{early(Revision{}), &backend.Exit{}, lifecycle.CauseExpired},
		{early(Revision{}), &backend.Exit{Code: 1}, lifecycle.CauseCrashed},
		{early(Revision{earlyExit: now.Add(-time.Second)}), &backend.Exit{}, lifecycle.CauseExpired},
		{early(Revision{earlyExit: now.Add(-time.Hour)}), &backend.Exit{}, lifecycle.CauseExpired},
		{early(Revision{earlyExit: now.Add(-10 * time.Second)}), &backend.Exit{}, lifecycle.CauseCrashed},
		{early(Revision{Retry: Backoff{Failures: 1}}), &backend.Exit{}, lifecycle.CauseCrashed},
		{Worker{output: runnerOutput{connectedAt: now.Add(-time.Minute)}}, &backend.Exit{}, lifecycle.CauseExpired},
	} {
		c.worker.Revision = cmp.Or(c.worker.Revision, &Revision{})
		got, _ := exitCause(&c.worker, c.exit, now)
		assert.Equal(t, c.want, got, "%+v", c.exit)
	}
}

func TestBackoffDoublesUpToItsCapWithJitter(t *testing.T) {
	now := time.Unix(1e9, 0)
	var a, b Backoff
	for i := range 100 {
		a.Fail("a", maxStartWait, now)
		b.Fail("b", maxStartWait, now)
		full := min(time.Second<<min(i, 10), maxStartWait)
		assert.WithinRange(t, a.Until, now.Add(full*3/4), now.Add(full))
	}
	assert.NotEqual(t, a.Until, b.Until)
}

func TestOnlyItsOwnerOwnsAName(t *testing.T) {
	name := Name("me", "linux", "ABCDEFGH")
	assert.True(t, Owns("me", name))
	assert.False(t, Owns("you", name))
	assert.False(t, Owns("me", name[:len(name)-1]+"z"))
	assert.False(t, Owns("me", "linux"))
}
