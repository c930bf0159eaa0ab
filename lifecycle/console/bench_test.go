package console_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/historyfill"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func BenchmarkPagesAtAMillionJobs(b *testing.B) {
	dir := b.TempDir()
	require.NoError(b, historyfill.Fill(b.Context(), dir, 1_000_000))
	f := newFleet(b, dir)
	deep, err := f.History.Jobs(b.Context(), history.Filter{Until: time.Now().Add(-25 * 24 * time.Hour)})
	require.NoError(b, err)

	for _, page := range []struct{ name, path, shows string }{
		{"overview", "/", "Set aside"},
		{"jobs", "/jobs", "Older"},
		{"jobs 25 days back", "/jobs?page=" + deep.Next, "Older"},
		{"jobs filtered", "/jobs?profile=macos&result=failed&tier=cold&since=week&name=t", "Older"},
		{"jobs with no match", "/jobs?name=nowhere", "No job matches"},
		{"job", "/jobs/" + historyfill.Worker, "Earlier lines"},
		{"profile", "/profiles/" + historyfill.Profile, "Wait by tier"},
		{"config", "/config", "hourly_cost"},
	} {
		b.Run(page.name, func(b *testing.B) {
			var w *httptest.ResponseRecorder
			for b.Loop() {
				w = httptest.NewRecorder()
				f.ServeHTTP(w, withToken(page.path))
			}
			require.Contains(b, w.Body.String(), page.shows)
		})
	}
}
