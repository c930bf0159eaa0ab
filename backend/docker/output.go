package docker

import (
	"context"
	"errors"
	"iter"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// logFileSize is the size at which the engine rotates a log. It keeps two files.
	logFileSize = 64 << 20
	// Following a log loses lines at a rotation and reports no error, so a log is polled once it has this size.
	followLimit = logFileSize * 3 / 4
	// A poll makes the engine scan the whole log, so polls rest for
	// pollRestFactor times as long as they took, within these bounds.
	minPollRest    = 250 * time.Millisecond
	maxPollRest    = 5 * time.Second
	pollRestFactor = 4
	// exitNewsDelay is how long after the end of its log a worker's exit may be reported.
	exitNewsDelay = 200 * time.Millisecond
)

// Output yields what the worker wrote to standard output and standard error,
// as one stream. A line comes in pieces of at most 64 KiB.
func (b *Backend) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		t := outputReader{engine: b.engine, yield: func(line backend.Line) bool { return yield(line, nil) }}
		if err := t.run(ctx, req); err != nil && !t.stopped {
			yield(backend.Line{}, err)
		}
	}
}

// An outputReader is one reading of a worker's output.
type outputReader struct {
	engine  *engine
	worker  *worker
	at      cursor
	yield   func(backend.Line) bool
	stopped bool // yield wants no more
}

func (t *outputReader) run(ctx context.Context, req backend.OutputRequest) (err error) {
	t.at, err = parseCursor(req.After)
	if err != nil {
		return err
	}
	t.worker, err = t.engine.findWorker(ctx, req.Name)
	if err != nil {
		return err
	}
	lastPollFailed := false
	for {
		if t.at.storedSize < followLimit && !t.worker.exited.Load() {
			if err := t.follow(ctx); err != nil || t.stopped {
				return err
			}
			// A call of Wait usually sees the exit next, which saves asking the engine.
			timing.Sleep(t.worker.life, exitNewsDelay)
		}
		// Following may end before the last lines, or before the worker does.
		if !t.worker.exited.Load() {
			if _, err := t.engine.inspect(ctx, t.worker); err != nil {
				return err
			}
		}
		mode := polling
		began := time.Now()
		if t.worker.exited.Load() {
			mode = finishing
		}
		err := t.catchUp(ctx, mode)
		if t.stopped || mode == finishing {
			return err
		}
		// The engine may break off a poll that begins while it rotates the log, so one failure is not an error.
		if err != nil && lastPollFailed {
			return err
		}
		lastPollFailed = err != nil
		rest := min(max(pollRestFactor*time.Since(began), minPollRest), maxPollRest)
		if !timing.Sleep(ctx, rest) {
			return ctx.Err()
		}
	}
}

type readMode int

const (
	following readMode = iota // wait for more
	polling                   // read what there is
	finishing                 // read what there is, which is all that there will be
)

// follow reads the log as it grows. A stream that outlasts its worker is cut off, and the engine may
// break one off at a half-written line. Neither is an error: the calls that come next report any fault that lasts.
func (t *outputReader) follow(ctx context.Context) error {
	alive, cancel := t.worker.whileAlive(ctx)
	defer cancel()
	_, _ = t.read(alive, following)
	return ctx.Err()
}

// catchUp reads to the end of the log. If the cursor's own entry has been
// rotated away, it reports a gap and goes on with what is left.
func (t *outputReader) catchUp(ctx context.Context, mode readMode) error {
	found, err := t.read(ctx, mode)
	if found || err != nil {
		return err
	}
	wantsMore := t.gap(time.Unix(0, t.at.stamp))
	if wantsMore {
		_, err = t.read(ctx, mode)
	}
	return err
}

// read yields the entries after the cursor, if it finds the cursor's own.
func (t *outputReader) read(ctx context.Context, mode readMode) (found bool, err error) {
	log, err := t.engine.api.ContainerLogs(ctx, t.worker.id, container.LogsOptions{
		ShowStdout: true, Timestamps: true, Since: t.at.since(), Follow: mode == following,
	})
	if cerrdefs.IsConflict(err) { // it is being removed
		err = backend.ErrNotFound
	}
	if err != nil {
		return false, t.engine.explainWorker("read the output of", t.worker.name, err)
	}
	defer log.Close()

	repeats := t.at.count
	err = readEntries(log, mode == finishing, func(e logEntry) bool {
		switch {
		case repeats <= 0:
			return t.emit(e) && (mode != following || t.at.storedSize < followLimit)
		case e.time.UnixNano() == t.at.stamp:
			repeats--
			return true
		}
		// Either the cursor's entry is gone, or the engine's clock was set back
		// before it. Only a read that comes to an end can tell which.
		return mode != following
	})
	switch {
	case err == nil || errors.Is(err, dockerhost.ErrStopped):
		return repeats <= 0, nil
	case ctx.Err() != nil:
		return false, ctx.Err()
	}
	return false, t.engine.explain("read the output of "+t.worker.name, err)
}

func (t *outputReader) emit(e logEntry) bool {
	startIsMissing := t.at.stamp == 0 && e.mark != bootedMark
	if startIsMissing {
		wantsMore := t.gap(e.time)
		if !wantsMore {
			return false
		}
	}
	t.at = t.at.after(e)
	if e.mark != "" && e.text == "" {
		return true
	}
	return t.send(backend.Line{Time: e.time, Text: e.text})
}

func (t *outputReader) gap(at time.Time) bool {
	t.at = cursor{stamp: at.UnixNano(), storedSize: followLimit}
	return t.send(backend.Line{Time: at, Gap: true})
}

func (t *outputReader) send(line backend.Line) bool {
	line.Cursor = t.at.String()
	t.stopped = !t.yield(line)
	return !t.stopped
}
