package schedules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// GitHub allows 100 requests at once, 900 points a minute and 80 creations a minute.
	maxInFlight     = 16
	pointsPerMinute = 900
	writesPerMinute = 80
	writePoints     = 5

	maxRefusals = 6 // for a rate limit, of one request
	maxFailures = 2 // of the server or the network, of one read
	maxReply    = 64 << 20
)

// A transport keeps a client within GitHub's rate limits.
type transport struct {
	next    http.RoundTripper
	timeout time.Duration
	log     *slog.Logger

	inFlight, writing *semaphore.Weighted
	points, writes    *rate.Limiter

	mu        sync.Mutex
	heldUntil time.Time // to go on sending while limited can get a token banned
}

func newTransport(lent *http.Client, log *slog.Logger) *transport {
	return &transport{
		next:     cmp.Or(lent.Transport, http.DefaultTransport),
		timeout:  cmp.Or(lent.Timeout, time.Minute),
		log:      log,
		inFlight: semaphore.NewWeighted(maxInFlight),
		writing:  semaphore.NewWeighted(1),
		points:   perMinute(pointsPerMinute),
		writes:   perMinute(writesPerMinute),
	}
}

// perMinute allows half of n at once and the rest over a minute, so that no minute holds more than n.
func perMinute(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n)/2/60, n/2) }

// RoundTrip sends a request again if GitHub refused it for a rate limit, as then
// it had no effect. After any other failure it repeats only a read.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	ctx := req.Context()
	if isWrite(req) {
		if err := t.writing.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer t.writing.Release(1)
	}
	var refusals, failures int
	for {
		res, body, err := t.attempt(req)
		if err == nil {
			if wait, limited := limitWait(res, body, refusals, time.Now()); limited {
				refusals++
				if refusals > maxRefusals {
					return nil, errRateLimited
				}
				t.holdRequests(ctx, wait)
				continue
			}
			// If go-github saw when a spent limit resets, it would fail later calls unsent, where this transport waits.
			res.Header.Del("X-Ratelimit-Reset")
		}
		failed := err != nil || res.StatusCode >= http.StatusInternalServerError
		if !failed || isWrite(req) || failures == maxFailures {
			return res, err
		}
		failures++
		if err := sleep(ctx, time.Duration(failures)*time.Second); err != nil {
			return nil, err
		}
	}
}

// isWrite counts no GraphQL as a write, as this package sends only queries.
func isWrite(req *http.Request) bool { return req.Method != http.MethodGet && !isGraphQL(req) }

func isGraphQL(req *http.Request) bool {
	return req.URL.Path == "/graphql" || req.URL.Path == "/api/graphql"
}

// attempt waits its turn, sends the request once, and reads the whole reply.
func (t *transport) attempt(req *http.Request) (*http.Response, []byte, error) {
	if err := t.inFlight.Acquire(req.Context(), 1); err != nil {
		return nil, nil, err
	}
	defer t.inFlight.Release(1)
	if err := t.pace(req); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(req.Context(), t.timeout)
	defer cancel()
	try := req.Clone(ctx)
	if req.GetBody != nil {
		var err error
		try.Body, err = req.GetBody()
		if err != nil {
			return nil, nil, err
		}
	}
	res, err := t.next.RoundTrip(try)
	if err != nil {
		return nil, nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, res.Body, maxReply))
	if err != nil {
		return nil, nil, fmt.Errorf("read GitHub's reply: %w", err)
	}
	res.Body = io.NopCloser(bytes.NewReader(body))
	res.Request = req
	return res, body, nil
}

// pace waits until the request is within the limits, and until any wait that GitHub asked for is over.
func (t *transport) pace(req *http.Request) error {
	now := time.Now()
	var wait time.Duration
	if isWrite(req) {
		wait = max(t.points.ReserveN(now, writePoints).DelayFrom(now), t.writes.ReserveN(now, 1).DelayFrom(now))
	} else {
		wait = t.points.ReserveN(now, 1).DelayFrom(now)
	}
	for {
		if err := sleep(req.Context(), wait); err != nil {
			return err
		}
		t.mu.Lock()
		wait = time.Until(t.heldUntil)
		t.mu.Unlock()
		if wait <= 0 {
			return nil
		}
	}
}

// holdRequests holds back every request. Those that were refused together share a log line.
func (t *transport) holdRequests(ctx context.Context, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	until := now.Add(wait)
	if !now.Before(t.heldUntil) || until.Sub(t.heldUntil) > time.Minute {
		t.log.WarnContext(ctx, "waiting out GitHub's rate limit", "wait", wait.Round(time.Second))
	}
	t.heldUntil = timing.Latest(t.heldUntil, until)
}

// limitWait reports whether a reply is a refusal for a rate limit, and how long
// GitHub's rules say to wait after so many earlier refusals.
func limitWait(res *http.Response, body []byte, refusals int, now time.Time) (wait time.Duration, limited bool) {
	spent := res.Header.Get("X-Ratelimit-Remaining") == "0"
	after, asked := timing.RetryAfter(res.Header)
	switch res.StatusCode {
	case http.StatusTooManyRequests:
		limited = true
	case http.StatusForbidden:
		limited = spent || asked || bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
	case http.StatusOK:
		limited = isGraphQL(res.Request) && graphQLLimited(body)
	}
	if !limited {
		return 0, false
	}
	if asked {
		return max(after, time.Second), true
	}
	if reset, err := strconv.ParseInt(res.Header.Get("X-Ratelimit-Reset"), 10, 64); spent && err == nil {
		// The reset is by GitHub's clock, which this machine's may be far from.
		if date, err := http.ParseTime(res.Header.Get("Date")); err == nil {
			now = date
		}
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return time.Minute << refusals, true
}

// graphQLLimited finds the refusal that GraphQL sends with the status 200.
func graphQLLimited(body []byte) bool {
	var reply struct{ Errors []graphQLError }
	if json.Unmarshal(body, &reply) != nil || len(reply.Errors) == 0 {
		return false
	}
	first := reply.Errors[0]
	return strings.HasPrefix(first.Type, "RATE_LIMIT") || strings.Contains(first.Message, "secondary rate limit")
}

// checkRedirect follows a renamed repository, but never to another server, and
// never by turning a write into a read, which would pass for the write's success.
func checkRedirect(req *http.Request, via []*http.Request) error {
	first := via[0]
	switch {
	case req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host:
		return fmt.Errorf("redirected to another server, %q: if that is GitHub, give it as the URL", req.URL.Host)
	case req.Method != first.Method:
		return errors.New("the repository has moved: use its new name")
	case len(via) > 5:
		return errors.New("too many redirects")
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	timing.Sleep(ctx, d)
	return ctx.Err()
}
