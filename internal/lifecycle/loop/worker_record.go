package loop

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// recordWait is how long destroying an exited worker waits for its output to be read and recorded.
	recordWait = 30 * time.Second
	// recordGrace is how long a recorder has to return once its worker has been destroyed.
	recordGrace = 10 * time.Minute
	// A worker that still runs has no last line. One that has been silent for
	// this long is taken to have said all.
	quietTime = 250 * time.Millisecond
)

// recording is a call of Record.
type recording struct {
	done chan struct{}
	// endLines ends what the recorder reads, and cancel its context too.
	endLines, cancel context.CancelFunc
	// truncated reports that the lines were ended early, so that a gap follows them.
	truncated atomic.Bool
	// waitingSince is when the recorder began to wait for the next line. It is nil while the recorder is busy.
	waitingSince atomic.Pointer[time.Time]
	// destroyed reports that the worker has gone. It belongs to the loop's goroutine.
	destroyed bool
}

// record hands a worker's output to the recorder, if there is one.
func (l *Loop) record(p *pool, w *plan.Worker, f *follower) {
	if l.recorder == nil {
		return
	}
	ctx, cancel := context.WithCancel(l.ctx)
	reading, endLines := context.WithCancel(ctx)
	r := &recording{done: make(chan struct{}), endLines: endLines, cancel: cancel}
	l.ioOf(p, w).recording = r
	l.recordings[r] = true

	request := lifecycle.Recording{Profile: p.key.profile, Scope: p.key.scope, Worker: w.Name}
	request.Lines = func(after string) iter.Seq[backend.Line] { return r.offer(reading, f, after) }
	if w.Running() {
		request.Sampler, _ = backend.As[backend.Sampler](w.Backend)
	}
	// This is not one of the effects, for which Run waits however long they take.
	go func() {
		defer cancel()
		err := l.recorder.Record(ctx, request)
		close(r.done)
		ended := recordingEnded{recording: r}
		if err != nil && ctx.Err() == nil {
			ended.err = fmt.Errorf("record %s: %w", request.Worker, err)
		}
		l.post(ended)
	}()
}

type recordingEnded struct {
	recording *recording
	err       error
}

func (f recordingEnded) apply(l *Loop) {
	delete(l.recordings, f.recording)
	l.warn(f.err)
}

// offer yields a worker's lines after a cursor, and then a gap if they have been truncated.
func (r *recording) offer(ctx context.Context, f *follower, cursor string) iter.Seq[backend.Line] {
	return func(yield func(backend.Line) bool) {
		defer r.waitingSince.Store(nil)
		r.waitingSince.Store(new(time.Now()))
		for line := range f.recorderLines(ctx, cursor) {
			r.waitingSince.Store(nil)
			if ctx.Err() != nil {
				break // a backend may go on with what it has already read
			}
			if !yield(line) {
				return
			}
			cursor = cmp.Or(line.Cursor, cursor)
			r.waitingSince.Store(new(time.Now()))
		}
		if r.truncated.Load() {
			yield(backend.Line{Time: time.Now(), Cursor: cursor, Gap: true})
		}
	}
}

// await returns once the recorder has a worker's last lines. If ctx ends first, it reports false.
func (r *recording) await(ctx context.Context, exited bool) bool {
	for {
		var recheck <-chan time.Time
		if !exited {
			if since := r.waitingSince.Load(); since != nil && time.Since(*since) >= quietTime {
				return true
			}
			recheck = time.After(quietTime / 5)
		}
		select {
		case <-r.done:
			return true
		case <-ctx.Done():
			return false
		case <-recheck:
		}
	}
}

func (r *recording) truncate() {
	r.truncated.Store(true)
	r.endLines()
}

// endRecording gives the recorder of a destroyed worker its last time. It does nothing for a nil recording.
func (l *Loop) endRecording(r *recording) {
	if r == nil {
		return
	}
	r.destroyed = true
	r.endLines()
	l.effects.Go(func() {
		select {
		case <-r.done:
		case <-l.ctx.Done():
		case <-time.After(recordGrace):
			r.cancel()
			l.post(recordingEnded{recording: r})
		}
	})
}

// awaitRecorders waits a little for the calls of Record to return: all of them, or those whose workers have gone.
func (l *Loop) awaitRecorders(all bool) {
	timeout := time.After(flushTimeout)
	for r := range l.recordings {
		if !all && !r.destroyed {
			continue
		}
		select {
		case <-r.done:
		case <-timeout:
			return
		}
	}
}
