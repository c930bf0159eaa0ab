package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestAWorkerIsAdoptedByItsPhase(t *testing.T) {
	for name, tc := range map[string]struct {
		phase  backend.Phase
		noted  bool
		want   string
		leases int
	}{
		"launched":                 {backend.Launched, true, "starting", 1},
		"parked":                   {backend.Parked, false, "stopped", 0},
		"parked, but being woken":  {backend.Parked, true, "retiring", 1},
		"caught before its launch": {backend.Prepared, true, "retiring", 1},
		"exited":                   {backend.Exited, true, "removing", 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t)
			p.adopt("old", tc.phase, plan.Found{Noted: tc.noted})
			p.has(tc.want)
			assert.Equal(t, tc.leases, p.leases())
			assert.True(t, p.Uses(p.backend))
		})
	}
}

func TestAdoptedWorkers(t *testing.T) {
	rules{
		"one of the current spec is kept": func(p *pool) {
			p.adopt("old", backend.Parked, plan.Found{})
			p.keep(0, 1)
			p.called(plan.Create, 0)
		},
		"one that shows no sign of life does not fail the profile": func(p *pool) {
			p.adopt("old", backend.Launched, plan.Found{})
			p.pass(p.Spec.StartTimeout)
			p.ended("old", lifecycle.CauseStartTimeout)
			assert.Nil(p.t, p.LastFailure)
		},
		"a runner with no worker holds a lease until GitHub has been asked to remove it": func(p *pool) {
			p.AdoptRunnerWithLease("old", p.now)
			assert.Equal(p.t, 1, p.leases())
			p.errs[plan.Deregister] = errBroken
			p.settle()
			assert.Zero(p.t, p.leases())
			assert.Equal(p.t, []string{"old"}, p.DeregistrationsDue())
		},
		"a stopped worker is lost only if a listing that began after it was parked lacks it": func(p *pool) {
			p.keep(0, 1)
			w := p.StoppedOn(p.backend)[0]
			p.Vanished(w, p.now, p.now)
			p.pass(time.Second)
			p.called(plan.Create, 1)
			p.Vanished(w, p.now, p.now)
			p.settle()
			p.ended("w1", lifecycle.CauseLost)
		},
	}.check(t)
}
