package forward

import (
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func (r *receiver) await(t *testing.T, done func(requests int, taken []string) bool) {
	t.Helper()
	require.Eventually(t, func() bool { return done(r.seen()) }, time.Minute, 10*time.Millisecond)
}

func TestOutputArrivesExactlyAcrossAnOutageAndARestart(t *testing.T) {
	r, dir := &receiver{t: t}, t.TempDir()
	server := httptest.NewServer(r)
	defer server.Close()
	env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": server.URL}
	output := append(numbered(6000), "", strings.Repeat("long ", 5000), "\x00", "last")

	store := open(t, dir, history.Options{})
	f := forwarder(t, store, env)
	stop := start(t, f)
	capture(t, store, output[:2500]...)
	r.await(t, func(_ int, taken []string) bool { return len(taken) >= 2500 })

	r.answer(func([]string) int { panic(http.ErrAbortHandler) })
	capture(t, store, output[:5000]...)
	r.await(t, func(requests int, _ []string) bool { return requests >= 2 })
	lag, err := f.Lag(t.Context())
	require.NoError(t, err)
	assert.Positive(t, lag)
	stop()
	require.NoError(t, store.Close())

	r.answer(always(http.StatusServiceUnavailable))
	store = open(t, dir, history.Options{})
	f = forwarder(t, store, env)
	stop = start(t, f)
	capture(t, store, output...)
	r.await(t, func(requests int, _ []string) bool { return requests >= 1 })
	r.answer(nil)
	r.await(t, func(_ int, taken []string) bool { return len(taken) >= len(output) })
	stop()

	_, taken := r.seen()
	assert.Equal(t, output, taken)
	lag, err = f.Lag(t.Context())
	require.NoError(t, err)
	assert.Zero(t, lag)
}

func TestVariablesAndJobAttributesReachTheDestination(t *testing.T) {
	r := &receiver{t: t}
	server := httptest.NewTLSServer(r)
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))

	store := open(t, t.TempDir(), history.Options{})
	store.Observe(lifecycle.Event{Time: time.Now(), Kind: lifecycle.JobStarted, Profile: "linux", Scope: "https://github.example/acme", Job: github.Job{
		ID: "41", Name: "test", Repository: "acme/app", Workflow: "ci.yml", RunID: 7, Runner: "linux-1",
	}})
	capture(t, store, "caf\xe9", "<gap>")
	stop := start(t, forwarder(t, store, map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT":    server.URL + "/otlp/",
		"OTEL_EXPORTER_OTLP_HEADERS":     "Authorization=Basic%20YQ+b==, X-Tenant = ci,",
		"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
		"OTEL_EXPORTER_OTLP_CERTIFICATE": ca,
		"OTEL_SERVICE_NAME":              "runners",
		"OTEL_RESOURCE_ATTRIBUTES":       "service.name=loses,site=a%2Cb%ff",
	}))
	r.await(t, func(_ int, taken []string) bool { return len(taken) == 2 })
	stop()

	assert.Equal(t, "/otlp/v1/logs", r.last.URL.Path)
	for name, want := range map[string]string{"Authorization": "Basic YQ+b==", "X-Tenant": "ci", "Content-Encoding": "gzip", "Content-Type": "application/x-protobuf"} {
		assert.Equal(t, want, r.last.Header.Get(name))
	}
	assert.Equal(t, map[string]any{"service.name": "runners", "service.version": "1.2.3", "host.name": "build-02", "site": "a,b�"}, r.resource)
	assert.Equal(t, []string{"caf�", "[pitcrew] lines are missing: they were not captured"}, bodies(r.taken))
	assert.Equal(t, printed, r.taken[0].Timestamp().AsTime())
	assert.Equal(t, map[string]any{
		"pitcrew.profile": "linux", "pitcrew.scope": "https://github.example/acme", "cicd.worker.name": "linux-1", "pitcrew.line": int64(1),
		"cicd.pipeline.task.run.id": "41", "cicd.pipeline.task.name": "test", "vcs.owner.name": "acme", "vcs.repository.name": "app",
		"cicd.pipeline.name": "ci.yml", "cicd.pipeline.run.id": "7", "cicd.pipeline.run.url.full": "https://github.example/acme/app/actions/runs/7",
	}, r.taken[0].Attributes().AsRaw())
	assert.Equal(t, true, r.taken[1].Attributes().AsRaw()["pitcrew.gap"])
	assert.NotZero(t, r.taken[0].ObservedTimestamp())
	assert.Equal(t, plog.SeverityNumberUnspecified, r.taken[0].SeverityNumber())
	assert.Equal(t, plog.SeverityNumberWarn, r.taken[1].SeverityNumber())
	assert.Equal(t, "WARN", r.taken[1].SeverityText())
}

