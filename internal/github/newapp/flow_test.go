package newapp

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func start(t *testing.T, targetURL string, client *http.Client) *Flow {
	t.Helper()
	target, err := ParseTarget(targetURL)
	require.NoError(t, err)
	flow, err := Start(t.Context(), Options{Target: target, KeyDir: t.TempDir(), HTTPClient: client, Report: func(err error) { t.Error(err) }})
	require.NoError(t, err)
	t.Cleanup(flow.Close)
	return flow
}

// confirm posts a flow's manifest as a browser does, and returns the address to paste.
func confirm(t *testing.T, flow *Flow, github *githubtest.Server) <-chan string {
	t.Helper()
	target := flow.options.Target
	text, err := json.Marshal(target.manifest(flow.name, flow.origin+returnPath))
	require.NoError(t, err)
	browser := github.Client()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	answer, err := browser.PostForm(target.appSettings(organization, target.owner())+"/new", url.Values{"manifest": {string(text)}})
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	require.Equal(t, http.StatusFound, answer.StatusCode)
	pasted := make(chan string, 1)
	pasted <- answer.Header.Get("Location")
	return pasted
}

func TestEachKindOfServerHasItsOwnAddresses(t *testing.T) {
	for origin, page := range map[string]string{
		"https://github.com":       "/apps/",
		"https://acme.ghe.com":     "/apps/acme/",
		"https://git.example:8443": "/github-apps/",
	} {
		github := githubtest.New(githubtest.Options{})
		flow := start(t, origin+"/Acme/App", github.Client())
		app, err := flow.Create(t.Context(), confirm(t, flow, github))
		require.NoError(t, err)
		assert.Equal(t, origin+page+app.Name+"/installations/new", app.InstallURL)
		require.True(t, github.InstallApp(app.Name, "acme/app"))
		require.NoError(t, flow.AwaitInstallation(t.Context(), app))
	}
}

func TestAKeyThatCannotBeSavedAnywhereLeadsToTheAppsSettings(t *testing.T) {
	github := githubtest.New(githubtest.Options{})
	flow := start(t, "https://github.com/acme", github.Client())
	require.NoError(t, os.Remove(flow.options.KeyDir))
	t.Setenv("TMPDIR", filepath.Join(flow.options.KeyDir, "absent"))
	_, err := flow.Create(t.Context(), confirm(t, flow, github))
	require.ErrorContains(t, err, "Generate another key at https://github.com/organizations/acme/settings/apps/"+flow.name)
}

func TestANameFitsGitHubsLimitAndKeepsItsSuffix(t *testing.T) {
	for owner, want := range map[string]string{
		"acme":                            "pitcrew-acme-k7q2m",
		strings.Repeat("a", 39):           "pitcrew-aaaaaaaaaaaaaaaaaaaa-k7q2m",
		strings.Repeat("a", 19) + "-labs": "pitcrew-aaaaaaaaaaaaaaaaaaa-k7q2m",
	} {
		assert.Equal(t, want, appName(owner, "k7q2m"))
		assert.LessOrEqual(t, len(want), maxName)
	}
}

func TestACodeIsFoundInWhatPeoplePaste(t *testing.T) {
	const code = "a180b1a3d263c81bc6441d7b"
	for _, line := range []string{
		"http://127.0.0.1:4000/created?code=" + code + "&state=S",
		"127.0.0.1:4000/created?state=S&code=" + code + "#",
		"\u200b<http://127.0.0.1:4000/created?code=" + code + ">",
		`http://127.0.0.1:4000/created\?code\=` + code + `\&state\=S`,
		" " + code + "\r",
	} {
		assert.Equal(t, code, findCode(line), line)
	}
	for _, line := range []string{"", "yes", "http://127.0.0.1:4000/?state=S", "?code=../../user", "?zipcode=12345"} {
		assert.Empty(t, findCode(line), line)
	}
}
