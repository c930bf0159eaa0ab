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

func TestTheEndOfAJob(t *testing.T) {
	rules{
		"the lease is free at the exit": func(p *pool) {
			p.busy()
			p.delay(plan.Destroy)
			p.exit("w1", 0)
			assert.Zero(p.t, p.leases())
			assert.True(p.t, p.worker("w1").Exited())
			p.resume()
			p.ended("w1", lifecycle.CauseFinished)
		},
		"a crash under a job is recorded, and does not fail the profile": func(p *pool) {
			p.busy()
			p.exit("w1", 137)
			assert.Equal(p.t, lifecycle.CauseSignal, p.LastFailure.Cause)
			assert.False(p.t, p.Failing())
		},
		"a runner hangs five minutes after both its output and GitHub have ended its job": func(p *pool) {
			p.busy()
			p.complete("w1")
			p.say("w1", plan.Completed)
			p.pass(5*time.Minute - time.Second)
			p.has("busy")
			p.pass(time.Second)
			p.ended("w1", lifecycle.CauseHung)
		},
		"a job that prints the runner's last line only has GitHub asked": func(p *pool) {
			p.busy()
			p.errs[plan.Deregister] = github.ErrBusy
			p.say("w1", plan.Completed)
			p.pass(10 * time.Second)
			p.called(plan.Deregister, 1)
			p.pass(5 * time.Minute)
			p.called(plan.Deregister, 2)
			p.has("busy")
		},
		"a job that GitHub completes early stays while it shows life": func(p *pool) {
			p.busy()
			p.activity.Computing = true
			p.complete("w1")
			p.pass(time.Hour)
			p.has("busy")
			p.activity = plan.Activity{QuietSince: p.now.Add(time.Minute)}
			p.pass(5 * time.Minute)
			p.has("busy")
			p.pass(5 * time.Minute)
			p.ended("w1", lifecycle.CauseHung)
		},
		"job_timeout counts what earlier managers saw": func(p *pool) {
			p.Spec.JobTimeout = time.Hour
			p.adopt("old", backend.Launched, plan.Found{Ran: 50 * time.Minute})
			p.say("old", plan.Running)
			p.pass(9 * time.Minute)
			assert.Equal(p.t, 59*time.Minute, p.worker("old").RunTime(p.now))
			p.pass(time.Minute)
			p.ended("old", lifecycle.CauseJobTimeout)
		},
		"a busy worker on a lost machine frees its lease, and stays while GitHub holds its job": func(p *pool) {
			p.busy()
			p.room = 0
			p.errs[plan.Deregister] = github.ErrBusy
			p.WaitErrorChanged(p.worker("w1"), backend.ErrUnreachable, p.now)
			p.pass(time.Minute)
			p.has("busy")
			p.called(plan.Deregister, 2)
			p.advertises(11)
			assert.Zero(p.t, p.leases())
			p.WaitErrorChanged(p.worker("w1"), nil, p.now)
			assert.Equal(p.t, 1, p.leases())
		},
		"an idle worker on a lost machine is replaced": func(p *pool) {
			p.keep(1, 0)
			p.WaitErrorChanged(p.worker("w1"), backend.ErrUnreachable, p.now)
			p.settle()
			p.ended("w1", lifecycle.CauseLost)
			p.has("idle")
		},
	}.check(t)
}
