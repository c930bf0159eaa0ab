package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// handBack has a new pool with no room hand back some jobs, which then lapse.
func (p *pool) handBack(jobs int) {
	p.room = 0
	p.assign(jobs)
	p.pass(5 * time.Minute)
	p.assigned = 0
}

func (p *pool) backlogIs(handedBack, wantsSession bool) {
	p.t.Helper()
	require.Equal(p.t, handedBack, p.HandedBack(), "handed back")
	require.Equal(p.t, wantsSession, p.WantsSession(p.now), "wants a session")
}

func TestJobsThatWaitLong(t *testing.T) {
	rules{
		"after three minutes the pool closes its session, and keeps its jobs' place in line": func(p *pool) {
			p.room = 0
			p.assign(2)
			p.pass(3*time.Minute - time.Second)
			p.backlogIs(false, true)
			p.pass(time.Second)
			p.backlogIs(true, false)
			assert.False(p.t, p.Demand.Known)
			assert.Equal(p.t, 2, p.claim().Jobs)
		},
		"the three minutes are those of the oldest job that still waits": func(p *pool) {
			p.room = 0
			p.assign(1)
			p.pass(2 * time.Minute)
			p.assign(1)
			p.room = 1
			p.settle()
			p.start("w1")
			p.pass(2 * time.Minute)
			p.backlogIs(false, true)
			p.pass(time.Minute)
			p.backlogIs(true, false)
		},
		"once a worker has been idle for 2 s, it accepts one job for each idle worker": func(p *pool) {
			p.handBack(3)
			p.advertises(1)
			p.room = 2
			p.pass(time.Second)
			p.backlogIs(true, false)
			p.pass(time.Second)
			p.backlogIs(true, true)
			p.advertises(2)
		},
		"when those jobs have all started, it accepts jobs as before": func(p *pool) {
			p.handBack(1)
			p.room = 10
			p.pass(2 * time.Second)
			p.busy()
			p.backlogIs(false, true)
			p.advertises(10)
		},
		"if runners have been failing as they connect, the worker must stay idle for 45 s": func(p *pool) {
			p.handBack(1)
			p.room = 1
			p.settle()
			p.exit("w1", 0)
			p.pass(44 * time.Second)
			p.backlogIs(true, false)
			p.pass(time.Second)
			p.backlogIs(true, true)
		},
		"a worker that gets no job for a minute ends the backlog": func(p *pool) {
			p.handBack(2)
			p.room = 1
			p.pass(time.Minute)
			p.backlogIs(true, true)
			p.pass(2 * time.Second)
			p.backlogIs(false, true)
			p.waits(0)
		},
		"a job that lapses in an open session is looked for": func(p *pool) {
			p.room = 0
			p.assign(1)
			p.unassign(github.ResultLapsed)
			p.advertises(1)
			p.pass(5 * time.Second)
			p.backlogIs(true, false)
		},
		"unless there is room for it to start when it comes back": func(p *pool) {
			p.assign(1)
			p.unassign(github.ResultLapsed)
			p.pass(5 * time.Second)
			p.backlogIs(false, true)
		},
		"it is looked for again if its worker gets another job": func(p *pool) {
			p.room = 0
			p.assign(1)
			p.unassign(github.ResultLapsed)
			p.pass(5 * time.Second)
			p.room = 1
			p.pass(2 * time.Second)
			p.busy()
			p.backlogIs(false, true)
			p.pass(5 * time.Second)
			p.backlogIs(true, false)
		},
		"a lapse is remembered across a pause": func(p *pool) {
			p.room = 0
			p.assign(1)
			p.unassign(github.ResultLapsed)
			p.setMode(plan.Paused)
			p.setMode(plan.Serving)
			p.backlogIs(true, false)
		},
		"jobs are not handed back beside a worker that could have taken them": func(p *pool) {
			p.assign(1)
			p.pass(150 * time.Second)
			p.assign(1)
			p.pass(30 * time.Second)
			p.backlogIs(false, true)
		},
		"a job whose runner died still takes no other's place once the session has closed": func(p *pool) {
			p.busy()
			p.room = 0
			p.exit("w1", 137)
			p.handBack(1)
			p.advertises(2)
		},
		"a backlog outlasts a restart": func(p *pool) {
			p.handBack(2)
			next := newPool(p.t)
			next.RestoreBacklog(p.Backlog(p.now), p.HandedBack())
			next.settle()
			next.has("idle, idle")
		},
		"an adopted worker's job is one of the backlog only if they were waiting for that worker": func(p *pool) {
			p.room = 0
			p.RestoreBacklog(3, false)
			p.adopt("running", backend.Launched, plan.Found{})
			p.adopt("awaited", backend.Launched, plan.Found{Awaited: true})
			assert.Equal(p.t, []string{"awaited"}, p.Awaited())
			p.say("running", plan.Running)
			p.waits(3)
			p.say("awaited", plan.Running)
			p.waits(2)
		},
		"an awaited worker that has exited ran one of the assigned jobs": func(p *pool) {
			p.RestoreBacklog(2, false)
			p.adopt("old", backend.Exited, plan.Found{Awaited: true})
			p.waits(1)
		},
		"but none that had been handed back": func(p *pool) {
			p.RestoreBacklog(2, true)
			p.adopt("old", backend.Exited, plan.Found{Awaited: true})
			p.waits(2)
		},
		"in a scale set that it does not remember, one worker looks for handed-back jobs": func(p *pool) {
			p.ListenerReported(github.Report{ScaleSetID: 1, Connected: true, Unfamiliar: true}, p.now)
			p.settle()
			p.has("idle")
			p.backlogIs(true, false)
		},
		"a rate limit that only the listener knew of is kept when the session closes": func(p *pool) {
			p.handBack(1)
			p.delay(plan.Register)
			p.room = 1
			p.settle()
			p.SessionEnded(github.ErrThrottled, p.now)
			assert.True(p.t, p.Hold.Throttled())
		},
	}.check(t)
}
