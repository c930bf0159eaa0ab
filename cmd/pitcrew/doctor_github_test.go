package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/cli/doctor"
)

// withoutEngine returns a host on which the backend is always at fault, which must hide no other.
func withoutEngine(t *testing.T) host {
	t.Helper()
	return newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
}

// withHeader returns a repository's URL at a server that adds a header to every answer of h's GitHub.
func (h host) withHeader(name string, value func() string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value())
		h.github.ServeHTTP(w, r)
	}))
	h.Cleanup(server.Close)
	return server.URL + "/acme/app"
}

func (h host) withClock(lead time.Duration) string {
	return h.withHeader("Date", func() string { return time.Now().Add(-lead).UTC().Format(http.TimeFormat) })
}

func TestDoctorBlamesEachFaultAtGitHubOnce(t *testing.T) {
	token := func(h *host, grant githubtest.Grant) { h.env = append(h.env, "GITHUB_TOKEN="+h.github.AddToken(grant)) }
	group := func(g githubtest.RunnerGroup) func(*host) {
		return func(h *host) {
			g.Scope, g.Name, h.url = "acme", "Default", strings.TrimSuffix(h.url, "/app")
			h.github.AddRunnerGroup(g)
			h.github.SetVisibility("acme/site", githubtest.Public)
		}
	}
	refuse := func(op githubtest.Op, status int) func(*host) {
		return func(h *host) {
			h.url = strings.TrimSuffix(h.url, "/app")
			h.github.Intercept(func(c githubtest.Call) (f githubtest.Fault) {
				if c.Op == op {
					f.Status = status
				}
				return f
			})
		}
	}
	for name, c := range map[string]struct {
		spoil   func(*host)
		keys    string
		check   doctor.Check
		verdict doctor.Verdict
		want    string
	}{
		"no token":        {func(h *host) { h.env = append(h.env, "GITHUB_TOKEN=") }, "", doctor.Credentials, doctor.Fault, "GITHUB_TOKEN is empty or not set -> export it"},
		"revoked token":   {func(h *host) { h.github.RevokeToken(h.github.Token()) }, "", doctor.Credentials, doctor.Fault, "401 .* -> the token was rejected"},
		"read-only token": {func(h *host) { token(h, githubtest.Grant{ReadOnly: true}) }, "", doctor.Credentials, doctor.Fault, `403 .* -> .*"Administration"`},
		"expiring token": {func(h *host) {
			h.url = h.withHeader("GitHub-Authentication-Token-Expiration", func() string { return time.Now().AddDate(0, 0, 13).UTC().Format(time.DateTime + " UTC") })
		}, "", doctor.Credentials, doctor.Warning, "the token expires on"},
		"outage":             {refuse(githubtest.OpRegistrationToken, http.StatusServiceUnavailable), "", doctor.Connection, doctor.Fault, "503"},
		"rate limit":         {refuse(githubtest.OpRegistrationToken, http.StatusTooManyRequests), "", doctor.Connection, doctor.Fault, "rate limited"},
		"no such repository": {func(h *host) { h.github.SetVisibility("acme/app", githubtest.Missing) }, "", doctor.Scope, doctor.Fault, "does not exist"},
		"public repository":  {func(h *host) { h.github.SetVisibility("acme/app", githubtest.Public) }, "", doctor.Scope, doctor.Fault, "is public.* -> make it private"},
		"no such group":      {group(githubtest.RunnerGroup{}), "runner_group: gpu", doctor.RunnerGroup, doctor.Fault, `no runner group "gpu" -> create it`},
		"open group":         {group(githubtest.RunnerGroup{}), "", doctor.GroupPolicy, doctor.OK, "except public ones"},
		"nothing selected":   {group(githubtest.RunnerGroup{Selected: []string{}}), "", doctor.GroupPolicy, doctor.Fault, "selected repositories, and none"},
		"some selected":      {group(githubtest.RunnerGroup{Selected: []string{"acme/app"}}), "", doctor.GroupPolicy, doctor.Warning, "only from acme/app"},
		"public selected":    {group(githubtest.RunnerGroup{Selected: []string{"acme/app", "acme/site"}}), "", doctor.GroupPolicy, doctor.Warning, "refuses public .* selected: acme/site"},
		"only public":        {group(githubtest.RunnerGroup{Selected: []string{"acme/site"}}), "", doctor.GroupPolicy, doctor.Fault, "only public ones are selected"},
		"public allowed":     {group(githubtest.RunnerGroup{AllowPublic: true}), "", doctor.GroupPolicy, doctor.Warning, "forks can run"},
		"no workflow":        {group(githubtest.RunnerGroup{Workflows: []string{}}), "", doctor.GroupPolicy, doctor.Fault, "selected workflows, and none"},
		"one workflow":       {group(githubtest.RunnerGroup{Workflows: []string{"acme/app/ci.yml@main"}}), "", doctor.GroupPolicy, doctor.Warning, "only the jobs of acme/app/ci.yml"},
		"unreadable policy":  {refuse(githubtest.OpReadGroups, http.StatusForbidden), "", doctor.GroupPolicy, doctor.Unknown, "403"},
		"enterprise": {func(h *host) {
			h.url = strings.Replace(h.url, "acme/app", "enterprises/mega", 1)
			h.github.AddRunnerGroup(githubtest.RunnerGroup{Scope: "enterprises/mega", Name: "gpu", Selected: []string{"acme"}})
		}, "runner_group: GPU", doctor.GroupPolicy, doctor.OK, "only from acme"},
		"secrets for some": {group(githubtest.RunnerGroup{Selected: []string{"acme/app"}}), "env: {NPM_TOKEN: x}", doctor.GroupPolicy, doctor.OK, "only from acme/app"},
		"secrets for all":  {group(githubtest.RunnerGroup{}), "env: {NPM_TOKEN: x}", doctor.GroupPolicy, doctor.Warning, "profiles small, large may hold secrets"},
		"clock ahead":      {func(h *host) { h.url = h.withClock(time.Hour) }, "", doctor.Clock, doctor.Fault, "ahead of GitHub's"},
		"clock behind":     {func(h *host) { h.url = h.withClock(-3 * time.Minute) }, "", doctor.Clock, doctor.Warning, "behind GitHub's"},
		"no date":          {func(h *host) { h.url = h.withHeader("Date", func() string { return "" }) }, "", doctor.Clock, doctor.Unknown, "no date"},
		"empty wildcard":   {func(h *host) { h.url = strings.TrimSuffix(h.url, "app") + "*" }, "", doctor.Scope, doctor.Fault, "matches no repository"},
		"wildcard": {func(h *host) {
			h.url = strings.TrimSuffix(h.url, "app") + "*"
			h.github.AddRepository(githubtest.Repository{Name: "acme/found"})
		}, "", doctor.Scope, doctor.OK, "acme/found: the repository exists"},
	} {
		t.Run(name, func(t *testing.T) {
			h := withoutEngine(t)
			c.spoil(&h)
			h.writeConfig("github: {url: %q}\nprofiles: {small: {%s}, large: {%[2]s}}", h.url, c.keys)
			faults := []doctor.Check{doctor.Backend}
			if c.verdict == doctor.Fault {
				faults = []doctor.Check{c.check, doctor.Backend}
			}
			h.doctor().says(c.check, c.verdict, c.want).blames(faults...).says(doctor.Backend, doctor.Fault, "small, large: no Docker engine answers .* -> start Docker")
			assert.Empty(t, h.github.ScaleSets())
		})
	}
}

