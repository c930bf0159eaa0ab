package githubtest_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// postManifest sends a manifest with these further fields, and returns the status and the code.
func postManifest(t *testing.T, s *githubtest.Server, fields string) (status int, code string) {
	browser := s.Client()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	manifest := `{"url": "https://acme.example", "redirect_url": "http://127.0.0.1:1/back", ` + fields + `}`
	answer, err := browser.PostForm("https://github.com/organizations/acme/settings/apps/new", url.Values{"manifest": {manifest}})
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	_, code, _ = strings.Cut(answer.Header.Get("Location"), "code=")
	return answer.StatusCode, code
}

func TestAManifestIsRefusedAsGitHubRefusesIt(t *testing.T) {
	s := githubtest.New(githubtest.Options{})
	postManifest(t, s, `"name": "My App"`)
	for _, fields := range []string{
		`"name": "my-app"`,
		`"name": "` + strings.Repeat("a", 35) + `"`,
		`"name": "a", "hook_attributes": {"active": false}`,
		`"name": "a", "default_events": ["push"]`,
	} {
		status, _ := postManifest(t, s, fields)
		assert.Equal(t, http.StatusUnprocessableEntity, status, fields)
	}
	assert.Len(t, s.Apps(), 1)
}

func TestAManifestsCodeWorksOnceAndForAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := githubtest.New(githubtest.Options{})
		convert := func(code string) int {
			answer, err := s.Client().Post("https://api.github.com/app-manifests/"+code+"/conversions", "", nil)
			require.NoError(t, err)
			require.NoError(t, answer.Body.Close())
			return answer.StatusCode
		}
		_, first := postManifest(t, s, `"name": "first"`)
		_, second := postManifest(t, s, `"name": "second"`)
		assert.Equal(t, http.StatusCreated, convert(first))
		assert.Equal(t, http.StatusNotFound, convert(first))
		time.Sleep(time.Hour + time.Second)
		assert.Equal(t, http.StatusNotFound, convert(second))
	})
}
