package resttest_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

func TestTheFirstRequestPastEachLimitIsRefused(t *testing.T) {
	const enable = "/repos/acme/app/actions/workflows/a.yml/enable"
	for name, c := range map[string]struct {
		method, path string
		allowed      int
		gap, latency time.Duration
		primary      bool
	}{
		"at once":         {"GET", "/user", 100, 0, time.Second, false},
		"points a minute": {"GET", "/user", 900, time.Millisecond, 0, false},
		"writes a minute": {"PUT", enable, 80, time.Millisecond, 0, false},
		"writes an hour":  {"PUT", enable, 500, time.Second, 0, false},
		"hourly":          {"GET", "/user", 1000, time.Second, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := resttest.New(resttest.Options{Latency: c.latency, HourlyLimit: 1000})
				s.AddRepo("acme/app", resttest.RepoOptions{}).Push(resttest.Commit{Files: map[string]string{resttest.Dir + "a.yml": "on: push"}})
				var wg sync.WaitGroup
				for i := range c.allowed + 1 {
					wg.Go(func() {
						req, rec := httptest.NewRequest(c.method, c.path, nil), httptest.NewRecorder()
						req.Header.Set("Authorization", "Bearer "+resttest.Token)
						s.ServeHTTP(rec, req)
						assert.Equal(t, i == c.allowed, rec.Code == http.StatusForbidden, "request %d", i)
					})
					synctest.Wait()
					time.Sleep(c.gap)
				}
				wg.Wait()
				assert.Equal(t, c.primary, s.Stats().OverPrimary == 1)
				assert.Equal(t, !c.primary, s.Stats().OverSecondary == 1)
			})
		})
	}
}