func TestDoctorTellsAnAppsWrongKeyFromAWrongClock(t *testing.T) {
	h := withoutEngine(t)
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	require.NoError(t, os.WriteFile(filepath.Join(h.dir, "app.pem"), text, 0o600))
	const config = "github: {url: %q, app: {client_id: Iv1.made, private_key_file: app.pem}}\nprofiles: {small: {}}"

	h.writeConfig(config, h.withClock(4*time.Minute))
	h.doctor().blames(doctor.Clock, doctor.Backend)
	h.writeConfig(config, h.url)
	h.doctor().blames(doctor.Credentials, doctor.Backend).says(doctor.Credentials, doctor.Fault, "the App's key was rejected")
	h.github.AddApp(githubtest.App{ClientID: "Iv1.made", PublicKey: &key.PublicKey, Installations: map[int64]githubtest.Grant{1: {}}})
	h.doctor().blames(doctor.Backend)
}

func TestDoctorSignsInWithTheServicesTokenFile(t *testing.T) {
	h := withoutEngine(t)
	h.env = append(h.env, "GITHUB_TOKEN=")
	h.configure("runner", "", "")
	h.write("token", h.github.Token())
	assert.Regexp(t, `ok +credentials`, h.exits(1, "doctor", "--token-file", "token"))
}
