package loop

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

const (
	// stopGrace is how long a runner has to cancel its job and report that. It is
	// what the runner allows itself, and less than a service manager allows PitCrew.
	stopGrace = 30 * time.Second
	// stopTimeout also allows for the kill that follows.
	stopTimeout = stopGrace + 10*time.Second
	// destroyTimeout allows for a backend that also trims the worker's caches.
	destroyTimeout = 90 * time.Second
)

// deregister removes a worker's runner from GitHub, which refuses if it holds a job.
func (l *Loop) deregister(p *pool, w *plan.Worker) {
	listener := p.listener
	name := w.Name
	l.effects.Go(func() {
		err := callWithin(l.ctx, callTimeout, "deregister runner", func(ctx context.Context) error {
			return listener.Deregister(ctx, name)
		})
		l.postTo(p, runnerDeregistered{w, err})
	})
}

type runnerDeregistered struct {
	worker *plan.Worker
	err    error
}

func (f runnerDeregistered) applyTo(l *Loop, p *pool) { p.Deregistered(f.worker, f.err, l.now) }

// destroy removes a worker from its backend, once its last output has been read.
func (l *Loop) destroy(p *pool, w *plan.Worker) {
	l.followBeforeDestroy(p, w)
	b := w.Backend
	name := w.Name
	wio := l.ioOf(p, w)
	last := lastOutput{follower: wio.follower, recording: wio.recording, exited: w.Exited(), outcomeKnown: w.Job.Result != "" && !w.HasJobHook()}
	stopper, canStop := backend.As[backend.Stopper](b)
	stopFirst := canStop && w.MayHoldJob()
	keep := l.keepOrderFor(p, w)
	l.effects.Go(func() {
		// Each step has a time limit of its own.
		if stopFirst {
			last.exited = l.stopRunner(l.ctx, stopper, name)
		}
		last.await(l.ctx)
		if keep != nil && last.exited {
			l.keepIfFailed(*keep, last.follower)
		}
		err := callWithin(l.ctx, destroyTimeout, "destroy worker", func(ctx context.Context) error { return b.Destroy(ctx, name) })
		l.postTo(p, workerDestroyed{w, b, err})
	})
}

type workerDestroyed struct {
	worker  *plan.Worker
	backend backend.Backend
	err     error
}

func (f workerDestroyed) applyTo(l *Loop, p *pool) {
	if f.err == nil {
		l.unfollow(p, f.worker)
		l.noteDestroyed(f.worker.Name)
		l.measureDisk(l.stateOf(f.backend))
	}
	p.Destroyed(f.worker, f.err, l.now)
}

// stopRunner lets a runner end its job and tell GitHub. A failure is only a
// warning, as the worker is destroyed next either way.
func (l *Loop) stopRunner(ctx context.Context, stopper backend.Stopper, name string) (exited bool) {
	err := callWithin(ctx, stopTimeout, "stop "+name, func(ctx context.Context) error {
		return stopper.Stop(ctx, name, stopGrace)
	})
	if err != nil && !errors.Is(err, backend.ErrNotFound) && ctx.Err() == nil {
		l.post(warningRaised{err})
	}
	return err == nil
}

// lastOutput is what destroying a worker waits for, as its output goes with it.
type lastOutput struct {
	follower  *follower
	recording *recording
	exited    bool
	// outcomeKnown reports that the output has nothing to add: neither the job's result nor a hook's verdict.
	outcomeKnown bool
}

// await returns once the output has been read and recorded, or has had its time.
func (o lastOutput) await(ctx context.Context) {
	limit := outputWait
	if o.exited {
		limit = recordWait
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if o.follower != nil && o.exited && !o.outcomeKnown {
		select {
		case <-o.follower.drained:
		case <-waiting.Done():
		}
	}
	if o.recording == nil {
		return
	}
	recorded := o.recording.await(waiting, o.exited) && !o.follower.failing()
	// A manager that detaches leaves the worker, and the rest of its output, to the next one.
	if !recorded && ctx.Err() == nil {
		o.recording.truncate()
	}
}

// forget drops the last of a worker that is gone from both its backend and GitHub.
func (l *Loop) forget(p *pool, w *plan.Worker) {
	p.releaseIO(w)
	name := w.Name
	l.effects.Go(func() { l.store.dir.ForgetRunner(name) })
}
