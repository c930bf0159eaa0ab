package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// hook is a webhook in memory, which keeps the bodies that it takes.
type hook struct {
	answer func(http.ResponseWriter, *http.Request)
	tries  []time.Duration
	began  time.Time
	bodies []string
	log    bytes.Buffer
}

func (h *hook) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	h.tries = append(h.tries, time.Since(h.began))
	w := httptest.NewRecorder()
	if h.answer != nil {
		h.answer(w, r)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Context().Err() != nil {
		return nil, fmt.Errorf("post to %s: %w", r.URL, r.Context().Err())
	}
	if w.Code == http.StatusOK {
		h.bodies = append(h.bodies, string(body))
	}
	return w.Result(), nil
}

// run has an alerter hear some events and then run for a time.
func (h *hook) run(t *testing.T, format Format, lasting time.Duration, events ...lifecycle.Event) {
	t.Helper()
	a, err := New(Config{
		URL: profile.NewSecret("https://s3cret.invalid/s3cret\r\n"), Format: format, Source: "build-02", Transport: h,
		Status: func(context.Context) (lifecycle.Status, error) { return lifecycle.Status{}, nil },
		Logger: slog.New(slog.NewTextHandler(&h.log, nil)),
	})
	require.NoError(t, err)
	h.began = time.Now()
	for _, e := range events {
		e.Time = h.began
		a.Observe(e)
	}
	ctx, cancel := context.WithTimeout(t.Context(), lasting)
	defer cancel()
	a.Run(ctx)
	assert.NotContains(t, h.log.String(), "s3cret")
}

func TestJSONSaysWhatFiredAndThatItIsResolved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h hook
		events := failedJobs(1, 8)
		events[0].Job.Name, events[0].Job.Repository = "test", "acme/app"
		h.run(t, "", time.Hour, events...)
		require.Len(t, h.bodies, 2)
		assert.JSONEq(t, `{"version": 1, "source": "build-02", "kind": "job_failed", "profile": "linux", "state": "firing",
			"since": "2000-01-01T00:00:00Z", "time": "2000-01-01T00:00:15Z", "count": 7, "title": "linux: 7 jobs failed",
			"details": ["job 1 \"test\" of acme/app", "job 2", "job 3", "job 4", "job 5", "and 2 more"]}`, h.bodies[0])
		assert.JSONEq(t, `{"version": 1, "source": "build-02", "kind": "job_failed", "profile": "linux", "state": "resolved",
			"since": "2000-01-01T00:00:00Z", "time": "2000-01-01T00:10:15Z", "title": "linux: no more jobs have failed", "details": []}`, h.bodies[1])
	})
}

func TestStrangersTextStaysTextInSlack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h hook
		e := ended(lifecycle.CauseLost, "1")
		e.Worker.Name, e.Worker.Job.Name = "w", "<!channel> @here *b* <https://a.invalid|b>\n\x1b[2J\u202e\xff"
		e.Worker.Problem = strings.Repeat("&", 9000)
		h.run(t, Slack, time.Minute, e)

		require.Len(t, h.bodies, 1)
		var m slackMessage
		require.NoError(t, json.Unmarshal([]byte(h.bodies[0]), &m))
		assert.Equal(t, "[FIRING] linux: 1 worker lost (build-02)", m.Text)
		require.Len(t, m.Blocks, 2)
		detail := m.Blocks[1].Text
		assert.Equal(t, "plain_text", detail.Type)
		assert.Contains(t, detail.Text, `w (lost) running job 1 "&lt;!channel&gt; @here *b* &lt;https://a.invalid|b&gt;  [2J �": &amp;`)
		assert.LessOrEqual(t, utf8.RuneCountInString(detail.Text), 3000)
	})
}

func TestAnOutageDelaysAlertsAndKeepsTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h hook
		h.answer = func(w http.ResponseWriter, _ *http.Request) {
			if time.Since(h.began) < 30*time.Minute {
				w.Header().Set("Retry-After", time.Now().Add(2*time.Minute).UTC().Format(http.TimeFormat))
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}
		h.run(t, JSON, time.Hour, failedJobs(0, 1)...)
		require.Len(t, h.bodies, 2)
		assert.Contains(t, h.bodies[0], `"firing"`)
		assert.Contains(t, h.bodies[1], `"resolved"`)
		assert.Equal(t, 2*time.Minute, h.tries[1]-h.tries[0])
		assert.Equal(t, 1, strings.Count(h.log.String(), "\n"), "an outage is logged once")
	})
}

func TestARefusalOrRedirectIsLoggedAndNotRetried(t *testing.T) {
	for _, code := range []int{http.StatusNotFound, http.StatusFound} {
		synctest.Test(t, func(t *testing.T) {
			h := hook{answer: func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), code) }}
			h.run(t, JSON, 5*time.Minute, failedJobs(0, 1)...)
			assert.Len(t, h.tries, 1)
			assert.Contains(t, h.log.String(), fmt.Sprint("the webhook answers ", code))
		})
	}
}

func TestAHungWebhookHoldsUpNeitherDecisionsNorShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := hook{answer: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }}
		events := failedJobs(0, 2*outboxSize)
		for i := range events {
			events[i].Profile = fmt.Sprint("p", i)
		}
		h.run(t, JSON, time.Minute, events...)
		assert.Equal(t, time.Minute+farewell, time.Since(h.began))
		assert.Contains(t, h.log.String(), "alert dropped")
		assert.Contains(t, h.log.String(), "did not answer in time")
	})
}

func TestTheLastIncidentsAreSentAtShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h hook
		h.run(t, JSON, time.Second, failedJobs(0, 1)...)
		assert.Len(t, h.bodies, 1)
	})
}

func TestNoErrorHoldsTheURL(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()
	rude := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer rude.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()

	for url, want := range map[string]string{
		untrusted.URL: "the webhook's certificate is not trusted, has expired or is for another name",
		rude.URL:      "the connection to the webhook failed",
		closed.URL:    "reach the webhook: connection refused",
	} {
		_, err := newWebhook(Config{URL: profile.NewSecret(url + "/s3cret")}).send(t.Context(), notice{})
		assert.EqualError(t, err, want)
	}
}

func TestBadConfigIsRefusedByName(t *testing.T) {
	good := profile.NewSecret("https://hooks.invalid/s3cret")
	for want, c := range map[string]Config{
		"URL is not valid":               {URL: profile.NewSecret("hooks.invalid/s3cret")},
		"on one line":                    {URL: profile.NewSecret("https://hooks.invalid/s3cret\nmore")},
		`"teams": use json or slack`:     {URL: good, Format: "teams"},
		`"job_fails": choose from [prof`: {URL: good, On: []Kind{"job_fails"}},
		"withheld_after is -1s":          {URL: good, WithheldAfter: -time.Second},
	} {
		_, err := New(c)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
