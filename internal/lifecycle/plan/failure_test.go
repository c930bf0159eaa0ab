package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestFailedStarts(t *testing.T) {
	rules{
		"workers that fail together count once, and then one at a time is tried": func(p *pool) {
			p.broken["v1"] = errBroken
			p.assign(3)
			assert.True(p.t, p.Failing())
			assert.Equal(p.t, 1, p.Rollout.Newest.StartBackoff.Failures)
			p.called(plan.Create, 3)
			clear(p.broken)
			p.pass(time.Second)
			p.has("idle")
			p.pass(5 * time.Second)
			p.has("idle, idle, idle")
			assert.False(p.t, p.Failing())
		},
		"with no job, a failing profile is tried every five minutes": func(p *pool) {
			p.errs[plan.Launch] = errBroken
			p.assign(1)
			p.unassign("canceled")
			clear(p.errs)
			p.pass(5 * time.Minute)
			p.has("")
			p.pass(6 * time.Second)
			assert.False(p.t, p.Failing())
		},
		"a runner that never connects is removed after start_timeout": func(p *pool) {
			p.mute = true
			p.keep(1, 0)
			p.pass(p.Spec.StartTimeout - time.Second)
			p.has("starting")
			p.pass(time.Second)
			p.ended("w1", lifecycle.CauseStartTimeout)
			assert.True(p.t, p.Failing())
		},
		"one exit just after connecting is no failure, but a second is": func(p *pool) {
			p.keep(1, 0)
			p.pass(time.Second)
			p.exit("w1", 0)
			p.ended("w1", lifecycle.CauseExpired)
			assert.False(p.t, p.Failing())
			p.exit("w2", 0)
			assert.True(p.t, p.Failing())
			assert.Equal(p.t, []string{"last line"}, p.LastFailure.Output)
		},
		"a full backend delays starts, and is no failure": func(p *pool) {
			p.errs[plan.Prepare] = backend.ErrNoRoom
			p.keep(0, 2)
			p.ended("w1", lifecycle.CauseNoRoom)
			assert.False(p.t, p.Failing())
			clear(p.errs)
			p.pass(time.Second)
			p.has("stopped, stopped")
			assert.Zero(p.t, p.Hold)
		},
		"a worker waits out a rate limit, which is no failure": func(p *pool) {
			p.errs[plan.Register] = github.ErrThrottled
			p.keep(1, 0)
			p.pass(time.Hour)
			p.has("preparing")
			assert.False(p.t, p.Failing())
			clear(p.errs)
			p.pass(15 * time.Second)
			p.has("idle")
			p.called(plan.Create, 1)
		},
		"a rate-limited worker that no job needs goes at once": func(p *pool) {
			p.errs[plan.Register] = github.ErrThrottled
			p.assign(1)
			p.unassign("canceled")
			p.ended("w1", lifecycle.CauseSurplus)
		},
		"a refused registration fails the pool, until no job has met it for five minutes": func(p *pool) {
			p.errs[plan.Register] = errBroken
			p.assign(1)
			p.ended("w1", lifecycle.CauseStartFailed)
			p.unassign("canceled")
			p.pass(5 * time.Minute)
			assert.True(p.t, p.Failing())
			p.pass(time.Second)
			assert.False(p.t, p.Failing())
		},
		"with ten runners that cannot be deregistered, failing starts are five minutes apart": func(p *pool) {
			p.errs[plan.Register] = errBroken
			p.errs[plan.Deregister] = errBroken
			p.keep(10, 0)
			assert.Len(p.t, p.DeregistrationsDue(), 10)
			assert.Zero(p.t, p.leases())
			p.pass(9 * time.Minute)
			p.called(plan.Create, 11)
			clear(p.errs)
			p.pass(3 * time.Minute)
			assert.Empty(p.t, p.DeregistrationsDue())
		},
	}.check(t)
}
