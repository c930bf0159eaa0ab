package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestTheAPIIsUnderTheConsolesPrefixAndNeverOpen(t *testing.T) {
	status := func(context.Context) (lifecycle.Status, error) { return lifecycle.Status{}, nil }
	for token, want := range map[string]int{"made-up-token": http.StatusOK, "another-token": http.StatusUnauthorized, "": http.StatusNotFound} {
		site := NewSite(status, nil, nil)
		site.Console.Prefix = "/ci"
		site.Console.Token = profile.NewSecret(token)
		site.ShowPeers(func() peers.Group { return peers.Group{} })
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/ci/api/v1/status", http.NoBody)
		request.Header.Set("Authorization", "Bearer made-up-token")
		answer := httptest.NewRecorder()
		site.Routes("127.0.0.1:8080").ServeHTTP(answer, request)
		assert.Equal(t, want, answer.Code, token)
	}
}
