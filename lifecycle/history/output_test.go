package history_test

import (
	"iter"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// paced yields lines with a pause after every so many.
func paced(lines []backend.Line, every int, pause time.Duration) func(string) iter.Seq[backend.Line] {
	return func(string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			for i, line := range lines {
				if !yield(line) {
					return
				}
				if (i+1)%every == 0 {
					time.Sleep(pause)
				}
			}
		}
	}
}

func TestAnotherReaderFollowsEveryByteWithinTwoSeconds(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		lines := []backend.Line{{Text: "\x00\xff\x1b[2J"}, {}, {Gap: true}, {Text: "last"}}
		go func() {
			a.recordFrom("w", paced(lines, 1, time.Minute))
			a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w"})
		}()
		pass(time.Second)
		reader, err := history.OpenReader(a.dir)
		require.NoError(t, err)
		defer reader.Close()
		var got []backend.Line
		for line, err := range reader.Follow(t.Context(), "w", 0) {
			require.NoError(t, err)
			assert.Less(t, time.Since(line.Time), 2*time.Second)
			got = append(got, backend.Line{Text: line.Text, Gap: line.Gap})
		}
		assert.Equal(t, lines, got)
	})
}

func TestOutputIsStoredWhenRecordReturnsBesideAnotherRecording(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		ended := make(chan struct{})
		defer close(ended)
		go a.recordFrom("slow", func(string) iter.Seq[backend.Line] { return func(func(backend.Line) bool) { <-ended } })
		pass(time.Second)

		a.record("quick", numbered(1, 3))
		assert.Len(t, a.lines("quick"), 3)
	})
}

func TestCapKeepsTheStartAndTheEndAroundOneGap(t *testing.T) {
	const limit, count = 64 << 10, 5000
	for name, every := range map[string]int{"all at once": count + 1, "slowly": 100} {
		t.Run(name, func(t *testing.T) {
			withStore(t, history.Options{MaxOutput: limit}, func(t *testing.T, a *archive) {
				printed := numbered(1, count)
				a.recordFrom("w", paced(printed, every, time.Second))
				lines, texts := a.lines("w"), a.texts("w")
				gap := slices.IndexFunc(lines, func(l history.Line) bool { return l.Gap })
				require.Positive(t, gap)
				missing := int(lines[gap].Missing)
				assert.Equal(t, textsOf(printed[:gap]), texts[:gap])
				assert.Equal(t, textsOf(printed[gap+missing:]), texts[gap+1:])
				assert.InEpsilon(t, limit/2, 107*gap, 0.15)
				assert.InEpsilon(t, limit/2, 107*(len(lines)-gap), 0.15)
				for _, n := range []int{1, len(lines) - gap - 1, len(lines) - gap, len(lines) - gap + 1, len(lines), count} {
					assert.Equal(t, lines[max(0, len(lines)-n):], a.output(history.OutputQuery{Worker: "w", Tail: true, Limit: n}).Lines, "the last %d", n)
				}
				assert.EqualValues(t, missing, a.feed(0, count).Lost)
			})
		})
	}
}

func TestLargeCapLosesNothingOfAFastWorker(t *testing.T) {
	withStore(t, history.Options{MaxOutput: 1 << 30}, func(t *testing.T, a *archive) {
		line := backend.Line{Text: string(make([]byte, 1<<20))}
		a.recordFrom("w", paced(slices.Repeat([]backend.Line{line}, 20), 99, 0))
		assert.False(t, slices.ContainsFunc(a.lines("w"), func(l history.Line) bool { return l.Gap }))
		assert.Len(t, a.lines("w"), 20)
	})
}

func TestCaptureResumesEvenIfItsCursorCannotBeRead(t *testing.T) {
	rotated := append([]backend.Line{{Gap: true, Cursor: "gap"}}, numbered(15, 20)...)
	for name, c := range map[string]struct{ offered, want []backend.Line }{
		"from the start":    {numbered(1, 20), numbered(1, 20)},
		"the start is gone": {rotated, append(numbered(1, 10), rotated...)},
	} {
		t.Run(name, func(t *testing.T) {
			withStore(t, history.Options{}, func(t *testing.T, a *archive) {
				a.record("w", numbered(1, 10))
				require.NoError(t, a.Close())
				require.NoError(t, os.Rename(a.path(), a.path()+".away"))
				require.NoError(t, os.Mkdir(a.path(), 0o700))
				a.open(history.Options{})
				a.record("w", c.offered)
				require.Error(t, a.Fault())

				require.NoError(t, os.Remove(a.path()))
				require.NoError(t, os.Rename(a.path()+".away", a.path()))
				pass(6 * time.Second)
				assert.Equal(t, textsOf(c.want), a.texts("w"))
			})
		})
	}
}

func TestFeedContinuesFromABookmarkAndTellsWhatRetentionTook(t *testing.T) {
	withStore(t, history.Options{MaxAge: time.Hour}, func(t *testing.T, a *archive) {
		changed := a.Changed()
		a.tell(lifecycle.JobStarted, github.Job{ID: "j", Runner: "one"})
		a.record("one", numbered(1, 3))
		<-changed
		a.record("two", numbered(1, 4))
		a.record("one", numbered(1, 5))
		page := a.feed(0, 1)
		require.Len(t, page.Chunks, 1)
		assert.Equal(t, "j", page.Chunks[0].Job.ID)
		assert.Equal(t, a.lines("one")[:3], page.Chunks[0].Lines)
		require.NoError(t, a.SaveBookmark(t.Context(), "otlp", page.Next))
		require.NoError(t, a.Close())

		a.open(history.Options{MaxAge: time.Hour})
		at, err := a.Bookmark(t.Context(), "otlp")
		require.NoError(t, err)
		page = a.feed(at, 0)
		require.Len(t, page.Chunks, 2)
		assert.Equal(t, []any{"two", a.lines("one")[3:], int64(0)}, []any{page.Chunks[0].Worker, page.Chunks[1].Lines, page.Lost})
		backlog, err := a.Backlog(t.Context(), at)
		require.NoError(t, err)
		assert.Equal(t, history.Backlog{Lines: 6, Oldest: time.UnixMicro(time.Now().UnixMicro()), End: page.Next}, backlog)

		pass(3 * time.Hour)
		assert.Equal(t, history.FeedPage{Next: page.Next, Lost: 6}, a.feed(at, 0))
		assert.Equal(t, history.FeedPage{Next: page.Next}, a.feed(page.Next, 0))
	})
}
