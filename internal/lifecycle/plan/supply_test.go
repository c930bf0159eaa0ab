package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAPoolWantsAWorkerForEachJobPlusItsWarmOnes(t *testing.T) {
	for name, tc := range map[string]struct {
		jobs, hot, stopped, room int
		disk                     plan.Disk
		want                     string
	}{
		"nothing to do":                     {room: 9},
		"one for each job":                  {jobs: 2, room: 9, want: "idle, idle"},
		"hot ones on top of jobs":           {jobs: 1, hot: 2, room: 9, want: "idle, idle, idle"},
		"no more than admission grants":     {jobs: 3, room: 2, want: "idle, idle"},
		"stopped ones hold no lease":        {stopped: 3, room: 1, want: "stopped, stopped, stopped"},
		"hot ones before stopped ones":      {hot: 1, stopped: 1, room: 1, want: "idle"},
		"no stopped ones on a tight disk":   {hot: 1, stopped: 1, room: 9, disk: plan.Tight, want: "idle"},
		"none at all on a disk that is low": {jobs: 1, hot: 1, room: 9, disk: plan.Low},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t)
			p.room = tc.room
			p.Disk = tc.disk
			p.keep(tc.hot, tc.stopped)
			p.assign(tc.jobs)
			p.has(tc.want)
		})
	}
}

func TestStartingWorkers(t *testing.T) {
	rules{
		"nothing starts until the backend has listed its workers": func(p *pool) {
			p.Listed = false
			p.assign(1)
			p.has("")
		},
		"nothing starts until demand is known": func(p *pool) {
			p.silent = true
			p.keep(1, 1)
			p.has("")
		},
		"workers on their way count": func(p *pool) {
			p.delay(plan.Prepare)
			p.assign(1)
			p.assign(1)
			p.has("preparing, preparing")
		},
		"a worker is prepared and registered at the same time, and launched after both": func(p *pool) {
			p.delay(plan.Register)
			p.assign(1)
			p.called(plan.Prepare, 1)
			p.called(plan.Register, 1)
			p.called(plan.Launch, 0)
			p.resume()
			p.has("idle")
		},
		"a stopped worker has no registration": func(p *pool) {
			p.keep(0, 1)
			p.called(plan.Register, 0)
		},
		"a backend that cannot park has no stopped tier": func(p *pool) {
			p.backend = plainBackend{}
			p.keep(0, 1)
			p.has("")
		},
		"a job takes a hot worker, then a stopped one, then a cold one": func(p *pool) {
			p.keep(1, 1)
			p.delay(plan.Park)
			p.assign(3)
			for name, tier := range map[string]lifecycle.Tier{"w1": lifecycle.TierHot, "w2": lifecycle.TierStopped, "w3": lifecycle.TierCold} {
				assert.Equal(p.t, tier, p.worker(name).Tier, name)
			}
		},
		"a job takes a worker that was being prepared to be stopped": func(p *pool) {
			p.room = 1
			p.delay(plan.Prepare)
			p.keep(0, 1)
			p.assign(1)
			p.resume()
			p.has("idle")
			p.called(plan.Park, 0)
		},
		"for each job whose stopped worker lacks a lease, only one that is being prepared gives way": func(p *pool) {
			p.room = 2
			p.keep(0, 1)
			p.delay(plan.Prepare)
			p.keep(0, 3)
			p.assign(1)
			p.has("stopped, removing, preparing")
			p.resume()
			p.ended("w2", lifecycle.CauseGaveWay)
			assert.Equal(p.t, lifecycle.Idle, p.worker("w1").State)
		},
		"a grant at less than a worker's cost starts nothing": func(p *pool) {
			p.room = 0
			p.assign(1)
			p.Grant(admission.Grant{Start: 1}, profile.Quantities{profile.Units: 0.5})
			p.plan()
			p.has("")
		},
		"a stopped worker is replaced if its cost has risen": func(p *pool) {
			p.keep(0, 1)
			p.Spec.Admission.Cost = profile.Quantities{profile.Units: 2}
			p.deploy("v1")
			p.ended("w1", lifecycle.CauseReplaced)
			p.has("stopped")
		},
	}.check(t)
}

func TestWhatAPoolClaims(t *testing.T) {
	rules{
		"jobs are told apart from warmth": func(p *pool) {
			p.room = 0
			p.keep(1, 2)
			p.assign(4)
			assert.Equal(p.t, admission.Pool{Jobs: 4, Warm: 3}, p.claim())
		},
		"a lease is spare only if no job needs its worker": func(p *pool) {
			p.keep(2, 0)
			p.assign(2)
			p.start("w1")
			p.delay(plan.Destroy)
			p.room = 4
			p.retire = 1
			p.settle()
			assert.Equal(p.t, []admission.Leases{{Cost: p.Cost(), Working: 2, Spare: 1, Leaving: 1}}, p.claim().Leases)
		},
		"with no credential, no worker can give way": func(p *pool) {
			p.keep(1, 0)
			p.NoCredential = true
			assert.Equal(p.t, []admission.Leases{{Cost: p.Cost(), Working: 1}}, p.claim().Leases)
		},
		"a paused profile reserves nothing": func(p *pool) {
			p.Spec.Admission.Reserved = 2
			assert.Equal(p.t, 2, p.Policy().Reserved)
			p.setMode(plan.Paused)
			assert.Zero(p.t, p.Policy().Reserved)
		},
	}.check(t)
}
