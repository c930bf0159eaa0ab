package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestDemand(t *testing.T) {
	rules{
		"a job that has ended here is left out of GitHub's count for five seconds": func(p *pool) {
			p.busy()
			p.exit("w1", 0)
			p.pass(4 * time.Second)
			p.waits(0)
			p.pass(time.Second)
			p.has("idle")
		},
		"or until GitHub confirms its end": func(p *pool) {
			p.busy()
			p.exit("w1", 0)
			p.complete("w1")
			p.assign(1)
			p.waits(1)
		},
		"a worker whose job GitHub has completed hides no waiting job": func(p *pool) {
			p.busy()
			p.complete("w1")
			p.assign(1)
			p.has("busy, idle")
		},
		"a paused pool closes its session, and still serves the jobs that it was assigned": func(p *pool) {
			p.room = 0
			p.assign(1)
			p.setMode(plan.Paused)
			assert.False(p.t, p.WantsSession(p.now))
			assert.False(p.t, p.Drained())
			p.room = 1
			p.settle()
			p.has("idle")
			p.start("w1")
			p.waits(0)
		},
		"it stops waiting for them once they have lapsed, and looks for them when it is resumed": func(p *pool) {
			p.room = 0
			p.assign(2)
			p.setMode(plan.Paused)
			p.pass(5 * time.Minute)
			p.waits(0)
			p.setMode(plan.Serving)
			assert.True(p.t, p.HandedBack())
			p.waits(2)
		},
		"demand that an online worker leaves untaken for start_timeout counts as warmth": func(p *pool) {
			p.assign(1)
			p.pass(p.Spec.StartTimeout - time.Second)
			assert.Zero(p.t, p.Demand.Phantom)
			p.pass(time.Minute)
			assert.Equal(p.t, 1, p.claim().Leases[0].Spare)
			p.advertises(11)
			p.unassign("canceled")
			p.advertises(10)
		},
		"a new scale set has idle workers replaced, and busy ones do not count against its jobs": func(p *pool) {
			p.busy()
			p.keep(1, 0)
			p.scaleSet = 2
			p.hear()
			p.ended("w2", lifecycle.CauseGhost)
			p.waits(1)
			p.has("busy, idle, idle")
		},
		"a scale set that is about to be replaced keeps no hot worker": func(p *pool) {
			p.keep(1, 1)
			p.ListenerReported(github.Report{Connected: true, Draining: true}, p.now)
			p.settle()
			p.has("stopped")
		},
		"a job that runs in the pool at a repository's old name is not waiting": func(p *pool) {
			former := newPool(p.t)
			former.busy()
			p.room = 0
			p.assign(1)
			others := p.Inherit([]github.Runner{{Name: "w1"}, {Name: "other"}}, []*plan.Pool{&former.Pool})
			assert.Equal(p.t, []github.Runner{{Name: "other"}}, others)
			p.waits(0)
			p.advertises(11)
		},
	}.check(t)
}

func TestWhatGitHubIsTold(t *testing.T) {
	// failing leaves a pool with one busy worker, and no way to start another.
	failing := func(p *pool) {
		p.busy()
		p.broken["v1"] = errBroken
		p.assign(1)
		require.True(p.t, p.Failing())
	}
	rules{
		"a healthy pool advertises what admission allows": func(p *pool) {
			p.busy()
			p.advertises(10)
		},
		"a failing pool advertises its connected workers and one more": func(p *pool) {
			failing(p)
			p.advertises(2)
		},
		"but not a worker whose job GitHub no longer counts": func(p *pool) {
			failing(p)
			p.complete("w1")
			p.has("busy")
			p.advertises(1)
		},
		"nor a worker in a former scale set": func(p *pool) {
			failing(p)
			p.scaleSet = 2
			p.hear()
			p.has("busy")
			p.advertises(1)
		},
		"a pool with a low disk advertises as a failing one does": func(p *pool) {
			p.keep(2, 0)
			p.Disk = plan.Low
			p.advertises(3)
		},
		"a job whose runner died takes no other's place for ten minutes": func(p *pool) {
			p.busy()
			p.room = 0
			p.exit("w1", 137)
			p.advertises(11)
			p.now = p.now.Add(10 * time.Minute)
			p.advertises(10)
		},
		"a pool is full when it holds as many jobs as it advertises": func(p *pool) {
			assert.Equal(p.t, plan.NotAsking, p.Occupancy(2))
			p.assign(1)
			assert.Equal(p.t, plan.HasRoom, p.Occupancy(2))
			assert.Equal(p.t, plan.Full, p.Occupancy(1))
		},
	}.check(t)
}
