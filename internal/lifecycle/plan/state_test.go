package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestAnIllegalStateIsReportedOnce(t *testing.T) {
	for want, breakRule := range map[string]func(p *pool, w *plan.Worker){
		`its machine cannot become "prepared"`:  func(p *pool, w *plan.Worker) { p.Prepared(w, nil, p.now) },
		`its runner cannot become "registered"`: func(p *pool, w *plan.Worker) { p.Registered(w, 1, nil, p.now) },
		"it cannot become preparing":            func(p *pool, w *plan.Worker) { p.Apply(plan.Action{Verb: plan.Create, Worker: w}, p.now) },
		"its machine does not fit its state":    func(_ *pool, w *plan.Worker) { w.State = lifecycle.Stopped },
		"it must hold a lease":                  func(_ *pool, w *plan.Worker) { w.Charged = false },
	} {
		t.Run(want, func(t *testing.T) {
			p := newPool(t)
			p.keep(1, 0)
			breakRule(p, p.worker("w1"))
			p.Settle(p.now, func() string { return "next" }, func(plan.Action) {})
			err := p.IllegalState()
			require.ErrorIs(t, err, plan.ErrIllegalState)
			require.ErrorContains(t, err, want)

			p.Settle(p.now, func() string { return "next" }, func(plan.Action) {})
			require.NoError(t, p.IllegalState())
		})
	}
}

func TestAVerbThatApplyDoesNotKnowIsNotIgnored(t *testing.T) {
	p := newPool(t)
	require.Panics(t, func() { p.Apply(plan.Action{Verb: -1}, p.now) })
}
