package history_test

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const scopeURL = "https://github.example/acme/app"

// archive is a store under test.
type archive struct {
	*history.Store
	t   *testing.T
	dir string
}

// withStore runs a test on a virtual clock.
func withStore(t *testing.T, opts history.Options, test func(*testing.T, *archive)) {
	synctest.Test(t, func(t *testing.T) {
		a := &archive{t: t, dir: filepath.Join(t.TempDir(), "state #1 ?50%")}
		a.open(opts)
		test(t, a)
	})
}

func (a *archive) open(opts history.Options) {
	store, err := history.Open(a.dir, opts)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { assert.NoError(a.t, store.Close()) })
	a.Store = store
}

func (a *archive) path() string { return filepath.Join(a.dir, "history.db") }

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (a *archive) tell(kind lifecycle.EventKind, job github.Job) {
	a.Observe(lifecycle.Event{Time: time.Now(), Kind: kind, Profile: "linux", Scope: scopeURL, Job: job})
}

func (a *archive) show(kind lifecycle.EventKind, w lifecycle.WorkerStatus) {
	a.Observe(lifecycle.Event{Time: time.Now(), Kind: kind, Profile: "linux", Scope: scopeURL, Worker: w})
}

// numbered returns lines of 100 bytes whose cursor is their number.
func numbered(from, to int) (lines []backend.Line) {
	for n := from; n <= to; n++ {
		lines = append(lines, backend.Line{Time: time.Unix(int64(n), 1), Text: fmt.Sprintf("%0100d", n), Cursor: strconv.Itoa(n)})
	}
	return lines
}

func textsOf(lines []backend.Line) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}

// record offers lines as a backend does: those after the recorder's cursor.
func (a *archive) record(worker string, lines []backend.Line) {
	a.recordFrom(worker, func(after string) iter.Seq[backend.Line] {
		return slices.Values(lines[1+slices.IndexFunc(lines, func(l backend.Line) bool { return l.Cursor == after }):])
	})
}

func (a *archive) recordFrom(worker string, lines func(string) iter.Seq[backend.Line]) {
	assert.NoError(a.t, a.Record(a.t.Context(), lifecycle.Recording{Profile: "linux", Scope: scopeURL, Worker: worker, Lines: lines}))
}

// lines returns all of a worker's output, read in small pages.
func (a *archive) lines(worker string) (lines []history.Line) {
	for page := (history.OutputPage{More: true}); page.More; lines = append(lines, page.Lines...) {
		page = a.output(history.OutputQuery{Worker: worker, After: page.Next, Limit: 777})
	}
	return lines
}

func (a *archive) output(q history.OutputQuery) history.OutputPage {
	page, err := a.Output(a.t.Context(), q)
	require.NoError(a.t, err)
	return page
}

func (a *archive) texts(worker string) (texts []string) {
	for _, line := range a.lines(worker) {
		texts = append(texts, line.Text)
	}
	return texts
}

func (a *archive) jobs(f history.Filter) []history.Job {
	page, err := a.Jobs(a.t.Context(), f)
	require.NoError(a.t, err)
	return page.Jobs
}

func (a *archive) find(ref string) history.Entry {
	e, err := a.Find(a.t.Context(), ref)
	require.NoError(a.t, err)
	return e
}

func (a *archive) entries() (entries []history.Entry) {
	for e, err := range a.Entries(a.t.Context(), time.Time{}) {
		require.NoError(a.t, err)
		entries = append(entries, e)
	}
	return entries
}

func (a *archive) summary() history.Summary {
	s, err := a.Summary(a.t.Context(), history.Period{Profile: "linux"})
	require.NoError(a.t, err)
	return s
}

func (a *archive) feed(after history.Position, limit int) history.FeedPage {
	page, err := a.Feed(a.t.Context(), after, limit)
	require.NoError(a.t, err)
	return page
}