// inMemory reaches a handler without a socket, which would stop synctest's clock.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if m.ServeHTTP(w, req); req.Context().Err() != nil {
		return nil, req.Context().Err()
	}
	return w.Result(), nil
}

// forwardTo records some output and starts to forward it.
func forwardTo(t *testing.T, h http.Handler, opts history.Options, output ...string) (*Forwarder, func()) {
	t.Helper()
	store := open(t, t.TempDir(), opts)
	capture(t, store, output...)
	f := forwarder(t, store, map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.invalid", "OTEL_EXPORTER_OTLP_TIMEOUT": "60000"})
	f.destination.client.Transport = inMemory{h}
	return f, start(t, f)
}

func TestALineThatIsRefusedForGoodBecomesAGap(t *testing.T) {
	for _, code := range []int{400, 403, 413, 422, 500} {
		synctest.Test(t, func(t *testing.T) {
			output := slices.Insert(numbered(1500), 700, "poison")
			r := &receiver{t: t, judge: func(batch []string) int {
				if slices.Contains(batch, "poison") {
					return code
				}
				return http.StatusOK
			}}
			forwardTo(t, r, history.Options{}, output...)
			time.Sleep(11 * time.Minute)
			output[700] = "[pitcrew] lines are missing (1): the destination refused them"
			_, taken := r.seen()
			assert.Equal(t, output, taken, code)
		})
	}
}

func TestADestinationThatRefusesEverythingLosesNothing(t *testing.T) {
	for _, code := range []int{302, 400, 401, 403, 404, 429, 500, 503} {
		synctest.Test(t, func(t *testing.T) {
			r, output := &receiver{t: t, judge: always(code)}, numbered(50)
			f, _ := forwardTo(t, r, history.Options{}, output...)
			time.Sleep(time.Hour)
			lag, err := f.Lag(t.Context())
			require.NoError(t, err)
			assert.InDelta(t, time.Hour, lag, float64(time.Second))

			r.answer(nil)
			time.Sleep(time.Minute)
			_, taken := r.seen()
			assert.Equal(t, output, taken, code)
		})
	}
}

func TestABatchOfRefusedLinesTakesBoundedWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &receiver{t: t, judge: func(batch []string) int {
			if batch[0] == "too old" {
				return http.StatusBadRequest
			}
			return http.StatusOK
		}}
		_, stop := forwardTo(t, r, history.Options{}, slices.Repeat([]string{"too old"}, 1000)...)
		time.Sleep(time.Minute)
		stop()
		var marked int64
		for _, record := range r.taken {
			lines, _ := record.Attributes().Get("pitcrew.gap.lines")
			marked += lines.Int()
		}
		assert.EqualValues(t, 1000, marked)
		assert.Less(t, r.requests, 500)
	})
}

func TestWhatHistoryDroppedIsMarked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, output := &receiver{t: t}, numbered(5000)
		_, stop := forwardTo(t, r, history.Options{MaxOutput: 128 << 10}, output...)
		time.Sleep(time.Minute)
		stop()
		var lines, missing int64
		for _, record := range r.taken {
			if n, isGap := record.Attributes().Get("pitcrew.gap.lines"); isGap {
				missing += n.Int()
			} else {
				lines++
			}
		}
		assert.Positive(t, missing)
		assert.EqualValues(t, len(output), lines+missing)
	})
}

func TestRecordsDroppedFromATakenBatchAreMarkedAndNotSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, partial := &receiver{t: t}, plogotlp.NewExportResponse()
		partial.PartialSuccess().SetErrorMessage("too long")
		partial.PartialSuccess().SetRejectedLogRecords(2)
		answer, err := partial.MarshalProto()
		require.NoError(t, err)
		forwardTo(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			r.ServeHTTP(w, req)
			w.Header().Set("Content-Type", protobuf)
			_, _ = w.Write(answer)
		}), history.Options{}, "a", "b", "c")
		time.Sleep(time.Hour)
		_, taken := r.seen()
		assert.Equal(t, []string{"a", "b", "c", "[pitcrew] lines are missing (2): the destination dropped them from a batch that it took"}, taken)
	})
}

