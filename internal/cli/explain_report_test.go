package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// crowded has one pool, whose jobs wait on a host that three owners fill.
func crowded() lifecycle.Status {
	return lifecycle.Status{
		Budget: []admission.Usage{
			{Quantity: "cpus", Total: 14, Held: 10, Lent: 1, Reserved: 2, SetAside: 2, Holders: []admission.Holder{
				{Profile: "old", Amount: 1, Owner: "b2", Absent: true}, {Profile: "small", Amount: 6}, {Profile: "docs", Amount: 3, Owner: "a1"},
			}},
			{Quantity: "memory", Total: 8 << 30, Held: 2 << 30, Free: 6 << 30, Holders: []admission.Holder{{Profile: "small", Amount: 2 << 30}}},
		},
		Pools: []lifecycle.PoolStatus{{
			Profile: "android", Scope: "https://git.test/a", Waiting: new(3), Max: 5, Cost: profile.Quantities{"cpus": 4, "units": 1},
			Health:    lifecycle.Health{Condition: lifecycle.Withheld, Reason: admission.NextInLine, Detail: "next in line"},
			Withheld:  admission.Withheld{Reason: admission.NextInLine, Needs: profile.Quantities{"cpus": 2}},
			Guarantee: admission.FairShare,
		}},
	}
}

func TestAnExplanationNamesTheNeedItsHoldersAndTheWayOut(t *testing.T) {
	assert.Equal(t, `android at git.test/a: 3 jobs are waiting
  state      withheld: next in line
  reason     next_in_line
  needs      2 cpus more
  held by    small: 6 cpus
  held by    docs of owner a1, another process: 3 cpus
  held by    old of owner b2, which is stopped or stuck: 1 cpu
  until      enough running jobs end; what they free is kept for this profile; owner b2 keeps its share until it runs again, or until you run `+
		"`pitcrew admission forget b2`"+`
  cost       4 cpus
  guarantee  fair share: it shares the unreserved capacity with other profiles, by weight

BUDGET  TOTAL  HELD  RESERVED  LENT  SET ASIDE  FREE
cpus    14     10    2         1     2          0
memory  8GiB   2GiB  0B        0B    0B         6GiB
`, explain(crowded(), "Android").text(false))

	var out strings.Builder
	require.NoError(t, writeJSON(&out, explain(crowded(), "")))
	assert.Regexp(t, `(?s)"reason": "next_in_line".*"needs".*"absent": true.*"guarantee": "fair_share"`, out.String())
}

func TestEachKindOfWaitIsToldApart(t *testing.T) {
	type pool = lifecycle.PoolStatus
	withheld := func(w admission.Withheld) pool {
		return pool{Waiting: new(1), Max: 5, Withheld: w, Health: lifecycle.Health{Condition: lifecycle.Withheld, Reason: w.Reason}}
	}
	ready, needs := lifecycle.Health{Condition: lifecycle.Ready}, profile.Quantities{"cpus": 2}
	for name, c := range map[string]struct {
		pool      pool
		want, not string
	}{
		"nothing":   {pool{Waiting: new(0), Health: ready, Guarantee: admission.FairShare}, `no assigned jobs are waiting.*fair share`, "until"},
		"unknown":   {pool{}, `number of waiting jobs is unknown.*guarantee  \?`, "no assigned"},
		"at max":    {withheld(admission.Withheld{Reason: admission.AtMax}), `1 job is waiting.*max of 5`, "held by"},
		"queued":    {withheld(admission.Withheld{Reason: admission.Queued, Behind: "ios", Needs: needs}), `held by.*ios has been served`, "warm pool"},
		"too large": {withheld(admission.Withheld{Reason: admission.TooLarge, Needs: needs}), `budget is raised.*guarantee  none`, "held by"},
		"low disk": {
			pool{Waiting: new(1), Health: lifecycle.Health{Condition: lifecycle.Withheld, Reason: lifecycle.ReasonLowDisk}},
			`withheld.*low_disk.*until .*min_free_disk is lowered`, "held by",
		},
		"full": {
			pool{Waiting: new(0), Health: ready, FullSince: time.Unix(1, 0), Workers: []lifecycle.WorkerStatus{{State: lifecycle.Busy}}},
			`no assigned jobs are waiting.*more jobs may be waiting on GitHub`, "needs",
		},
		"warmth": {
			pool{Waiting: new(0), Health: ready, Withheld: admission.Withheld{Reason: admission.NoSpare, Needs: needs}},
			`no assigned jobs are waiting.*ready\n  warm pool .*no_spare.*\n    held by`, "reason",
		},
		"failing": {
			pool{Waiting: new(2), Health: lifecycle.Health{Condition: lifecycle.Failing, Reason: lifecycle.ReasonImage, Detail: "no\x1b[2J such image"}},
			`failing: no such image\n  reason     image\n  until      the image can be pulled`, "withheld",
		},
	} {
		status := crowded()
		status.Pools = []pool{c.pool}
		got := explain(status, "").text(false)
		assert.Regexp(t, "(?s)"+c.want, got, name)
		assert.NotContains(t, got, c.not, name)
	}
}

func TestStatusStatesEachGuarantee(t *testing.T) {
	for want, p := range map[string]lifecycle.PoolStatus{
		"start at once, for 2 workers":      {Guarantee: admission.StartAtOnce, Reserved: 2},
		"next capacity freed, for 1 worker": {Guarantee: admission.NextFreed, Reserved: 1},
		"fair share":                        {Guarantee: admission.FairShare},
		"spare capacity only":               {Guarantee: admission.SpareOnly},
		"queue isolation only":              {Guarantee: admission.IsolationOnly},
		"none while it is paused":           {Guarantee: admission.FairShare, Health: lifecycle.Health{Condition: lifecycle.Paused}},
		"none while it drains":              {Guarantee: admission.IsolationOnly, Health: lifecycle.Health{Reason: lifecycle.ReasonRemoved}},
		"?":                                 {},
	} {
		status := crowded()
		p.Profile = "a"
		status.Pools = []lifecycle.PoolStatus{p, p}
		_, got, _ := strings.Cut(statusReport(status, false), "GUARANTEE\n")
		assert.Equal(t, "a        "+want+"\n", got)
	}
	assert.Contains(t, statusReport(lifecycle.Status{Budget: []admission.Usage{}}, false), "no budget. Each profile has its own queue")
}

func TestAnUnknownProfileListsEachProfileOnce(t *testing.T) {
	pools := []lifecycle.PoolStatus{{Profile: "ios", Scope: "acme/app"}, {Profile: "android"}, {Profile: "ios", Scope: "acme/web"}}
	assert.EqualError(t, noSuchProfile("windows", pools), `the manager has no profile "windows": choose from ios, android`)
}

func TestAnUnknownProfileNamesTheNearest(t *testing.T) {
	pools := []lifecycle.PoolStatus{{Profile: "ios"}, {Profile: "linux-small"}, {Profile: "android"}}
	for typed, want := range map[string]string{"amdroid": "android", "small": "linux-small"} {
		assert.ErrorContains(t, noSuchProfile(typed, pools), "the nearest is "+want)
	}
}
