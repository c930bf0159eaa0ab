package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A failed job's files are kept as a step of destroying its worker. The worker has exited
// by then, so its lease is free, and the plan sees only a removal that takes longer.

// keepTimeout allows for a copy of many gigabytes.
const keepTimeout = 10 * time.Minute

// A keepOrder is what it takes to keep a worker's files, away from the loop's goroutine.
type keepOrder struct {
	keptPlace
	pool      *pool
	name      string
	period    time.Duration
	leaveFree int64

	cause      lifecycle.Cause
	hadJob     bool
	hasJobHook bool
	result     string // empty if GitHub has not given it yet
}

// keepOrderFor returns nil if a worker's files would not be kept, however its job went.
func (l *Loop) keepOrderFor(p *pool, w *plan.Worker) *keepOrder {
	keeper, canKeep := backend.As[backend.Keeper](w.Backend)
	s := l.stateOf(w.Backend)
	if !canKeep || s == nil || p.Spec.KeepFailed == 0 {
		return nil
	}
	return &keepOrder{
		keptPlace: keptPlace{l.hostOf(s), keeper}, pool: p, name: w.Name, period: p.Spec.KeepFailed,
		// Below twice the floor, a disk that was low does not count as roomy again.
		leaveFree: 2 * max(l.fleet.MinFreeDisk, 0),
		cause:     w.Cause, hadJob: w.HadJob(), hasJobHook: w.HasJobHook(), result: w.Job.Result,
	}
}

// keepIfFailed keeps an exited worker's files if its job failed. The follower, which may be nil, has read the
// worker's output. A failure is only a warning, as the worker is destroyed next either way.
func (l *Loop) keepIfFailed(o keepOrder, f *follower) {
	if o.result == "" && f != nil {
		o.result = f.lastResult()
	}
	refused := o.hasJobHook && f != nil && f.hookProblem() != "" // so no step has run
	if refused || !plan.WorthKeeping(o.cause, o.hadJob, o.result) {
		return
	}
	err := callWithin(l.ctx, keepTimeout, "the files of "+o.name+" are not kept", o.keep)
	if l.ctx.Err() == nil && !errors.Is(err, backend.ErrNotFound) {
		l.postTo(o.pool, filesKept{o, err})
	}
}

func (o keepOrder) keep(ctx context.Context) error {
	// More than this would only replace each other, and each waiting worker takes disk.
	inProgress := o.host.kept.inProgress.Add(1)
	defer o.host.kept.inProgress.Add(-1)
	if inProgress > plan.MaxKept {
		return fmt.Errorf("the files of %d other jobs are being saved now, which is the limit", plan.MaxKept)
	}
	return o.keeper.Keep(ctx, backend.KeepRequest{Name: o.name, Until: time.Now().Add(o.period), LeaveFree: o.leaveFree})
}

type filesKept struct {
	order keepOrder
	err   error
}

func (f filesKept) applyTo(l *Loop, p *pool) {
	o := f.order
	event := lifecycle.Event{Kind: lifecycle.Notice, Message: fmt.Sprintf("a failed job's files are kept for %v: `pitcrew shell %s` opens them", o.period, o.name)}
	if f.err != nil {
		event = lifecycle.Event{Kind: lifecycle.Warning, Message: f.err.Error()}
	}
	l.emit(p, event)
	l.sweepKept(o.host, o.keeper) // after an error too, which may have left a part
}
