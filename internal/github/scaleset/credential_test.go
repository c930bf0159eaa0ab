package scaleset

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

func TestRenewedTokenIsKeptThoughAFileIsUnchangedOrMissing(t *testing.T) {
	for _, status := range []int{http.StatusNotModified, http.StatusNotFound} {
		var rejections atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer new" {
				w.WriteHeader(status)
				return
			}
			rejections.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		}))
		t.Cleanup(server.Close)
		api, err := url.Parse(server.URL)
		require.NoError(t, err)
		client := New(Config{
			API: api, Path: "repos/acme/app", HTTP: server.Client,
			Credential: Credential{Token: profile.NewSecret("expired")},
			Renew: func(context.Context) (Credential, error) {
				return Credential{Token: profile.NewSecret("new")}, nil
			},
		})
		for range 3 {
			_, err := client.Entry(t.Context(), "pitcrew.yml", "", Entry{etag: `"1"`})
			assert.Equal(t, status == http.StatusNotFound, denied(err, OpReadFile, http.StatusNotFound), "%d: %v", status, err)
		}
		assert.EqualValues(t, 1, rejections.Load(), "status %d", status)
	}
}
