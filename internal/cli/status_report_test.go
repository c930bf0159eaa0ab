package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestReportSaysWhatIsKnownAndWhatFails(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	failure := &lifecycle.Failure{
		Time: now.Add(-5 * time.Second), Worker: "w1", Cause: lifecycle.CauseCrashed, Message: "exit 1",
		Output: []string{"\x1b[31mno\x1b[0m\trunner\x1b]0;title\x07\r"},
	}
	status := lifecycle.Status{Time: now, Warnings: []string{"labels overlap"}, Pools: []lifecycle.PoolStatus{
		{
			Profile: "small", Scope: "https://git.test/a", Health: lifecycle.Health{Condition: lifecycle.Ready}, Waiting: new(0), LastFailure: failure,
			Workers: []lifecycle.WorkerStatus{{State: lifecycle.Busy}, {State: lifecycle.Busy}, {State: lifecycle.Idle}},
		},
		{
			Profile: "large", Scope: "https://git.test/a", LastFailure: failure, Warnings: []string{"labels\ndropped"},
			Health: lifecycle.Health{Condition: lifecycle.Failing, Detail: "workers fail", RetryAt: now.Add(40 * time.Second)},
		},
	}}
	assert.Equal(t, `PROFILE  BUSY  IDLE  STARTING  STOPPED  WAITING  STATE
small    2     1     0         0        0        ready
large    ?     ?     ?         ?        ?        failing: workers fail (retry in 40s)

Free disk: ?

Budget: ?

warning: labels overlap
warning: large: labels dropped

large: worker w1 failed 5s ago (crashed): exit 1
  | no runner `+"\n", statusReport(status, false))
	assert.Contains(t, statusReport(status, true), "\x1b[32mready\x1b[0m\n")

	status.Pools[1].Scope = "https://git.test/b"
	assert.Contains(t, statusReport(status, false), "PROFILE  SCOPE       BUSY  IDLE  STARTING  STOPPED  WAITING  STATE\nsmall    git.test/a  2 ")
}

func TestWorkersOnTheirWayAreCountedAsStarting(t *testing.T) {
	status := lifecycle.Status{Pools: []lifecycle.PoolStatus{{
		Profile: "small", Health: lifecycle.Health{Condition: lifecycle.Ready}, Waiting: new(3),
		Workers: []lifecycle.WorkerStatus{{State: lifecycle.Preparing}, {State: lifecycle.Starting}, {State: lifecycle.Stopped}, {State: lifecycle.Removing}},
	}}}
	assert.Contains(t, statusReport(status, false), `PROFILE  BUSY  IDLE  STARTING  STOPPED  WAITING  STATE
small    0     0     2         1        3        ready
`)
	hosts := []peers.Host{{Name: "one", Status: &status}, {Name: "two", Status: &lifecycle.Status{}}, {Name: "six", Problem: "no answer"}}
	assert.Contains(t, hostsReport(hosts, false), `HOST  PROFILE  BUSY  IDLE  STARTING  STOPPED  WAITING  STATE
one   small    0     0     2         1        3        ready
two   -        0     0     0         0        0        it has no pools
six   ?        ?     ?     ?         ?        ?        unknown: no answer
`)
}

func TestReportShowsFreeDiskAndBadExits(t *testing.T) {
	type exits = map[lifecycle.Cause]int
	status := lifecycle.Status{Pools: []lifecycle.PoolStatus{
		{Profile: "a", FreeDisk: new(int64(3 << 30)), Exits: exits{lifecycle.CauseFinished: 9, lifecycle.CauseOutOfMemory: 1}},
		{Profile: "a", FreeDisk: new(int64(3 << 30)), Exits: exits{lifecycle.CauseOutOfMemory: 2, lifecycle.CauseJobTimeout: 1}},
		{Profile: "b", FreeDisk: new(int64(0)), Exits: exits{lifecycle.CauseSurplus: 1}},
		{Profile: "c", Exits: exits{lifecycle.CauseSignal: 1, lifecycle.CauseOutdated: 2, lifecycle.CauseLost: 3, lifecycle.CauseStartTimeout: 4}},
	}}
	assert.Contains(t, statusReport(status, false), `
PROFILE  BAD EXITS SINCE THE MANAGER STARTED
a        3 out of memory, 1 at job_timeout
c        1 by a signal, 2 with an outdated runner, 3 lost, 4 at start_timeout

Free disk: 3GiB for a; 0B for b; ? for c
`)
	assert.Equal(t, "Free disk: 3GiB\n", diskReport(status.Pools[:2]))
}

func TestStrangersCannotSteerTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\u202e\x1bc\bb\x1b"
	assert.Equal(t, "ab", inert.Flat(hostile))

	for _, format := range []string{"text", "json"} {
		var log strings.Builder
		logFlags{LogFormat: format}.logger(Process{Stderr: &log}).Info("job started", "job", hostile)
		assert.Regexp(t, `job(=|":")ab\b`, log.String())
	}

	var out strings.Builder
	require.NoError(t, writeJSON(&out, hostile))
	assert.Regexp(t, `^[ -~]+\n$`, out.String())
	var back string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &back))
	assert.Equal(t, hostile, back)
}
