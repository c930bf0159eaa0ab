package loop

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/jobhook"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// A stream can hang with no error, so each is opened again from time to time.
	waitRenewal   = time.Minute
	outputRenewal = 10 * time.Minute
	// followRetryCap is short, as an exit that goes unseen holds a lease.
	followRetryCap = 5 * time.Second
	// outputWait is how long an exit waits for the output that explains it,
	// and how long destroying a worker that still holds its lease waits for its recorder.
	outputWait = 2 * time.Second
)

// follower watches one worker, from goroutines of its own.
type follower struct {
	backend backend.Backend
	name    string
	relay   *relay // nil unless the recorder shares its reading
	stop    context.CancelFunc

	sawJob  chan struct{} // closed at the first sign of a job
	drained chan struct{} // closed at the end of the output

	mu       sync.Mutex
	tail     runnerlog.Tail
	verdict  jobhook.Verdict
	result   string    // the last that the output gave for a job
	lineAt   time.Time // when a line was last read
	failedAt time.Time // when the output last could not be read
}

// newFollower gives a worker a follower, which lasts as long as the context returned.
func (l *Loop) newFollower(p *pool, w *plan.Worker) (context.Context, *follower) {
	ctx, stop := context.WithCancel(l.ctx)
	f := &follower{backend: w.Backend, name: w.Name, stop: stop, sawJob: make(chan struct{}), drained: make(chan struct{})}
	l.ioOf(p, w).follower = f
	return ctx, f
}

// follow reports a launched worker's signs of life, and its exit.
func (l *Loop) follow(p *pool, w *plan.Worker) {
	ctx, f := l.newFollower(p, w)
	// An adopted worker's output is read from its start for the signs, and from the recorder's cursor for the record.
	if l.recorder != nil && !w.Adopted() {
		f.relay = newRelay()
	}
	l.record(p, w, f)
	l.effects.Go(func() {
		f.read(ctx, func(sign plan.Sign, at time.Time) { l.postTo(p, signSeen{w, sign, at}) })
	})
	l.effects.Go(func() {
		exit, ended := f.wait(ctx, func(err error) { l.postTo(p, waitErrorChanged{w, err}) })
		if ended {
			output := f.outputAtExit(ctx, exit)
			l.postTo(p, workerExited{w, exit, output})
		}
	})
}

type signSeen struct {
	worker *plan.Worker
	sign   plan.Sign
	at     time.Time
}

func (f signSeen) applyTo(l *Loop, p *pool) { p.RunnerPrinted(f.worker, f.sign, f.at, l.now) }

type waitErrorChanged struct {
	worker *plan.Worker
	err    error // nil once Wait works again
}

func (f waitErrorChanged) applyTo(l *Loop, p *pool) { p.WaitErrorChanged(f.worker, f.err, l.now) }

type workerExited struct {
	worker *plan.Worker
	exit   *backend.Exit // nil if it vanished
	output []string
}

func (f workerExited) applyTo(l *Loop, p *pool) { p.Exited(f.worker, f.exit, f.output, l.now) }

// followBeforeDestroy reads the output of a worker that was never followed, if it may have something to tell.
func (l *Loop) followBeforeDestroy(p *pool, w *plan.Worker) {
	abandoned := w.Cause == lifecycle.CauseAbandoned
	if l.ioOf(p, w).follower != nil || (w.Problem == "" && !abandoned) {
		return
	}
	ctx, f := l.newFollower(p, w)
	l.record(p, w, f)
	if !abandoned {
		close(f.drained)
		return
	}
	// It may have ended a job while no manager ran.
	l.effects.Go(func() { f.read(ctx, func(plan.Sign, time.Time) {}) })
}

// unfollow takes in the last of a destroyed worker's output.
func (l *Loop) unfollow(p *pool, w *plan.Worker) {
	wio := l.ioOf(p, w)
	l.endRecording(wio.recording)
	if f := wio.follower; f != nil {
		f.stop()
		p.NoteLastOutput(w, f.lastLines())
		p.PrintedResult(w, f.lastResult())
		if problem := f.hookProblem(); problem != "" {
			p.JobRefused(w, problem)
		}
	}
}

// wait returns how the worker ended, which is nil if it vanished. It gives up only with ctx.
func (f *follower) wait(ctx context.Context, reportError func(error)) (*backend.Exit, bool) {
	var retry plan.Backoff
	for {
		call, cancel := context.WithTimeout(ctx, waitRenewal)
		exit, err := f.backend.Wait(call, f.name)
		renewed := call.Err() != nil
		cancel()
		switch {
		case err == nil:
			return &exit, true
		case errors.Is(err, backend.ErrNotFound):
			return nil, true
		case ctx.Err() != nil:
			return nil, false
		case !renewed:
			reportError(err)
			f.backOff(ctx, &retry)
		case retry.Failures > 0:
			reportError(nil)
			retry = plan.Backoff{}
		}
	}
}

// outputAtExit returns the last of an exited worker's output. A clean exit after
// a job needs none, and frees its lease without waiting for it.
func (f *follower) outputAtExit(ctx context.Context, exit *backend.Exit) []string {
	var routine <-chan struct{}
	if exit != nil && *exit == (backend.Exit{}) {
		routine = f.sawJob
	}
	select {
	case <-routine:
		return nil
	case <-f.drained:
	case <-time.After(outputWait):
	case <-ctx.Done():
	}
	return f.lastLines()
}

func (f *follower) backOff(ctx context.Context, retry *plan.Backoff) {
	retry.Fail(f.name, followRetryCap, time.Now())
	timing.Sleep(ctx, time.Until(retry.Until))
}
