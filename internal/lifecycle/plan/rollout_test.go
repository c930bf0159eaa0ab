package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// proven gives a new pool hot workers that have proven v1.
func (p *pool) proven(hot int) {
	p.keep(hot, 0)
	p.pass(time.Minute)
}

func (p *pool) needsImages(want ...string) {
	p.t.Helper()
	images, _ := p.Images()
	require.Equal(p.t, want, images)
}

func TestRollouts(t *testing.T) {
	rules{
		"one worker tries the new spec, and after five seconds the old warm ones are replaced": func(p *pool) {
			p.proven(2)
			p.deploy("v2")
			p.pass(4 * time.Second)
			p.has("idle, idle, idle v2")
			p.pass(time.Second)
			p.has("idle v2, idle v2")
		},
		"the old image is kept until the new spec is proven, after 45 seconds": func(p *pool) {
			p.proven(1)
			p.deploy("v2")
			p.pass(44 * time.Second)
			p.needsImages("v1", "v2")
			p.pass(time.Second)
			p.needsImages("v2")
		},
		"a job proves a spec at once": func(p *pool) {
			p.proven(1)
			p.deploy("v2")
			p.assign(1)
			p.start("w2")
			p.ended("w1", lifecycle.CauseReplaced)
			p.needsImages("v2")
		},
		"a runner that reports a connection error replaces nothing until it is proven": func(p *pool) {
			p.proven(1)
			p.deploy("v2")
			p.say("w2", plan.Retrying)
			p.pass(44 * time.Second)
			p.has("idle, idle v2")
			p.pass(time.Second)
			p.has("idle v2")
		},
		"a busy worker finishes on the old spec": func(p *pool) {
			p.busy()
			p.deploy("v2")
			p.proven(1)
			p.has("busy, idle v2")
		},
		"a trial that gets no room keeps no old worker beyond hot": func(p *pool) {
			p.proven(3)
			p.room = 0
			p.keep(1, 0)
			p.deploy("v2")
			p.pass(p.Spec.IdleTimeout)
			p.has("idle")
		},
		"with no room for the trial, one old idle worker gives way": func(p *pool) {
			p.room = 2
			p.proven(2)
			p.delay(plan.Destroy)
			p.deploy("v2")
			p.pass(time.Second)
			p.has("removing, idle")
			p.resume()
			p.has("idle, idle v2")
		},
		"it does so also while a hot worker is withheld": func(p *pool) {
			p.room = 1
			p.proven(2)
			p.deploy("v2")
			p.has("idle v2")
		},
		"that room goes to the trial, and not to an old stopped worker": func(p *pool) {
			p.keep(2, 1)
			p.pass(time.Minute)
			p.room = 1
			p.retire = 1
			p.settle()
			p.deploy("v2")
			p.pass(time.Minute)
			p.has("idle v2")
		},
		"no second one gives way if another pool takes that room": func(p *pool) {
			p.room = 2
			p.proven(3)
			p.room = 1
			p.deploy("v2")
			p.pass(time.Minute)
			p.has("idle")
		},
		"only one gives way for each later try of a spec that has failed": func(p *pool) {
			p.room = 2
			p.proven(2)
			p.broken["v2"] = errBroken
			p.deploy("v2")
			p.delay(plan.Destroy)
			p.pass(5 * time.Second)
			p.has("removing, idle")
		},
		"if the new spec cannot start, the last good one serves": func(p *pool) {
			p.proven(1)
			p.broken["v2"] = errBroken
			p.deploy("v2")
			p.assign(1)
			p.has("idle, idle")
			assert.True(p.t, p.Rollout.FellBack())
			assert.False(p.t, p.Failing())
			clear(p.broken)
			p.pass(10 * time.Second)
			assert.False(p.t, p.Rollout.FellBack())
		},
		"a spec that was never proven, but has not failed, is one to fall back on": func(p *pool) {
			p.settle()
			p.broken["v2"] = errBroken
			p.deploy("v2")
			p.assign(1)
			p.has("idle")
		},
		"a spec that has only failed is not": func(p *pool) {
			p.broken["v1"] = errBroken
			p.assign(1)
			p.deploy("v2")
			p.needsImages("v2")
		},
		"an unproven spec does not displace the last good one": func(p *pool) {
			p.proven(1)
			p.keep(0, 0)
			p.pass(time.Hour)
			p.deploy("v2")
			p.deploy("v3")
			p.needsImages("v1", "v3")
		},
		"going back to the last good spec keeps its workers": func(p *pool) {
			p.proven(1)
			p.deploy("v2")
			p.deploy("v1")
			p.ended("w2", lifecycle.CauseReplaced)
			p.has("idle")
		},
		"while both specs fail, a waiting job tries the new one, and is still claimed as a job": func(p *pool) {
			p.settle()
			p.broken["v1"] = errBroken
			p.broken["v2"] = errBroken
			p.deploy("v2")
			p.assign(1)
			p.room = 0
			p.pass(time.Minute)
			assert.Equal(p.t, admission.Pool{Jobs: 1}, p.claim())
			delete(p.broken, "v2")
			p.room = 1
			p.settle()
			p.has("idle v2")
		},
		"a tighter allow list leaves nothing to fall back on": func(p *pool) {
			p.Spec.Allow = []string{"everything"}
			p.proven(1)
			p.errs[plan.Resolve] = errBroken
			tighter := p.Spec
			tighter.Allow = nil
			p.SetSpec(tighter)
			p.assign(1)
			p.has("")
			assert.True(p.t, p.Failing())
		},
		"so does a backend that can no longer confine workers": func(p *pool) {
			p.keep(1, 1)
			p.errs[plan.Resolve] = backend.ErrCannotConfine
			p.deploy("v1")
			p.has("")
		},
	}.check(t)
}

func TestImages(t *testing.T) {
	rules{
		"a tag is checked a minute after the start, and then every image_refresh": func(p *pool) {
			p.pass(time.Minute)
			p.called(plan.Resolve, 2)
			p.image = "v2"
			p.pass(p.Spec.ImageRefresh - time.Second)
			p.needsImages("v1")
			p.pass(time.Second)
			p.needsImages("v1", "v2")
		},
		"a pool with no image fails, and tries again": func(p *pool) {
			p.errs[plan.Resolve] = errBroken
			p.assign(1)
			assert.True(p.t, p.Failing())
			assert.True(p.t, p.Resolving())
			clear(p.errs)
			p.pass(time.Second)
			p.has("idle")
		},
		"a pruned image is fetched again": func(p *pool) {
			p.broken["v1"] = backend.ErrImageGone
			p.assign(1)
			p.called(plan.Resolve, 2)
		},
		"an outdated runner has the tag checked at once": func(p *pool) {
			p.keep(1, 0)
			p.image = "v2"
			p.exit("w1", 7)
			p.has("idle v2")
			assert.False(p.t, p.Rollout.SelfUpdate())
		},
		"with no newer image, runners update themselves until the image changes": func(p *pool) {
			p.keep(1, 0)
			p.say("w1", plan.Refused)
			p.exit("w1", 0)
			assert.True(p.t, p.Rollout.SelfUpdate())
			p.deploy("v2")
			assert.False(p.t, p.Rollout.SelfUpdate())
		},
		"a runner that is updating proves nothing": func(p *pool) {
			p.keep(1, 0)
			p.say("w1", plan.Updating)
			p.pass(time.Minute)
			assert.False(p.t, p.Rollout.Newest.Proven)
		},
	}.check(t)
}
