package scenario

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// frozenRecorder takes no line and ignores its context, as if it were writing to a dead disk.
type frozenRecorder struct{ thaw <-chan struct{} }

func (r frozenRecorder) Record(context.Context, lifecycle.Recording) error {
	<-r.thaw
	return nil
}

func TestStalledRecorderAffectsOnlyWhatIsRecorded(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.budgeted(1, claiming("linux", 1, profile.Admission{}), plain("other"))
		config.Recorder = frozenRecorder{t.Context().Done()}
		m := w.start(config)
		pass(time.Hour)
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Idle))
		assert.Nil(t, m.pool("linux").LastFailure)
		assert.Empty(t, w.causes())

		w.serves("other", 2*moment) // for which the hot worker gives way
		m.Stop()
		pass(time.Minute)
		assert.True(t, m.Exited())
		w.clean()
	})
}

func TestRecorderThatFallsBehindAndCatchesUpGetsEveryLineOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		say := w.printer()
		book := &notebook{perLine: time.Second}
		w.record(book, upTo("linux", 1))
		job := w.busy("linux", 1)
		pass(time.Minute)
		before := len(book.read())
		var printed, recorded []string
		for i := range 2000 {
			printed = append(printed, strconv.Itoa(i))
			say(printed[i])
		}
		pass(time.Hour)
		for _, line := range book.read()[before:] {
			recorded = append(recorded, line.Text)
		}
		assert.Equal(t, printed, recorded)

		job.finish()
		pass(time.Hour)
		assert.Equal(t, 1, book.count("completed with result"))
		assert.False(t, slices.ContainsFunc(book.read(), func(l backend.Line) bool { return l.Gap }))
	})
}

func TestOutputIsReadOnceForARecorderThatKeepsUp(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var reads atomic.Int32
		w.interceptHost(func(_ context.Context, call backendtest.Call) error {
			if call.Method == "Output" {
				reads.Add(1)
			}
			return nil
		})
		w.record(&notebook{}, upTo("linux", 1))
		w.serves("linux", moment)
		pass(moment)
		assert.EqualValues(t, 1, reads.Load())
	})
}

func TestOutputThatIsNotRecordedInTimeEndsInAGap(t *testing.T) {
	for name, c := range map[string]struct {
		perLine, lag time.Duration
		lines        int
		drain        bool
	}{
		"a slow recorder":            {perLine: time.Second, lines: 100},
		"a very slow recorder":       {perLine: time.Minute, lines: 100},
		"a recorder far behind":      {perLine: 10 * time.Millisecond, lines: 10_000},
		"a slow recorder in a drain": {perLine: time.Second, lines: 100, drain: true},
		"a slow backend":             {lag: time.Second, lines: 100},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				say := w.printer()
				book := &notebook{perLine: c.perLine}
				config := w.configOn(&laggingHost{Memory: w.host, lag: c.lag}, upTo("linux", 1))
				config.Recorder = book
				m := w.start(config)
				job := w.busy("linux", 1)
				if c.drain {
					m.Stop()
				}
				for range c.lines {
					say("output")
				}
				job.finish()
				pass(30*time.Second + moment)
				w.clean()
				pass(time.Hour)
				lines := book.read()
				require.NotEmpty(t, lines)
				assert.Equal(t, len(lines)-1, slices.IndexFunc(lines, func(l backend.Line) bool { return l.Gap }))
			})
		})
	}
}
