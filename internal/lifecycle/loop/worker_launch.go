package loop

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// A worker is prepared on its backend and registered on GitHub at the same time.
// Once both are done, the plan has it launched.

// abortGrace lets a quick call finish: one that is cut short may still
// make its container or runner after the clean-up has looked for it.
const abortGrace = 3 * time.Second

func (l *Loop) backendRequest(p *pool, w *plan.Worker) backend.Request {
	metadata := workerMetadata{pool: p.key, hash: w.Revision.Hash, cost: w.Cost, allow: w.Revision.Spec.Allow, jobHook: w.Revision.JobHook}
	return backend.Request{
		Name:     w.Name,
		Owner:    l.owner,
		Scope:    p.key.scope,
		Spec:     w.Revision.Spec,
		Image:    w.Revision.Resolved.Image,
		Metadata: metadata.encode(),
	}
}

// prepare makes one of the calls that leave a worker prepared or parked.
func (l *Loop) prepare(p *pool, w *plan.Worker, verb plan.Verb) {
	b := w.Backend
	req := l.backendRequest(p, w)
	setUp := l.ioOf(p, w).setUp
	limit := p.Spec.StartTimeout + req.Spec.Preinstall.Timeout
	l.effects.Go(func() {
		err := callWithin(setUp, limit, "prepare worker", func(ctx context.Context) error {
			return prepareOrPark(ctx, b, req, verb)
		})
		if verb == plan.Park {
			l.postTo(p, workerParked{w, err})
		} else {
			l.postTo(p, workerPrepared{w, err})
		}
	})
}

func prepareOrPark(ctx context.Context, b backend.Backend, req backend.Request, verb plan.Verb) error {
	if verb == plan.Prepare {
		return b.Prepare(ctx, req)
	}
	parker, ok := backend.As[backend.Parker](b)
	if !ok {
		return errors.New("the backend cannot park workers")
	}
	if verb == plan.Park {
		return parker.Park(ctx, req.Name)
	}
	return parker.Unpark(ctx, req.Name)
}

type workerPrepared struct {
	worker *plan.Worker
	err    error
}

func (f workerPrepared) applyTo(l *Loop, p *pool) { p.Prepared(f.worker, f.err, l.now) }

type workerParked struct {
	worker *plan.Worker
	err    error
}

func (f workerParked) applyTo(l *Loop, p *pool) { p.Parked(f.worker, f.err, l.now) }

// register gets a worker's JIT config from GitHub.
func (l *Loop) register(p *pool, w *plan.Worker) {
	wio := l.ioOf(p, w)
	listener := p.listener
	note := l.runnerNote(p, w)
	limit := p.Spec.StartTimeout
	l.effects.Go(func() {
		registration, err := getWithin(wio.setUp, limit, "register runner", func(ctx context.Context) (github.Registration, error) {
			l.noteBeforeRegistering(note)
			return listener.Register(ctx, note.Name)
		})
		l.postTo(p, runnerRegistered{w, wio, registration, err})
	})
}

type runnerRegistered struct {
	worker       *plan.Worker
	io           *workerIO
	registration github.Registration
	err          error
}

func (f runnerRegistered) applyTo(l *Loop, p *pool) {
	f.io.jit = f.registration.JITConfig
	p.Registered(f.worker, f.registration.ScaleSetID, f.err, l.now)
}

// launch hands a prepared worker its JIT config, which starts its runner.
func (l *Loop) launch(p *pool, w *plan.Worker) {
	b := w.Backend
	req := l.backendRequest(p, w)
	wio := l.ioOf(p, w)
	jit := wio.jit
	wio.jit = profile.Secret{}
	// A backend whose Prepare does nothing runs both hooks here.
	limit := p.Spec.StartTimeout + req.Spec.Preinstall.Timeout + req.Spec.Prerun.Timeout
	l.effects.Go(func() {
		err := callWithin(wio.setUp, limit, "launch worker", func(ctx context.Context) error {
			return b.Launch(ctx, req, jit)
		})
		l.postTo(p, workerLaunched{w, err})
	})
}

type workerLaunched struct {
	worker *plan.Worker
	err    error
}

func (f workerLaunched) applyTo(l *Loop, p *pool) {
	p.Launched(f.worker, f.err, l.now)
	l.follow(p, f.worker) // after an error too, as the runner may have started
}

// abort ends the calls above for a worker that is no longer wanted.
func (l *Loop) abort(p *pool, w *plan.Worker) { l.postAfter(abortGrace, abortDue{l.ioOf(p, w)}) }

type abortDue struct{ io *workerIO }

func (f abortDue) apply(*Loop) { f.io.cancelSetUp() }
