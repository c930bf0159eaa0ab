package loop

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/internal/runnerlog"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// A stream can hang with no error, so each is opened again from time to time.
	waitRenewal   = time.Minute
	outputRenewal = 10 * time.Minute
	// followRetryCap is short, as an exit that goes unseen holds a lease.
	followRetryCap = 5 * time.Second
	// outputPatience is how long an exit waits for the output that explains it.
	outputPatience = 2 * time.Second
)

// follower watches one launched worker, from goroutines of its own.
type follower struct {
	backend backend.Backend
	name    string

	// These belong to whoever is reading through watch.
	saw    func(plan.Sign, time.Time)
	seen   map[plan.SignKind]bool
	cursor string

	sawJob  chan struct{} // closed at the first sign of a job
	drained chan struct{} // closed at the end of the output

	mu   sync.Mutex
	tail runnerlog.Tail
}

// follow reports a worker's signs of life, and its exit.
func (l *Loop) follow(p *pool, w *plan.Worker) {
	ctx, cancel := context.WithCancel(l.ctx)
	f := &follower{
		backend: w.Backend, name: w.Name, sawJob: make(chan struct{}), drained: make(chan struct{}), seen: map[plan.SignKind]bool{},
		saw: func(sign plan.Sign, at time.Time) { l.tell(p, func() { p.Saw(w, sign, at, l.now) }) },
	}
	l.handle(p, w).unfollow = func() {
		cancel()
		p.LastWords(w, f.lastLines())
	}

	// A new worker's output is read once, for both. An adopted one's is read
	// from its start for the signs, and from the recorder's cursor for the record.
	shared := l.recorder != nil && !w.Adopted()
	taped := l.record(ctx, p, w, func(after string) iter.Seq[backend.Line] {
		if shared && after == "" {
			return f.watch(ctx)
		}
		return f.lines(ctx, after)
	})
	l.effects.Go(func() {
		if shared {
			<-taped.done
		}
		for range f.watch(ctx) {
			continue
		}
	})
	l.effects.Go(func() {
		exit, ended := f.wait(ctx, func(err error) { l.tell(p, func() { p.Watched(w, err, l.now) }) })
		if ended {
			output := f.explanation(ctx, exit)
			l.tell(p, func() { p.Exited(w, exit, output, l.now) })
		}
	})
}

// wait returns how the worker ended, which is nil if it vanished. It gives up only with ctx.
func (f *follower) wait(ctx context.Context, troubled func(error)) (*backend.Exit, bool) {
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
			troubled(err)
			f.pause(ctx, &retry)
		case retry.Failures > 0:
			troubled(nil)
			retry = plan.Backoff{}
		}
	}
}

// explanation returns the last of an exited worker's output. A clean exit after
// a job needs none, and frees its lease without waiting for it.
func (f *follower) explanation(ctx context.Context, exit *backend.Exit) []string {
	var routine <-chan struct{}
	if exit != nil && *exit == (backend.Exit{}) {
		routine = f.sawJob
	}
	select {
	case <-routine:
		return nil
	case <-f.drained:
	case <-time.After(outputPatience):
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
			case failure == nil || errors.Is(failure, backend.ErrNotFound):
				return
			default:
				f.pause(ctx, &retry)
			}
		}
	}
}

// watch yields the output after what it has read before, and passes on its signs.
func (f *follower) watch(ctx context.Context) iter.Seq[backend.Line] {
	return func(yield func(backend.Line) bool) {
		if isClosed(f.drained) {
			return
		}
		for line := range f.lines(ctx, f.cursor) {
			f.cursor = line.Cursor
			f.keep(line.Text)
			f.report(plan.ReadSign(line.Text), line.Time)
			if !yield(line) {
				return
			}
		}
		close(f.drained)
	}
}

// report passes on a sign. A job can print as many as it likes, so once there
// is one, only the first of each kind counts.
func (f *follower) report(sign plan.Sign, at time.Time) {
	if sign.Kind == plan.Nothing || (f.seen[plan.Running] && f.seen[sign.Kind]) {
		return
	}
	f.seen[sign.Kind] = true
	f.saw(sign, at)
	if sign.Kind == plan.Running {
		close(f.sawJob)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (f *follower) keep(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tail.Add(text)
}

func (f *follower) pause(ctx context.Context, retry *plan.Backoff) {
	retry.Fail(f.name, followRetryCap, time.Now())
	timing.Sleep(ctx, time.Until(retry.Until))
}
