package web

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestReadinessNamesProfilesOnLoopbackAlone(t *testing.T) {
	status := func(context.Context) (lifecycle.Status, error) {
		health := lifecycle.Health{Condition: lifecycle.Connecting, Reason: lifecycle.ReasonStarting}
		return lifecycle.Status{Pools: []lifecycle.PoolStatus{{Profile: "linux", Health: health}}}, nil
	}
	for listen, want := range map[string]string{
		"127.0.0.1:8080": "linux: connecting (starting)\n",
		"[::]:8080":      "connecting (starting)\n",
	} {
		routes := NewSite(status, nil, nil).Routes(listen)
		answer := httptest.NewRecorder()
		routes.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/readyz", http.NoBody))
		assert.Equal(t, http.StatusServiceUnavailable, answer.Code, listen)
		assert.Equal(t, want, answer.Body.String(), listen)
	}
}

func TestAServerThatSaysLoopbackAndListensBeyondItGivesNothingAway(t *testing.T) {
	status := func(context.Context) (lifecycle.Status, error) {
		health := lifecycle.Health{Condition: lifecycle.Connecting, Reason: lifecycle.ReasonStarting}
		return lifecycle.Status{Pools: []lifecycle.PoolStatus{{Profile: "linux", Health: health}}}, nil
	}
	routes := NewSite(status, nil, nil).Routes("127.0.0.1:8080")
	onLAN := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 8080})
	for path, want := range map[string]int{"/metrics": http.StatusForbidden, "/readyz": http.StatusServiceUnavailable} {
		answer := httptest.NewRecorder()
		routes.ServeHTTP(answer, httptest.NewRequestWithContext(onLAN, http.MethodGet, "http://localhost"+path, http.NoBody))
		assert.Equal(t, want, answer.Code, path)
		assert.NotContains(t, answer.Body.String(), "linux", path)
	}
}
