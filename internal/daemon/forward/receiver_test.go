package forward

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

var printed = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// receiver is a destination that decodes with the OpenTelemetry Collector's library.
type receiver struct {
	t *testing.T

	mu sync.Mutex
	// judge returns the status for a batch with these bodies. Nil takes all.
	judge    func(bodies []string) int
	requests int
	last     *http.Request
	resource map[string]any
	taken    []plog.LogRecord
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var body io.Reader = req.Body
	if req.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if body, err = gzip.NewReader(body); !assert.NoError(r.t, err) {
			return
		}
	}
	data, err := io.ReadAll(body)
	export := plogotlp.NewExportRequest()
	if !assert.NoError(r.t, err) || !assert.NoError(r.t, export.UnmarshalProto(data)) {
		return
	}
	logs := export.Logs().ResourceLogs().At(0)
	assert.Equal(r.t, "pitcrew", logs.ScopeLogs().At(0).Scope().Name())
	var batch []plog.LogRecord
	for _, record := range logs.ScopeLogs().At(0).LogRecords().All() {
		batch = append(batch, record)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests, r.last, r.resource = r.requests+1, req, logs.Resource().Attributes().AsRaw()
	if r.judge != nil {
		if code := r.judge(bodies(batch)); code != http.StatusOK {
			w.WriteHeader(code)
			return
		}
	}
	r.taken = append(r.taken, batch...)
}

func (r *receiver) answer(judge func([]string) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.judge, r.requests = judge, 0
}

func (r *receiver) seen() (requests int, taken []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests, bodies(r.taken)
}

func always(code int) func([]string) int { return func([]string) int { return code } }

func bodies(batch []plog.LogRecord) (texts []string) {
	for _, record := range batch {
		texts = append(texts, record.Body().Str())
	}
	return texts
}

func open(t *testing.T, dir string, opts history.Options) *history.Store {
	t.Helper()
	store, err := history.Open(dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// capture records a worker whose whole output so far is texts, in which "<gap>" is a gap.
func capture(t *testing.T, store *history.Store, texts ...string) {
	t.Helper()
	lines := func(after string) iter.Seq[backend.Line] {
		from, _ := strconv.Atoi(after)
		return func(yield func(backend.Line) bool) {
			for i := from; i < len(texts); i++ {
				line := backend.Line{Time: printed, Text: texts[i], Cursor: strconv.Itoa(i + 1)}
				if line.Text == "<gap>" {
					line.Text, line.Gap = "", true
				}
				if !yield(line) {
					return
				}
			}
		}
	}
	require.NoError(t, store.Record(t.Context(), lifecycle.Recording{Profile: "linux", Scope: "https://github.example/acme", Worker: "linux-1", Lines: lines}))
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("line %d\tof a job \x1b[32m✓ %*s", i, i%200, ""))
	}
	return slices.Clip(texts)
}

func forwarder(t *testing.T, store *history.Store, env map[string]string) *Forwarder {
	t.Helper()
	f, err := New(store, Config{Getenv: func(name string) string { return env[name] }, Version: "1.2.3", Host: "build-02"})
	require.NoError(t, err)
	return f
}

func start(t *testing.T, f *Forwarder) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}
