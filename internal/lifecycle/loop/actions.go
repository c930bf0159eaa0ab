package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// callTimeout bounds a call whose length does not depend on the profile.
	callTimeout = time.Minute
	// abortGrace lets a quick call finish: one that is cut short may still
	// make its container or runner after the clean-up has looked for it.
	abortGrace = 3 * time.Second
	// stopGrace is how long a runner has to cancel its job and report that. It is
	// what the runner allows itself, and less than a service manager allows PitCrew.
	stopGrace = 30 * time.Second
	// stopTimeout also allows for the kill that follows.
	stopTimeout = stopGrace + 10*time.Second
)

// workerIO is the part of a worker that its plan does not see.
type workerIO struct {
	setUp     context.Context // of the calls that bring it up
	abort     context.CancelFunc
	jit       profile.Secret // held between Register and Launch
	follower  *follower      // nil unless its output is being read
	recording *recording     // nil unless its output is being recorded
}

func (l *Loop) ioOf(p *pool, w *plan.Worker) *workerIO {
	h := p.workerIO[w]
	if h == nil {
		h = &workerIO{}
		h.setUp, h.abort = context.WithCancel(l.ctx)
		p.workerIO[w] = h
	}
	return h
}

// perform begins the I/O of an action, if it has any.
func (l *Loop) perform(p *pool, a plan.Action) {
	switch w := a.Worker; a.Verb {
	case plan.Prepare, plan.Park, plan.Unpark:
		l.prepare(p, w, a.Verb)
	case plan.Register:
		l.register(p, w)
	case plan.Launch:
		l.launch(p, w)
	case plan.Abort:
		l.after(abortGrace, l.ioOf(p, w).abort)
	case plan.Deregister:
		listener, name := p.listener, w.Name
		l.call(l.ctx, p, callTimeout, "deregister runner",
			func(ctx context.Context) error { return listener.Deregister(ctx, name) },
			func(err error) { p.Deregistered(w, err, l.now) })
	case plan.Destroy:
		l.destroy(p, w)
	case plan.Forget:
		p.release(w)
		name := w.Name
		l.effects.Go(func() { l.store.dir.ForgetRunner(name) })
	case plan.Resolve:
		l.resolve(p, a.Refresh)
	case plan.Audit:
		l.audit(p)
	case plan.Inspect:
		l.inspect(p, w)
	}
}

// call runs do under a deadline in a goroutine, and then done in the loop.
func (l *Loop) call(ctx context.Context, p *pool, limit time.Duration, what string, do func(context.Context) error, done func(error)) {
	l.effects.Go(func() {
		err := callWithin(ctx, limit, what, do)
		l.tell(p, func() { done(err) })
	})
}

// callWithin runs do under a deadline, and says in its error what was being done.
func callWithin(ctx context.Context, limit time.Duration, what string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	switch err := do(ctx); {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s: not done within %v: %w", what, limit, err)
	default:
		return fmt.Errorf("%s: %w", what, err)
	}
}

func (l *Loop) backendRequest(p *pool, w *plan.Worker) backend.Request {
	return backend.Request{
		Name: w.Name, Owner: l.owner, Scope: p.key.scope,
		Spec: w.Revision.Spec, Image: w.Revision.Resolved.Image,
		Metadata: workerMetadata{p.key, w.Revision.Hash, w.Cost, w.Revision.Spec.Allow}.encode(),
	}
}

// prepare makes one of the calls that leave a worker prepared or parked.
func (l *Loop) prepare(p *pool, w *plan.Worker, verb plan.Verb) {
	b, req := w.Backend, l.backendRequest(p, w)
	done := p.Prepared
	if verb == plan.Park {
		done = p.Parked
	}
	l.call(l.ioOf(p, w).setUp, p, p.Spec.StartTimeout+req.Spec.Preinstall.Timeout, "prepare worker",
		func(ctx context.Context) error {
			parker, parks := backend.As[backend.Parker](b)
			switch {
			case verb == plan.Prepare:
				return b.Prepare(ctx, req)
			case !parks:
				return errors.New("the backend cannot park workers")
			case verb == plan.Park:
				return parker.Park(ctx, req.Name)
			default:
				return parker.Unpark(ctx, req.Name)
			}
		},
		func(err error) { done(w, err, l.now) })
}

