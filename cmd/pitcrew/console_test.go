package main

import (
	"fmt"
	"html"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func (h host) consoleLink() string {
	out, err := h.command("console", "--print").Output()
	require.NoError(h, err)
	return strings.TrimSpace(string(out))
}

// signIn opens a link as a browser does. Its result gets a page, such as "jobs".
func (h host) signIn(link string) (visit func(page string) string) {
	jar, err := cookiejar.New(nil)
	require.NoError(h, err)
	browser := &http.Client{Jar: jar}
	request, err := http.NewRequestWithContext(h.Context(), http.MethodGet, link, nil)
	require.NoError(h, err)
	response, err := browser.Do(request)
	require.NoError(h, err)
	require.NoError(h, response.Body.Close())
	require.Equal(h, http.StatusOK, response.StatusCode)
	home := response.Request.URL.String()
	return func(page string) string {
		request, err := http.NewRequestWithContext(h.Context(), http.MethodGet, home+page, nil)
		require.NoError(h, err)
		return h.fetch(browser, request)
	}
}

// withConsole returns a Mac whose config has no token, and the path of its state directory.
func withConsole(t *testing.T) (mac, string) {
	m := newMac(t)
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "pitcrew.yml"), fmt.Appendf(nil,
		"github: {url: %q}\nstate_dir: state\nmin_free_disk: off\nlisten: 127.0.0.1:0\nprofiles: {ios: {backend: tart, image: %q, tart: {path: %q, home: %q}}}",
		m.url, macImage, m.tart.Path, m.tart.Home), 0o600))
	return m, filepath.Join(m.dir, "state")
}

// runJob returns a job that has ended, and whose output is in history.
func (m mac) runJob(name string) githubtest.JobState {
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Name: name, Duration: time.Millisecond})
	m.awaitPhase(githubtest.Succeeded, 1, job)
	m.awaitPrinted("Job "+name+" completed", "logs", job.State().Runner)
	return job.State()
}

// startJob returns a job that history shows as running. It runs until it is told to finish.
func (m mac) startJob(name string) *githubtest.Job {
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Name: name})
	m.awaitPhase(githubtest.Running, 1, job)
	m.awaitPrinted("Job "+name+": running", "job", job.State().Runner)
	return job
}

func readPrivate(t *testing.T, path string) string {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode(), path)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.TrimSpace(string(data))
}

func TestOnlyTheManagersUserCanReadAJobsLog(t *testing.T) {
	m, state := withConsole(t)
	stop, await := m.logged("run")
	site := await(`console is open url=(\S+)`)
	m.awaitStatus("ready")
	worker := m.runJob("private-name").Runner
	log := "jobs/" + worker + "/log"

	assert.Regexp(t, `(?s)^401 .*pitcrew console`, m.get(site+"/"+log, ""))
	for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
		page := m.get(site+path, "")
		assert.Regexp(t, "^200 ", page, path)
		assert.NotRegexp(t, "private-name|acme|"+worker, page, path)
	}

	link := m.consoleLink()
	assert.Regexp(t, `(?s)^200 .*Job private-name completed`, m.signIn(link)(log))
	assert.Regexp(t, "^403 ", m.get(link, ""))
	file := filepath.Join(state, "console-token")
	token := readPrivate(t, file)
	assert.Regexp(t, "^200 ", m.get(site+"/"+log, token))
	assert.NotContains(t, stop()+link, token)
	assert.Contains(t, m.exits(1, "console"), "no manager is running")

	stop, await = m.logged("run")
	assert.Regexp(t, "^200 ", m.get(await(`console is open url=(\S+)`)+"/"+log, token), "the token is kept")
	stop()

	require.NoError(t, os.Chmod(file, 0o644))
	stop, await = m.logged("run")
	assert.Regexp(t, "^401 ", m.get(await(`console is open url=(\S+)`)+"/"+log, token), "one that others could read is not")
	assert.NotEqual(t, token, readPrivate(t, file))
	stop()
}

func TestTheBrowserGetsItsLinkInAPrivateFile(t *testing.T) {
	m, _ := withConsole(t)
	stop, _ := m.logged("run")
	defer stop()
	m.awaitStatus("ready")

	bin, opened := t.TempDir(), filepath.Join(t.TempDir(), "argv")
	m.env = append(m.env, "DISPLAY=:0", "PATH="+bin)
	assert.Regexp(t, `(?s)no browser was opened.*Paste this link.*/sign-in`, m.exits(0, "console"))
	for _, name := range []string{"open", "xdg-open"} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \"$@\" >>'"+opened+"'\n"), 0o700))
	}
	assert.NotContains(t, m.exits(0, "console", "--print"), "Opening")
	printed, err := m.command("console").Output()
	require.NoError(t, err)

	var argv []byte
	require.Eventually(t, func() bool {
		argv, _ = os.ReadFile(opened)
		return len(argv) > 0
	}, patience, 10*time.Millisecond)
	require.Regexp(t, `^/\S+/state/sign-in.html\n$`, string(argv))
	match := regexp.MustCompile(`url=([^"]+)`).FindStringSubmatch(readPrivate(t, strings.TrimSpace(string(argv))))
	require.NotNil(t, match)
	for _, link := range []string{html.UnescapeString(match[1]), strings.TrimSpace(string(printed))} {
		assert.Regexp(t, "^200 ", m.signIn(link)("config"))
	}
}

func TestConsoleSaysWhenThereIsNone(t *testing.T) {
	h := newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	h.configure("runner", "", "")
	stop, _ := h.logged("run")
	defer stop()
	h.awaitStatus("small")
	assert.Contains(t, h.exits(1, "console"), "listen is off")
}
