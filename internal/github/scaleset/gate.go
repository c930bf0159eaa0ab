package scaleset

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// GitHub publishes a limit of 1,500 registrations in 5 minutes for a scope.
	// The extra seconds allow for calls that arrive closer together than they left.
	registrationQuota = 1500
	quotaWindow       = 5*time.Minute + 2*time.Second

	// GitHub asks for a minute when a rate limit names no time. Its longest limit is hourly.
	defaultWait = time.Minute
	longestWait = time.Hour + time.Minute
)

// A gate holds back one kind of call for all of a scope's callers.
type gate struct {
	quota int // calls in quotaWindow; zero means no limit

	mu     sync.Mutex
	closed *Error      // the answer that asked for the latest RetryAt
	sent   []time.Time // within the window, oldest first
}

// admit counts a call, or returns why it must wait. A log of the window, unlike
// a token bucket, passes a whole quota at once and still never exceeds it.
func (g *gate) admit(now time.Time) *Error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed != nil && now.Before(g.closed.RetryAt) {
		return g.closed
	}
	if g.quota == 0 {
		return nil
	}
	for len(g.sent) > 0 && now.Sub(g.sent[0]) >= quotaWindow {
		g.sent = g.sent[1:]
	}
	if len(g.sent) >= g.quota {
		return &Error{
			Op: opRegister, Throttled: true, RetryAt: g.sent[0].Add(quotaWindow),
			cause: errors.New("a scope may register at most 1,500 runners in 5 minutes"),
		}
	}
	g.sent = append(g.sent, now)
	return nil
}

func (g *gate) closeFor(e *Error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed == nil || e.RetryAt.After(g.closed.RetryAt) {
		g.closed = e
	}
}

// requestedWait reads how long a failed call's answer asks its caller to stay
// away, and whether that is for a rate limit.
func requestedWait(a answer, message string) (wait time.Duration, throttled bool) {
	retryAfter, asked := timing.RetryAfter(a.header)
	spent := a.header.Get("X-RateLimit-Remaining") == "0"
	namesLimit := asked || spent || strings.Contains(strings.ToLower(message), "rate limit")
	throttled = a.status == http.StatusTooManyRequests || (a.status == http.StatusForbidden && namesLimit)
	if !throttled && a.status/100 != 5 {
		return 0, false
	}
	if asked {
		wait = retryAfter
	} else if !throttled {
		return 0, false
	} else if reset, err := strconv.ParseInt(a.header.Get("X-RateLimit-Reset"), 10, 64); err == nil && spent {
		wait = time.Unix(reset, 0).Sub(a.now())
	} else {
		wait = defaultWait
	}
	return min(max(wait, time.Second), longestWait), throttled
}
