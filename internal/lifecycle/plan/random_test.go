package plan_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

func TestNoOrderOfFactsLeadsToAnIllegalState(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			p := newPool(t)
			for range 80 {
				p.randomStep(r)
				p.settle() // which checks every worker's state
			}

			// Whatever has happened, a pool that is terminated leaves nothing.
			clear(p.errs)
			p.setMode(plan.Terminating)
			p.resume()
			p.pass(10 * time.Minute)
			p.has("")
		})
	}
}

// randomStep gives the pool one fact that the loop could give it now.
func (p *pool) randomStep(r *rand.Rand) {
	if len(p.Workers) > 0 && r.IntN(2) == 0 {
		p.randomNewsOf(oneOf(r, p.Workers...), r)
		return
	}
	calls := []plan.Verb{plan.Prepare, plan.Register, plan.Park, plan.Unpark, plan.Launch, plan.Deregister, plan.Destroy, plan.Resolve, plan.Audit, plan.Inspect}
	oneOf(r,
		func() { p.pass(oneOf(r, time.Second, 6*time.Second, time.Minute)) },
		func() { p.pass(oneOf(r, 2*time.Second, 20*time.Second, 4*time.Minute)) },
		func() { p.assign(1 + r.IntN(2)) },
		func() {
			if p.assigned > 0 {
				p.unassign(oneOf(r, "canceled", github.ResultLapsed))
			}
		},
		func() { p.keep(r.IntN(3), r.IntN(3)) },
		func() { p.room = r.IntN(6) },
		func() { p.retire = 1 },
		func() { p.mute = r.IntN(3) == 0 },
		func() { p.delay(oneOf(r, calls...)) },
		p.resume,
		func() { p.errs[oneOf(r, calls...)] = oneOf(r, errBroken, backend.ErrNoRoom, backend.ErrImageGone) },
		func() { p.errs[plan.Register] = github.ErrThrottled },
		func() { p.errs[plan.Deregister] = github.ErrBusy },
		func() { clear(p.errs) },
		func() { clear(p.errs) },
		func() { p.deploy(oneOf(r, "v1", "v2", "v3")) },
		func() {
			p.setMode(oneOf(r, plan.Serving, plan.Serving, plan.Serving, plan.Serving, plan.Paused, plan.Terminating))
		},
		func() { p.scaleSet += oneOf[int64](r, 0, 0, 1) },
		func() { p.AdoptRunnerWithLease("runner"+strconv.Itoa(r.Int()), p.now) },
		func() {
			phase := oneOf(r, backend.Prepared, backend.Parked, backend.Launched, backend.Exited)
			p.adopt("old"+strconv.Itoa(r.Int()), phase, plan.Found{Awaited: r.IntN(2) == 0})
		},
	)()
}

func (p *pool) randomNewsOf(w *plan.Worker, r *rand.Rand) {
	news := []func(){
		func() { p.start(w.Name) },
		func() { p.listing[w.Name] = oneOf(r, "missing", "offline", "elsewhere") },
		func() { p.Remove(w, r.IntN(3) == 0, p.now) },
		func() {
			if p.assigned > 0 {
				p.complete(w.Name)
			}
		},
	}
	// A worker is followed only once its launch has returned.
	launching := slices.ContainsFunc(p.pending, func(a plan.Action) bool { return a.Verb == plan.Launch && a.Worker == w })
	if w.Running() && !launching {
		news = append(news,
			func() { p.say(w.Name, oneOf(r, plan.Listening, plan.Running, plan.Completed)) },
			func() { p.say(w.Name, oneOf(r, plan.Refused, plan.Retrying, plan.Updating, plan.Skipped)) },
			func() { p.exit(w.Name, oneOf(r, 0, 0, 1, 7, 137)) },
			func() { p.WaitErrorChanged(w, oneOf(r, nil, errBroken, backend.ErrUnreachable), p.now) },
		)
	}
	oneOf(r, news...)()
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
