package plan

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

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
		{early(Revision{StartBackoff: Backoff{Failures: 1}}), &backend.Exit{}, lifecycle.CauseCrashed},
		{Worker{output: runnerOutput{connectedAt: now.Add(-time.Minute)}}, &backend.Exit{}, lifecycle.CauseExpired},
	} {
		c.worker.Revision = cmp.Or(c.worker.Revision, &Revision{})
		got, _ := exitCause(&c.worker, c.exit, now)
		assert.Equal(t, c.want, got, "%+v", c.exit)
	}
}
