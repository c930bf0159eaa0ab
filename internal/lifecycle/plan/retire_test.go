package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestRetiringWorkers(t *testing.T) {
	rules{
		"a worker that is idle beyond hot goes after idle_timeout": func(p *pool) {
			p.keep(1, 0)
			p.assign(1)
			p.unassign("canceled")
			p.pass(p.Spec.IdleTimeout - time.Second)
			p.has("idle, idle")
			p.pass(time.Second)
			p.ended("w1", lifecycle.CauseSurplus)
			p.has("idle")
		},
		"stopped workers beyond the target go at once": func(p *pool) {
			p.keep(0, 2)
			p.keep(0, 1)
			p.has("stopped")
		},
		"a warm worker is replaced in the last tenth of max_idle_age": func(p *pool) {
			p.Spec.MaxIdleAge = 10 * time.Minute
			p.keep(1, 0)
			p.pass(9 * time.Minute)
			p.called(plan.Create, 1)
			p.pass(time.Minute)
			p.ended("w1", lifecycle.CauseReplaced)
			p.has("idle")
		},
		"a worker that may be connected is destroyed only once it is deregistered": func(p *pool) {
			p.keep(1, 0)
			p.errs[plan.Deregister] = errBroken
			p.setMode(plan.Draining)
			p.pass(time.Minute)
			p.has("retiring")
			p.called(plan.Destroy, 0)
			assert.False(p.t, p.Drained())
			clear(p.errs)
			p.pass(15 * time.Second)
			assert.True(p.t, p.Drained())
		},
		"if GitHub refuses, it is busy, and GitHub is asked again unless its job shows": func(p *pool) {
			p.keep(1, 0)
			p.errs[plan.Deregister] = github.ErrBusy
			p.setMode(plan.Paused)
			p.has("busy")
			clear(p.errs)
			p.pass(plan.ExitGrace)
			p.has("")
		},
		"a job that lands as its worker retires keeps it": func(p *pool) {
			p.keep(1, 0)
			p.delay(plan.Deregister)
			p.setMode(plan.Paused)
			p.start("w1")
			p.errs[plan.Deregister] = github.ErrBusy
			p.resume()
			p.pass(time.Hour)
			p.has("busy")
			p.called(plan.Deregister, 1)
		},
		"the least ready worker gives way first, and none that a job needs": func(p *pool) {
			p.keep(1, 0)
			p.mute = true
			p.assign(1)
			p.room = 1
			p.retire = 2
			p.settle()
			p.ended("w2", lifecycle.CauseGaveWay)
			p.has("idle")
		},
		"a drain waits for a running job": func(p *pool) {
			p.busy()
			p.keep(1, 1)
			p.setMode(plan.Draining)
			p.pass(time.Hour)
			p.has("busy")
			p.exit("w1", 0)
			assert.True(p.t, p.Drained())
		},
		"a drain does not wait for an idle worker that no credential can deregister": func(p *pool) {
			p.keep(1, 0)
			p.NoCredential = true
			p.setMode(plan.Draining)
			p.has("retiring")
			p.called(plan.Deregister, 0)
			assert.True(p.t, p.Drained())
		},
		"terminate ends a running job": func(p *pool) {
			p.busy()
			p.delay(plan.Destroy)
			p.setMode(plan.Terminating)
			assert.True(p.t, p.worker("w1").MayHoldJob())
			p.resume()
			p.ended("w1", lifecycle.CauseTerminated)
		},
		"remove by force ends a running job": func(p *pool) {
			p.busy()
			p.Remove(p.worker("w1"), true, p.now)
			p.settle()
			p.ended("w1", lifecycle.CauseTerminated)
		},
		"a job that takes too much of its host is ended": func(p *pool) {
			p.busy()
			assert.True(p.t, p.worker("w1").RunsJob())
			p.End(plan.Verdict{Worker: p.worker("w1"), Cause: lifecycle.CauseOutOfDisk, Message: "too much"}, p.now)
			p.settle()
			p.ended("w1", lifecycle.CauseOutOfDisk)
			assert.Equal(p.t, "too much", p.LastFailure.Message)
		},
		"calls that set a worker up are aborted, and end before it is destroyed": func(p *pool) {
			p.delay(plan.Prepare, plan.Register)
			p.keep(1, 0)
			p.setMode(plan.Paused)
			p.called(plan.Abort, 1)
			p.called(plan.Destroy, 0)
			p.resume()
			p.has("")
		},
		"a worker keeps its lease until it is destroyed": func(p *pool) {
			p.keep(1, 0)
			p.errs[plan.Destroy] = errBroken
			p.setMode(plan.Paused)
			assert.Equal(p.t, 1, p.leases())
			clear(p.errs)
			p.pass(time.Second)
			p.has("")
		},
	}.check(t)
}
