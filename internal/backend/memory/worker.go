package memory

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

var killed = backend.Exit{Code: 137}

// A worker is one of a Backend's.
type worker struct {
	name, owner string
	metadata    map[string]string
	created     time.Time
	maxLines    int

	life     context.Context // ends when the worker is told to stop
	kill     context.CancelFunc
	exited   chan struct{} // closed once it has stopped
	vanished atomic.Bool
	sigterm  *stopSignal

	mu      sync.Mutex
	phase   backend.Phase
	steps   int           // goroutines at work
	exit    *backend.Exit // set once, by the first stop
	lines   []backend.Line
	dropped int           // lines before lines[0]
	partial string        // output after the last newline
	changed chan struct{} // closed at the next output; nil if nobody waits
}

func newWorker(req backend.Request, maxLines int) *worker {
	life, kill := context.WithCancel(context.Background())
	return &worker{
		name: req.Name, owner: req.Owner, metadata: maps.Clone(req.Metadata), created: time.Now(), maxLines: maxLines,
		life: life, kill: kill, exited: make(chan struct{}), sigterm: newStopSignal(), phase: backend.Preparing,
	}
}

func (w *worker) describe() backend.Worker {
	w.mu.Lock()
	defer w.mu.Unlock()
	return backend.Worker{Name: w.name, Phase: w.phase, Created: w.created, Metadata: maps.Clone(w.metadata)}
}

func (w *worker) move(from, to backend.Phase) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase != from {
		return fmt.Errorf("%s is %s, and must be %s to become %s", w.name, w.phase, from, to)
	}
	w.phase = to
	return nil
}

func (w *worker) begin() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.exit == nil {
		w.steps++
	}
	return w.exit == nil
}

func (w *worker) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.steps--
	w.settle()
}

// stop decides the worker's exit, which takes effect when its goroutines have returned.
func (w *worker) stop(exit backend.Exit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.exit == nil {
		w.exit = &exit
		w.kill()
		w.settle()
	}
}

func (w *worker) settle() {
	if w.exit == nil || w.steps > 0 {
		return
	}
	if w.partial != "" {
		w.record(w.partial)
	}
	w.phase = backend.Exited
	close(w.exited)
}

func (w *worker) died() error { return fmt.Errorf("%s was killed", w.name) }

func (w *worker) runHook(play func(context.Context, string, io.Writer) int, name string, hook profile.Hook) error {
	if play == nil || hook.Script == "" {
		return nil
	}
	ctx := w.life
	if hook.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hook.Timeout)
		defer cancel()
	}
	var output strings.Builder
	code := play(ctx, hook.Script, io.MultiWriter(w, &output))
	switch {
	case w.life.Err() != nil:
		return w.died()
	case ctx.Err() != nil:
		w.stop(killed)
		return fmt.Errorf("the %s hook ran for more than %v; its output was %q", name, hook.Timeout, output.String())
	case code != 0:
		w.stop(backend.Exit{Code: code})
		return fmt.Errorf("the %s hook exited with status %d; its output was %q", name, code, output.String())
	}
	return nil
}

// Write adds to the worker's output.
func (w *worker) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase == backend.Exited {
		return 0, io.ErrClosedPipe
	}
	lines := strings.Split(w.partial+string(p), "\n")
	for _, text := range lines[:len(lines)-1] {
		w.record(strings.TrimSuffix(text, "\r"))
	}
	w.partial = lines[len(lines)-1]
	return len(p), nil
}

func (w *worker) record(text string) {
	w.lines = append(w.lines, backend.Line{Time: time.Now(), Text: text, Cursor: strconv.Itoa(w.dropped + len(w.lines) + 1)})
	if w.maxLines > 0 && len(w.lines) > w.maxLines {
		w.lines = w.lines[1:]
		w.dropped++
	}
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// follow yields the output after a cursor, which is a count of lines.
func (w *worker) follow(ctx context.Context, after string, yield func(backend.Line) bool) error {
	for ctx.Err() == nil {
		lines, more, err := w.linesAfter(after)
		if err != nil {
			return err
		}
		for _, line := range lines {
			if !yield(line) {
				return nil
			}
			after = line.Cursor
		}
		if more == nil {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-more:
		case <-w.exited:
		}
	}
	return ctx.Err()
}

// linesAfter also returns a channel that is closed at the next line, or nil if there will be none.
func (w *worker) linesAfter(cursor string) (lines []backend.Line, more <-chan struct{}, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var seen int
	if cursor != "" {
		seen, err = strconv.Atoi(cursor)
		if err != nil || seen < 0 || seen > w.dropped+len(w.lines) {
			return nil, nil, fmt.Errorf("%q is not a cursor of %s", cursor, w.name)
		}
	}
	if seen < w.dropped {
		lines = append(lines, backend.Line{Time: w.lines[0].Time, Cursor: strconv.Itoa(w.dropped), Gap: true})
	}
	lines = append(lines, w.lines[max(seen-w.dropped, 0):]...)
	if w.phase == backend.Exited {
		return lines, nil, nil
	}
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return lines, w.changed, nil
}
