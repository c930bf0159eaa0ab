package loop

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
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
		f.read(ctx, func(sign plan.Sign, at time.Time) { l.tell(p, func() { p.Saw(w, sign, at, l.now) }) })
	})
	l.effects.Go(func() {
		exit, ended := f.wait(ctx, func(err error) { l.tell(p, func() { p.Watched(w, err, l.now) }) })
		if ended {
			output := f.outputAtExit(ctx, exit)
			l.tell(p, func() { p.Exited(w, exit, output, l.now) })
		}
	})
}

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
	h := l.ioOf(p, w)
	l.endRecording(h.recording)
	if f := h.follower; f != nil {
		f.stop()
		p.LastWords(w, f.lastLines())
		p.PrintedResult(w, f.lastResult())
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
			f.pause(ctx, &retry)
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

func (f *follower) lastLines() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tail.Lines()
}

// lines yields the output after a cursor, without the job message.
func (f *follower) lines(ctx context.Context, cursor string) iter.Seq[backend.Line] {
	return runnerlog.WithoutJobMessage(cursor, func(after string) iter.Seq[backend.Line] { return f.rawLines(ctx, after) })
}

// rawLines yields the output after a backend's cursor, to its end, through any outage.
func (f *follower) rawLines(ctx context.Context, cursor string) iter.Seq[backend.Line] {
	return func(yield func(backend.Line) bool) {
		var retry plan.Backoff
		for ctx.Err() == nil {
			call, cancel := context.WithTimeout(ctx, outputRenewal)
			var failure error
			for line, err := range f.backend.Output(call, backend.OutputRequest{Name: f.name, After: cursor}) {
				if failure = err; err != nil {
					break
				}
				if cursor, retry = line.Cursor, (plan.Backoff{}); !yield(line) {
					cancel()
					return
				}
			}
			renewed := call.Err() != nil
			cancel()
			switch {
			case renewed:
			case failure == nil:
				return
			case errors.Is(failure, backend.ErrNotFound):
				if cursor != "" { // it has gone with whatever it printed after that
					yield(backend.Line{Time: time.Now(), Cursor: cursor, Gap: true})
				}
				return
			default:
				f.noteFailure()
				f.pause(ctx, &retry)
			}
		}
	}
}

// read reads the output from its start, and passes on its signs. A job can print
// as many as it likes, so once there is one, only the first of each kind counts.
func (f *follower) read(ctx context.Context, saw func(plan.Sign, time.Time)) {
	seen := map[plan.SignKind]bool{}
	for line := range f.lines(ctx, "") {
		sign := plan.ReadSign(line.Text)
		f.keep(line.Text, sign)
		f.relay.send(line)
		if sign.Kind == plan.Nothing || (seen[plan.Running] && seen[sign.Kind]) {
			continue
		}
		seen[sign.Kind] = true
		saw(sign, line.Time)
		if sign.Kind == plan.Running {
			close(f.sawJob)
		}
	}
	f.relay.close(ctx.Err() == nil)
	close(f.drained)
}

func (f *follower) keep(text string, sign plan.Sign) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tail.Add(text)
	f.result = cmp.Or(sign.Result, f.result)
	f.lineAt = time.Now()
}

func (f *follower) lastResult() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.result
}

func (f *follower) noteFailure() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failedAt = time.Now()
}

// failing reports whether the output could not be read at the latest tries.
func (f *follower) failing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failedAt.After(f.lineAt) && time.Since(f.failedAt) <= followRetryCap
}

// quietSince returns the time since which the worker is known to have printed nothing.
func (f *follower) quietSince() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return timing.Latest(f.lineAt, f.failedAt)
}

func (f *follower) pause(ctx context.Context, retry *plan.Backoff) {
	retry.Fail(f.name, followRetryCap, time.Now())
	timing.Sleep(ctx, time.Until(retry.Until))
}
