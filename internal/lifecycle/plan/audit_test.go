package plan_test

import (
	"testing"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestListingsOfRunners(t *testing.T) {
	replacedAfterTwo := func(listed string) func(*pool) {
		return func(p *pool) {
			p.listing["w1"] = listed
			p.delay(plan.Audit)
			p.keep(1, 0)
			p.resume()
			p.pass(29 * time.Second)
			p.called(plan.Create, 1)
			p.pass(time.Second)
			p.ended("w1", lifecycle.CauseGhost)
		}
	}
	rules{
		"an idle worker that is missing from two in a row is replaced": replacedAfterTwo("missing"),
		"so is one that is offline in both":                            replacedAfterTwo("offline"),
		"one listing is not enough": func(p *pool) {
			p.listing["w1"] = "missing"
			p.delay(plan.Audit)
			p.keep(1, 0)
			p.resume()
			clear(p.listing)
			p.pass(time.Hour)
			p.called(plan.Create, 1)
		},
		"unless the worker has also been idle for 15 s while a job waited": func(p *pool) {
			p.listing["w1"] = "missing"
			p.assign(1)
			p.pass(15 * time.Second)
			p.ended("w1", lifecycle.CauseGhost)
		},
		"a listing that fails shows nothing": func(p *pool) {
			p.listing["w1"] = "missing"
			p.errs[plan.Audit] = errBroken
			p.proven(1)
			p.called(plan.Create, 1)
		},
		"a runner that could not acquire its job is replaced at once": func(p *pool) {
			p.keep(1, 0)
			p.say("w1", plan.Skipped)
			p.ended("w1", lifecycle.CauseGhost)
		},
		"a runner with no worker is removed once two have shown it": func(p *pool) {
			p.listing["stray"] = "listed"
			p.pass(29 * time.Second)
			p.called(plan.Deregister, 0)
			p.pass(time.Second)
			p.called(plan.Deregister, 1)
		},
	}.check(t)
}