func (l *Loop) register(p *pool, w *plan.Worker) {
	h, listener, name := l.ioOf(p, w), p.listener, w.Name
	note := l.runnerNote(p, w)
	var registration github.Registration
	l.call(h.setUp, p, p.Spec.StartTimeout, "register runner",
		func(ctx context.Context) (err error) {
			l.noteBeforeRegistering(note)
			registration, err = listener.Register(ctx, name)
			return err
		},
		func(err error) {
			h.jit = registration.JITConfig
			p.Registered(w, registration.ScaleSetID, err, l.now)
		})
}

func (l *Loop) launch(p *pool, w *plan.Worker) {
	h, b, req := l.ioOf(p, w), w.Backend, l.backendRequest(p, w)
	jit := h.jit
	h.jit = profile.Secret{}
	// A backend whose Prepare does nothing runs both hooks here.
	l.call(h.setUp, p, p.Spec.StartTimeout+req.Spec.Preinstall.Timeout+req.Spec.Prerun.Timeout, "launch worker",
		func(ctx context.Context) error { return b.Launch(ctx, req, jit) },
		func(err error) {
			p.Launched(w, err, l.now)
			l.follow(p, w) // after an error too, as the runner may have started
		})
}

func (l *Loop) destroy(p *pool, w *plan.Worker) {
	l.followBeforeDestroy(p, w)
	h, b, name := l.ioOf(p, w), w.Backend, w.Name
	last := lastOutput{follower: h.follower, recording: h.recording, exited: w.Exited(), resultKnown: w.Job.Result != ""}
	stopper, canStop := backend.As[backend.Stopper](b)
	stopFirst := canStop && w.MayHoldJob()
	limit := recordWait + callTimeout
	if stopFirst {
		limit += stopTimeout
	}
	l.call(l.ctx, p, limit, "destroy worker",
		func(ctx context.Context) error {
			if stopFirst {
				last.exited = l.stopRunner(ctx, stopper, name)
			}
			last.await(ctx)
			return b.Destroy(ctx, name)
		},
		func(err error) {
			if err == nil {
				l.unfollow(p, w)
				l.noteDestroyed(name)
				l.measureDisk(l.stateOf(b))
			}
			p.Destroyed(w, err, l.now)
		})
}

// lastOutput is what destroying a worker waits for, as its output goes with it.
type lastOutput struct {
	follower    *follower
	recording   *recording
	exited      bool
	resultKnown bool
}

// await returns once the output has been read and recorded, or has had its time.
func (o lastOutput) await(ctx context.Context) {
	patience := outputWait
	if o.exited {
		patience = recordWait
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if o.follower != nil && o.exited && !o.resultKnown {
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

// stopRunner lets a runner end its job and tell GitHub. A failure is only a
// warning, as the worker is destroyed next either way.
func (l *Loop) stopRunner(ctx context.Context, stopper backend.Stopper, name string) (exited bool) {
	err := callWithin(ctx, stopTimeout, "stop "+name, func(ctx context.Context) error { return stopper.Stop(ctx, name, stopGrace) })
	if err != nil && !errors.Is(err, backend.ErrNotFound) && ctx.Err() == nil {
		l.post(func() { l.warn(err) })
	}
	return err == nil
}

// release frees what is held for a worker that the plan has forgotten.
func (p *pool) release(w *plan.Worker) {
	if h := p.workerIO[w]; h != nil {
		h.abort()
		delete(p.workerIO, w)
	}
}

func (l *Loop) audit(p *pool) {
	listener := p.listener
	var runners []github.Runner
	l.call(l.ctx, p, callTimeout, "list runners",
		func(ctx context.Context) (err error) {
			runners, err = listener.Runners(ctx)
			return err
		},
		func(err error) {
			var ours []github.Runner
			for _, r := range runners {
				// Most are other pools', and that is the cheaper thing to find out.
				if named := l.byKey[poolKey{plan.ProfileOf(r.Name), p.key.scope}]; (named == nil || named == p) && plan.Owns(l.owner, r.Name) {
					ours = append(ours, r)
				}
			}
			if err == nil {
				ours = p.Inherit(ours, l.removedPools(p.key.profile))
			}
			p.Audited(ours, err, l.now)
		})
}
