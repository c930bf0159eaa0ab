package discover_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/github/discover"
)

func newRepositories(t *testing.T, opts github.Options) *discover.Repositories {
	t.Helper()
	r, err := discover.NewRepositories(opts)
	require.NoError(t, err)
	return r
}

func list(t *testing.T, r *discover.Repositories) []string {
	t.Helper()
	urls, err := r.List(t.Context())
	require.NoError(t, err)
	return urls
}

// fill gives mona n repositories, and returns their URLs.
func (w *world) fill(n int) (urls []string) {
	for i := range n {
		name := fmt.Sprintf("mona/r%03d", i)
		w.AddRepository(githubtest.Repository{Name: name})
		urls = append(urls, "https://github.com/"+name)
	}
	return urls
}

func (w *world) onSecondPage(f func() githubtest.Fault) {
	w.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Request.URL.Query().Get("page") == "2" {
			return f()
		}
		return githubtest.Fault{}
	})
}

func TestOnlyTheOwnersServableRepositoriesAreListed(t *testing.T) {
	for _, owner := range []string{"mona", "acme"} {
		simulate(t, func(t *testing.T, w *world) {
			for _, repo := range []githubtest.Repository{
				{Name: owner + "/Zoo"}, {Name: owner + "/app"}, {Name: owner + "/site"}, {Name: owner + "-labs/app"},
				{Name: owner + "/old", Archived: true}, {Name: owner + "/off", Disabled: true}, {Name: owner + "/guest", NotAdmin: true},
			} {
				w.AddRepository(repo)
			}
			w.SetVisibility(owner+"/site", githubtest.Public)
			url := "https://git.example/" + owner
			assert.Equal(t, []string{url + "/app", url + "/zoo"}, list(t, newRepositories(t, w.token(url, githubtest.Grant{}))))

			app := w.app(t, url, map[int64]githubtest.Grant{1: {Scopes: []string{owner + "-labs"}}, 2: {Scopes: []string{owner}}})
			assert.Equal(t, []string{url + "/app", url + "/guest", url + "/zoo"}, list(t, newRepositories(t, app)))
		})
	}
}

func TestEveryPageIsReadAndThenOnlyChecked(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		want := w.fill(250)
		app := w.app(t, ownerURL, map[int64]githubtest.Grant{1: {}})
		for _, opts := range []github.Options{w.token(ownerURL, githubtest.Grant{}), app} {
			r := newRepositories(t, opts)
			clear(list(t, r))
			w.answers()
			assert.Equal(t, want, list(t, r))
			assert.Equal(t, []int{304, 304, 304}, w.answers())
		}
	})
}

func TestNewRepositoryIsFoundBehindAnUnchangedFullPage(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := newRepositories(t, w.token(ownerURL, githubtest.Grant{}))
		for _, n := range []int{0, 100, 101} {
			assert.Equal(t, w.fill(n), list(t, r))
		}
	})
}

func TestDeletionBetweenPagesHidesNoOtherRepository(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		want := w.fill(150)
		w.onSecondPage(func() githubtest.Fault {
			w.SetVisibility("mona/r000", githubtest.Missing)
			return githubtest.Fault{}
		})
		assert.Equal(t, want[1:], list(t, newRepositories(t, w.token(ownerURL, githubtest.Grant{}))))
	})
}

func TestFailedPageIsAnErrorAndNeverAShorterList(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		want := w.fill(150)
		r := newRepositories(t, w.token(ownerURL, githubtest.Grant{}))
		for _, fault := range []githubtest.Fault{
			{Status: 502}, {Status: 404}, {Hang: true}, {DropReply: true}, {Status: 200}, {Status: 200, Body: "null"},
			{Status: 200, Body: `[{"full_name":"mona/a"}]`},
			{Status: 200, Body: `[{"full_name":"mona/../x","private":true,"permissions":{"admin":true}}]`},
		} {
			w.onSecondPage(func() githubtest.Fault { return fault })
			urls, err := r.List(t.Context())
			require.Error(t, err, "%+v", fault)
			assert.Nil(t, urls)
			w.Intercept(nil)
			assert.Equal(t, want, list(t, r))
		}
	})
}

func TestPagingStaysOnTheHostAndEnds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.Intercept(func(call githubtest.Call) githubtest.Fault {
			assert.Equal(t, "api.github.com", call.Request.URL.Host)
			link := `<https://elsewhere.example/api/v3/user/repos?page=2>; rel="next"`
			return githubtest.Fault{Status: 200, Body: "[]", Header: http.Header{"Link": {link}}}
		})
		_, err := newRepositories(t, w.token(ownerURL, githubtest.Grant{})).List(t.Context())
		require.ErrorContains(t, err, "over 10000 repositories")
	})
}

func TestUnfitAppNamesTheRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		grant githubtest.Grant
		id    int64
		want  string
	}{
		"not installed":   {githubtest.Grant{Scopes: []string{"acme"}}, 0, "the App is not installed on https://github.com/mona"},
		"another owner's": {githubtest.Grant{Scopes: []string{"acme"}}, 1, `belongs to "acme": correct installation_id`},
		"no permission":   {githubtest.Grant{ReadOnly: true}, 0, `the App needs the repository permission "Administration"`},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.AddRepository(githubtest.Repository{Name: "acme/app"})
				opts := w.app(t, ownerURL, map[int64]githubtest.Grant{1: c.grant})
				opts.App.InstallationID = c.id
				_, err := newRepositories(t, opts).List(t.Context())
				require.ErrorContains(t, err, c.want)
			})
		})
	}
}

func TestClassicTokenNeedsTheRepoScope(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		r := newRepositories(t, w.token(ownerURL, githubtest.Grant{}))
		w.spoil(githubtest.Fault{Status: 200, Body: "[]", Header: http.Header{"X-OAuth-Scopes": {"gist, public_repo"}}})
		_, err := r.List(t.Context())
		require.ErrorContains(t, err, "a classic token needs the repo scope")
		w.spoil(githubtest.Fault{Status: 200, Body: "[]", Header: http.Header{"X-OAuth-Scopes": {"gist, repo, workflow"}}})
		assert.Empty(t, list(t, r))
	})
}
