package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// notebook is a recorder that takes some time over each line.
type notebook struct {
	perLine time.Duration
	mu      sync.Mutex
	lines   []backend.Line
}

func (n *notebook) Record(ctx context.Context, r lifecycle.Recording) error {
	var cursor string
	if lines := n.read(); len(lines) > 0 {
		cursor = lines[len(lines)-1].Cursor
	}
	for line := range r.Lines(cursor) {
		select {
		case <-time.After(n.perLine):
		case <-ctx.Done():
			return ctx.Err()
		}
		n.mu.Lock()
		n.lines = append(n.lines, line)
		n.mu.Unlock()
	}
	return nil
}

func (n *notebook) read() []backend.Line {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.lines)
}

func (n *notebook) count(text string) int {
	return len(slices.DeleteFunc(n.read(), func(l backend.Line) bool { return !strings.Contains(l.Text, text) }))
}

func (w *world) record(recorder lifecycle.Recorder, p profile.Profile) *running {
	config := w.config(p)
	config.Recorder = recorder
	return w.start(config)
}

func TestOutputIsRecordedOnceAcrossARestartAndToItsLastLine(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		book := &notebook{perLine: 100 * time.Millisecond}
		m := w.record(book, upTo("linux", 1))
		job := w.busy("linux", 1)
		m.DetachAndWait()

		m = w.record(book, upTo("linux", 1))
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Busy))
		job.finish()
		pass(moment)
		w.clean()
		assert.Equal(t, []int{1, 1}, []int{book.count("Running job"), book.count("completed with result")})
	})
}

func TestOutputOfAFailedPreinstallIsRecorded(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		book := &notebook{}
		w.record(book, linux(profile.Spec{Preinstall: hook("echo no such package; exit 1")}, profile.Capacity{Max: 1, Stopped: 1}))
		assert.Positive(t, book.count("no such package"))
	})
}

func TestStuckRecorderDelaysADestroyBy30SecondsAndNoLaunch(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.record(&notebook{perLine: time.Hour}, upTo("linux", 1))
		w.queue("linux", 2, time.Second).succeed(t, 3*moment)
		require.Len(t, w.host.Workers(), 2)
		pass(30*time.Second + moment)
		w.clean()
	})
}

type brokenRecorder struct{}

func (brokenRecorder) Record(context.Context, lifecycle.Recording) error {
	return errors.New("the disk is full")
}

func TestBrokenRecorderStopsNoJob(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.record(brokenRecorder{}, linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Idle))
		w.serves("linux", moment)
		assert.Contains(t, w.seen(lifecycle.Warning)[0].Message, "the disk is full")
	})
}
