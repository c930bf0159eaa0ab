package health_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/daemon/health"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func get(h http.Handler) (code int, body string) {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	return w.Code, strings.TrimSpace(w.Body.String())
}

func TestReadinessNamesWhatIsNotServing(t *testing.T) {
	pool := func(name string, condition lifecycle.Condition, reason admission.Reason) lifecycle.PoolStatus {
		return lifecycle.PoolStatus{Profile: name, Health: lifecycle.Health{Condition: condition, Reason: reason, Detail: "private words"}}
	}
	ready := pool("linux", lifecycle.Ready, "")
	withheld := pool("linux", lifecycle.Withheld, lifecycle.ReasonLowDisk)
	failing := pool("mac", lifecycle.Failing, lifecycle.ReasonBackend)
	connecting := pool("new", lifecycle.Connecting, lifecycle.ReasonStarting)
	for _, c := range []struct {
		status           lifecycle.Status
		named, anonymous string
	}{
		{lifecycle.Status{Pools: []lifecycle.PoolStatus{ready, withheld}}, "ok", "ok"},
		{lifecycle.Status{Pools: []lifecycle.PoolStatus{ready, failing}}, "mac: failing (backend)", "failing (backend)"},
		{lifecycle.Status{Pools: []lifecycle.PoolStatus{connecting, connecting}}, "new: connecting (starting)", "connecting (starting)"},
		{lifecycle.Status{ShuttingDown: true}, "shutting down", "shutting down"},
	} {
		status := func(context.Context) (lifecycle.Status, error) { return c.status, nil }
		code, body := get(health.Ready(status, always(true)))
		assert.Equal(t, c.named, body)
		assert.Equal(t, c.named == "ok", code == http.StatusOK, c.named)
		_, body = get(health.Ready(status, always(false)))
		assert.Equal(t, c.anonymous, body)
		code, _ = get(health.Live(status))
		assert.Equal(t, http.StatusOK, code, "a restart would not help: %s", c.named)
	}
}

func TestAStuckManagerFailsBothChecksInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := func(ctx context.Context) (lifecycle.Status, error) {
			<-ctx.Done()
			return lifecycle.Status{}, ctx.Err()
		}
		for _, check := range []http.Handler{health.Live(stuck), health.Ready(stuck, always(true))} {
			began := time.Now()
			code, _ := get(check)
			assert.Equal(t, http.StatusServiceUnavailable, code)
			assert.Equal(t, 5*time.Second, time.Since(began))
		}
	})
}

func always(answer bool) func(*http.Request) bool { return func(*http.Request) bool { return answer } }
