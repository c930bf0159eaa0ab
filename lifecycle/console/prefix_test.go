package console_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/console"
)

var ownAddress = regexp.MustCompile(`(?:href|src|action|data-live)="(/[^"]*)"`)

func TestEveryAddressStaysUnderThePrefix(t *testing.T) {
	f := withLog(t)
	for prefix, want := range map[string]string{"/": "", "/ci": "/ci", "ops/ci/": "/ops/ci", "/jobs": "/jobs", "/s": "/s", "/our ci": "/our%20ci"} {
		f.Prefix = prefix
		f.restart(token)
		link := f.Link()
		require.True(t, strings.HasPrefix(link, want+"/sign-in?"), link)
		session := f.signIn(t, link)
		require.True(t, strings.HasPrefix(session.Path, want+"/s/"), session.Path)

		pages := map[string]*httptest.ResponseRecorder{"signed out": f.visit(want + "/jobs"), "spent link": f.visit(link)}
		for _, path := range []string{"", "jobs", "jobs/1", "profiles/linux-small", "config", "nothing"} {
			pages["session /"+path] = f.visit(session.Path+path, session)
			pages["token /"+path] = f.get(want + "/" + path)
		}
		assert.Equal(t, http.StatusUnauthorized, pages["signed out"].Code)
		addresses := map[string]bool{}
		for name, page := range pages {
			for _, match := range ownAddress.FindAllStringSubmatch(page.Body.String(), -1) {
				assert.True(t, strings.HasPrefix(match[1], want+"/"), "%s leaves %s for %s", name, prefix, match[1])
				addresses[match[1]] = true
			}
		}
		for _, address := range []string{want + "/assets/console.js", want + "/jobs", session.Path + "jobs/1", session.Path + "config"} {
			assert.True(t, addresses[address], address)
			assert.Equal(t, http.StatusOK, f.get(address).Code, address)
		}
	}
}

func TestRedirectsKeepThePrefix(t *testing.T) {
	f := newFleet(t, "")
	f.Prefix = "/ci"
	for from, to := range map[string]string{
		"/ci":                   "/ci/",
		"/ci//jobs?tier=hot":    "/ci/jobs?tier=hot",
		"/ci/s/ABC":             "/ci/s/ABC/",
		"/ci/s/ABC/x/../config": "/ci/s/ABC/config",
	} {
		assert.Equal(t, to, f.get(from).Header().Get("Location"), from)
	}
	for _, outside := range []string{"/", "/jobs", "/cinema"} {
		w := f.get(outside)
		assert.Equal(t, http.StatusNotFound, w.Code, outside)
		assert.Contains(t, w.Body.String(), "The console is under /ci/")
	}
}

func TestTheZeroValueServesEveryPageToALink(t *testing.T) {
	f := &fleet{Handler: &console.Handler{}}
	assert.Equal(t, http.StatusUnauthorized, f.visit("/").Code)
	session := f.signIn(t, f.Link())
	for path, want := range map[string]string{
		"": "There is no manager", "profiles/linux": "There is no manager", "jobs": "History is off", "jobs/1": "History is off", "config": "There is no config file",
	} {
		assert.Contains(t, f.visit(session.Path+path, session).Body.String(), want, path)
	}
}

func TestABrowserUsesTheConsoleUnderAPrefix(t *testing.T) {
	f := withLog(t)
	f.Prefix = "/ops/ci"
	b := browse(t, f)
	require.True(t, strings.HasPrefix(b.root, "/ops/ci/s/"), b.root)
	f.change(func(s *lifecycle.Status) error {
		s.Warnings = []string{"news from the manager"}
		return nil
	})
	b.await("main", "from the manager")
	assert.Empty(t, b.complaints(), "the assets load")
	b.inspect("prefix", "/")

	eval[bool](b, `location.assign("/ops/ci/jobs/1"), true`)
	b.awaitPage("private output")
	assert.Equal(t, b.root+"/jobs/1", eval[string](b, `location.pathname`), "a bookmark finds the session")
}