func TestNoAnswerButAcceptanceMovesThePosition(t *testing.T) {
	for name, h := range map[string]http.HandlerFunc{
		"a sign-in page": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/html") },
		"silence":        func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() },
	} {
		synctest.Test(t, func(t *testing.T) {
			f, stop := forwardTo(t, h, history.Options{}, "a")
			time.Sleep(5 * time.Minute)
			began := time.Now()
			stop()
			assert.LessOrEqual(t, time.Since(began), farewell, name)
			lag, err := f.Lag(t.Context())
			require.NoError(t, err)
			assert.GreaterOrEqual(t, lag, 5*time.Minute, name)
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for name, value := range map[string]func() string{
		"seconds": func() string { return "120" },
		"a date":  func() string { return time.Now().Add(2 * time.Minute).UTC().Format(http.TimeFormat) },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &receiver{t: t, judge: always(http.StatusTooManyRequests)}
			forwardTo(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				w.Header().Set("Retry-After", value())
				r.ServeHTTP(w, req)
			}), history.Options{}, "a")
			time.Sleep(5 * time.Minute)
			requests, _ := r.seen()
			assert.Equal(t, 3, requests, name)
		})
	}
}

func TestWhatADestinationSaysOfABatchIsLoggedWithoutItsKeys(t *testing.T) {
	for rejected, logged := range map[int64]int{0: 1, 1: 2} {
		synctest.Test(t, func(t *testing.T) {
			partial := plogotlp.NewExportResponse()
			partial.PartialSuccess().SetRejectedLogRecords(rejected)
			partial.PartialSuccess().SetErrorMessage("\x1b[31mover the quota of made-up-secret and made-up-url-key" + strings.Repeat(".", 5000))
			answer, err := partial.MarshalProto()
			require.NoError(t, err)
			store := open(t, t.TempDir(), history.Options{})
			f := forwarder(t, store, map[string]string{
				"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.invalid/made-up-url-key", "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20made-up-secret",
			})
			var log strings.Builder
			f.log = slog.New(slog.NewTextHandler(&log, nil))
			f.destination.client.Transport = inMemory{http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", protobuf)
				_, _ = w.Write(answer)
			})}
			stop := start(t, f)
			for _, output := range [][]string{{"a"}, {"a", "b"}} {
				capture(t, store, output...)
				time.Sleep(time.Minute)
			}
			stop()
			assert.Equal(t, logged, strings.Count(log.String(), `detail="over the quota of [secret] and [secret]...`), log.String())
			assert.Less(t, log.Len(), 1000)
		})
	}
}

func TestShutdownFinishesTheBatchInFlightAndWhatFollows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &receiver{t: t}
		f, stop := forwardTo(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			time.Sleep(time.Second)
			r.ServeHTTP(w, req)
		}), history.Options{}, "a")
		synctest.Wait()
		capture(t, f.store, "a", "b")
		stop()
		assert.Equal(t, []string{"a", "b"}, bodies(r.taken))
		lag, err := f.Lag(t.Context())
		require.NoError(t, err)
		assert.Zero(t, lag)
	})
}

func TestARefusalOfEverythingIsLoggedWithoutItsWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := open(t, t.TempDir(), history.Options{})
		capture(t, store, "a")
		f := forwarder(t, store, map[string]string{
			"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.invalid", "OTEL_EXPORTER_OTLP_HEADERS": "Api-Key=made-up-secret",
		})
		var log strings.Builder
		f.log = slog.New(slog.NewTextHandler(&log, nil))
		f.destination.client.Transport = inMemory{http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			http.Error(w, "malformed key "+req.Header.Get("Api-Key"), http.StatusBadRequest)
		})}
		stop := start(t, f)
		time.Sleep(time.Minute)
		stop()
		assert.Contains(t, log.String(), "400 Bad Request: check the OTEL_EXPORTER_OTLP endpoint and headers")
		assert.NotContains(t, log.String(), "made-up-secret")
	})
}

func TestARefusedLineIsMarkedOnceThoughTheDestinationFalters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		r := &receiver{t: t, judge: func(batch []string) int {
			if batch[0] != "poison" {
				return http.StatusOK
			}
			if tries++; tries == 2 {
				return http.StatusServiceUnavailable
			}
			return http.StatusBadRequest
		}}
		forwardTo(t, r, history.Options{}, "poison")
		time.Sleep(time.Minute)
		_, taken := r.seen()
		assert.Equal(t, []string{"[pitcrew] lines are missing (1): the destination refused them"}, taken)
	})
}
