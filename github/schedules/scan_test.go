package schedules

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

func TestAFileWithAnOddNameIsRead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/api/v3/repos/acme/app/contents/x/a..b%20%23.yml?ref=one%26two":
			_, _ = io.WriteString(w, `{"encoding": "base64", "content": "aGk="}`)
		case "/api/v3/repos/acme/app/contents/x?ref=main":
			_, _ = io.WriteString(w, `[]`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	c, err := New(Options{URL: server.URL, Token: profile.NewSecret("made-up")})
	require.NoError(t, err)

	text, err := c.readFile(t.Context(), repoName{"acme", "app"}, "one&two", "x/a..b #.yml")
	require.NoError(t, err)
	assert.Equal(t, "hi", string(text))
	_, err = c.readFile(t.Context(), repoName{"acme", "app"}, "main", "x")
	assert.ErrorContains(t, err, "it is not a file")
}
