package console_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// withLog returns a fleet whose job 1 is named "deploy", and has printed "private output".
func withLog(t *testing.T) *fleet {
	return newFleet(t, recorded(t, func(t *testing.T, store *history.Store) {
		r := assign(store, "linux-small", github.Job{ID: "1", Name: "deploy"}, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
		require.NoError(t, r.record(t.Context(), slices.Values([]string{"private output"}), nil))
	}))
}

// visit asks for a page with no token.
func (f *fleet) visit(path string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, "http://localhost:8484"+path, nil)
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	return f.answer(r)
}

func (f *fleet) answer(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, r)
	return w
}

// signIn opens a link, and returns the session's cookie.
func (f *fleet) signIn(t *testing.T, link string) *http.Cookie {
	t.Helper()
	w := f.visit(link)
	require.Equal(t, http.StatusSeeOther, w.Code)
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	require.NoError(t, err)
	require.Equal(t, cookie.Path, w.Header().Get("Location"))
	return cookie
}

func TestEveryPageNeedsASignInAndCarriesThePolicy(t *testing.T) {
	f := withLog(t)
	session := f.signIn(t, f.Link())
	other := f.signIn(t, f.Link())
	for _, path := range []string{"", "jobs", "jobs/1", "jobs/1/log", "jobs/1/log?token=" + token, "profiles/linux-small", "config"} {
		for name, w := range map[string]*httptest.ResponseRecorder{
			"nothing":                  f.visit("/" + path),
			"the path alone":           f.visit(session.Path + path),
			"the cookie alone":         f.visit("/"+path, session),
			"another session's cookie": f.visit(session.Path+path, other),
		} {
			assert.Equal(t, http.StatusUnauthorized, w.Code, "%s with %s", path, name)
			assert.Contains(t, w.Body.String(), "pitcrew console")
			assert.NotRegexp(t, "deploy|private output", w.Body.String())
			assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'", path)
		}
		w := f.visit(session.Path+path, &http.Cookie{Name: session.Name, Value: "from-another-port"}, session)
		require.Equal(t, http.StatusOK, w.Code, path)
		for _, match := range regexp.MustCompile(`(?:href|action|data-live)="(/[^"]*)"`).FindAllStringSubmatch(w.Body.String(), -1) {
			assert.Regexp(t, "^(/assets/|"+session.Path+")", match[1], "an address on /%s leaves the session", path)
		}
	}
	assert.Equal(t, http.StatusUnauthorized, f.visit("/nothing").Code)
	assert.Equal(t, "private output\n", f.visit(session.Path+"jobs/1/log", session).Body.String())

	post := withToken("/")
	post.Method = http.MethodPost
	assert.Equal(t, http.StatusMethodNotAllowed, f.answer(post).Code)
}

func TestOnlyATokenThatTheUserKnowsIsPromptedFor(t *testing.T) {
	f := newFleet(t, "")
	for prompt, scheme := range map[bool]string{true: "Basic ", false: "Bearer "} {
		f.restart(token)
		f.AskForToken = prompt
		assert.Contains(t, f.visit("/").Header().Get("WWW-Authenticate"), scheme)
		r := httptest.NewRequest(http.MethodGet, "http://ci.example/", nil)
		r.SetBasicAuth("anyone", token)
		assert.Equal(t, http.StatusOK, f.answer(r).Code)
	}
	f.restart("")
	assert.Equal(t, http.StatusUnauthorized, f.visit("/").Code, "no token is not an empty one")
}

func TestALinkWorksOnceAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, "")
		link, late, reusable := f.Link(), f.Link(), f.ReusableLink()
		assert.NotContains(t, link, token)

		prefetch := httptest.NewRequest(http.MethodGet, link, nil)
		prefetch.Header.Set("Sec-Purpose", "prefetch;prerender")
		assert.Equal(t, http.StatusBadRequest, f.answer(prefetch).Code)
		assert.Equal(t, http.StatusBadRequest, f.answer(httptest.NewRequest(http.MethodHead, link, nil)).Code)
		time.Sleep(console.LinkLifetime - time.Second)
		assert.True(t, f.signIn(t, link).HttpOnly)
		assert.Equal(t, http.StatusForbidden, f.visit(link).Code)

		time.Sleep(time.Second)
		for _, bad := range []string{late, "/sign-in", "/sign-in?code=" + token} {
			w := f.visit(bad)
			assert.Equal(t, http.StatusForbidden, w.Code, bad)
			assert.Empty(t, w.Header().Get("Set-Cookie"))
			assert.Contains(t, w.Body.String(), "has expired or has been used")
		}
		one, another := f.signIn(t, reusable), f.signIn(t, reusable)
		assert.NotEqual(t, one.Path, another.Path)
	})
}

func TestASessionOutlastsARestartButNotItsTokenOrItsMonth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, "")
		session := f.signIn(t, f.Link())
		f.restart("another-token")
		assert.Equal(t, http.StatusUnauthorized, f.visit(session.Path, session).Code)

		f.restart(token)
		time.Sleep(29 * 24 * time.Hour)
		assert.Equal(t, http.StatusOK, f.visit(session.Path, session).Code)
		time.Sleep(24 * time.Hour)
		assert.Equal(t, http.StatusUnauthorized, f.visit(session.Path, session).Code)
		session.Value = "9" + session.Value
		assert.Equal(t, http.StatusUnauthorized, f.visit(session.Path, session).Code, "its end cannot be put off")
	})
}

// awaitPage returns once the tab, which may be on its way elsewhere, shows some text.
func (b *tab) awaitPage(text string) {
	b.t.Helper()
	require.Eventually(b.t, func() bool {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? document.body.textContent : ""`))
		return err == nil && strings.Contains(shown, text)
	}, time.Minute, 20*time.Millisecond, text)
}

func TestABrowserStaysSignedInAndShowsOtherPortsNothing(t *testing.T) {
	f := withLog(t)
	b := browseSignedOut(t, f)
	assign := func(address string) { eval[bool](b, `location.assign("`+address+`"), true`) }
	b.open("/jobs/1")
	b.awaitPage("Sign in to see this console")

	link := f.Link()
	b.open(link)
	b.awaitPage("Jobs running")
	root := eval[string](b, `document.body.dataset.root`)
	assign("/jobs/1?from=0#output")
	b.awaitPage("private output")
	assert.Equal(t, b.base+root+"/jobs/1?from=0#output", eval[string](b, `location.href`), "a bookmark finds the session")
	assign(link)
	b.awaitPage("Jobs running")

	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("sent: [" + r.Header.Get("Cookie") + r.Referer() + r.Header.Get("Authorization") + "]"))
	}))
	defer neighbour.Close()
	for _, path := range []string{"/", "/s/", "/jobs/1"} {
		b.open(root + "/")
		assign(neighbour.URL + path)
		b.awaitPage("sent: ")
		assert.Equal(t, "sent: []", eval[string](b, `document.body.textContent + document.cookie + Object.values(localStorage)`))
	}

	// A session that has ended leads to the sign-in page, and no further.
	b.open(root + "/")
	eval[bool](b, `localStorage.setItem("pitcrew-root", "/s/ENDED"), true`)
	assign("/config")
	require.Eventually(t, func() bool {
		path, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.pathname`))
		return err == nil && path == "/s/ENDED/config"
	}, time.Minute, 20*time.Millisecond)
	b.awaitPage("Sign in to see this console")
}
