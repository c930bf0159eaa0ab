package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// logged starts a command, and returns a function that waits for a pattern in its output and gives the first group.
func (h host) logged(args ...string) (stop func() string, await func(pattern string) string) {
	log, err := os.CreateTemp(h.TempDir(), "log")
	require.NoError(h, err)
	defer log.Close()
	cmd := h.command(args...)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(h, cmd.Start())
	text := func() string {
		data, _ := os.ReadFile(log.Name())
		return string(data)
	}
	stop = func() string {
		require.NoError(h, cmd.Process.Signal(syscall.SIGINT))
		require.NoError(h, cmd.Wait(), text())
		return text()
	}
	return stop, func(pattern string) string {
		require.EventuallyWithT(h, func(t *assert.CollectT) { assert.Regexp(t, pattern, text()) }, patience, 20*time.Millisecond)
		return regexp.MustCompile(pattern).FindStringSubmatch(text())[1]
	}
}

// get returns an answer's status code and body.
func (h host) get(url, token string) string {
	request, err := http.NewRequestWithContext(h.Context(), http.MethodGet, url, nil)
	require.NoError(h, err)
	request.Header.Set("Authorization", "Bearer "+token)
	return h.fetch(http.DefaultClient, request)
}

func (h host) fetch(client *http.Client, request *http.Request) string {
	response, err := client.Do(request)
	require.NoError(h, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(h, err)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

// sink is a server on loopback, with a function that waits for a request's body to hold a text.
func sink(t *testing.T) (url string, await func(text string)) {
	t.Helper()
	bodies := make(chan string, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	t.Cleanup(server.Close)
	return server.URL, func(text string) {
		for body := ""; !strings.Contains(body, text); {
			select {
			case body = <-bodies:
			case <-time.After(patience):
				require.FailNow(t, "no request held "+text)
			}
		}
	}
}

func TestAJobsEvidenceOutlivesItsWorkerAndItsManager(t *testing.T) {
	const token, hookPath = "made-up-listen-token", "/made-up-hook-path"
	m := newMac(t)
	leak := filepath.Join(t.TempDir(), "jit")
	runner, err := exec.LookPath("runner")
	require.NoError(t, err)
	m.tart.Publish(macImage, faketart.Image{Files: map[string]string{"actions-runner/run.sh": fmt.Sprintf(
		"#!/bin/sh\nunset %s\nprintf %%s \"$ACTIONS_RUNNER_INPUT_JITCONFIG\" >'%s'\nexec '%s'\n", faketart.HostVariable, leak, runner)}})
	webhook, alerted := sink(t)
	collector, forwarded := sink(t)
	m.env = append(m.env, "TOKEN="+token, "HOOK="+webhook+hookPath, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector, "OTEL_EXPORTER_OTLP_COMPRESSION=none")
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "pitcrew.yml"), fmt.Appendf(nil,
		"github: {url: %q}\nstate_dir: state\nmin_free_disk: off\nlisten: 127.0.0.1:0\nlisten_token_env: TOKEN\nalerts: {url_env: HOOK, on: job_failed}\n"+
			"profiles: {ios: {backend: tart, image: %q, tart: {path: %q, home: %q}, prerun: ': hunter2'}}", m.url, macImage, m.tart.Path, m.tart.Home), 0o600))
	assert.Contains(t, m.exits(1, "jobs"), "there is no history in")

	stop, await := m.logged("run")
	site := await(`console is open url=(\S+)`)
	m.awaitStatus("ready")
	assert.Contains(t, m.exits(0, "jobs"), "History has no jobs yet")
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Name: "un\x1b[31mit\u202e", Result: githubtest.Failed})
	m.awaitPhase(githubtest.Running, 1, job)
	worker := job.State().Runner
	require.Eventually(t, func() bool { return m.command("job", worker).Run() == nil }, patience, 50*time.Millisecond)
	var followed strings.Builder
	follower := m.command("logs", worker, "-f")
	follower.Stdout = &followed
	require.NoError(t, follower.Start())
	job.Finish()
	alerted("job_failed")
	forwarded("completed with result: Failed")
	require.NoError(t, follower.Wait())

	assert.Regexp(t, `(?s)^200 .*\npitcrew_\w+\{[^}]*profile="ios"`, m.get(site+"/metrics", token))
	assert.Regexp(t, `(?s)^200 .*ios`, m.get(site+"/", token))
	assert.Regexp(t, `(?s)^200 .*ios`, m.signIn(m.consoleLink())(""))
	assert.NoFileExists(t, filepath.Join(m.dir, "state", "console-token"))
	page := m.get(site+"/config", token)
	assert.Regexp(t, `(?s)^200 .*prerun`, page)
	for path, want := range map[string]string{"/": "^401 ", "/metrics": "^401 ", "/healthz": "^200 ok", "/readyz": "^200 ok"} {
		assert.Regexp(t, want, m.get(site+path, ""), path)
	}
	printed := stop() + page

	var jobs []history.Job
	require.NoError(t, json.Unmarshal([]byte(m.exits(0, "jobs", "--json", "--result", "failed", "--since", "1d")), &jobs))
	require.Len(t, jobs, 1)
	assert.Regexp(t, jobs[0].ID+` .* ios +acme/app +failed +cold +\d\S+ +\d\S+ +unit\n$`, m.exits(0, "jobs"))
	assert.Contains(t, m.exits(0, "jobs", "--tier", "hot"), "No job matches")
	shown := m.exits(0, "job", jobs[0].ID)
	assert.Regexp(t, `(?s)^Job unit: failed\n.*withheld \d.*Worker `+worker+`: ended`, shown)
	assert.NotContains(t, shown, "exit code")
	assert.Equal(t, shown, m.exits(0, "job", worker))
	assert.NotContains(t, m.exits(0, "job", worker, "--json"), "\u202e")
	assert.Regexp(t, `(?s)Listening for Jobs.*Running job: unit\n.*Job unit completed`, followed.String())
	assert.Equal(t, followed.String(), m.exits(0, "logs", jobs[0].ID))
	assert.Contains(t, m.exits(1, "logs", "absent"), "`pitcrew jobs` lists the ids")

	jit, err := os.ReadFile(leak)
	require.NoError(t, err)
	require.NotEmpty(t, jit)
	state, stored := os.DirFS(filepath.Join(m.dir, "state")), ""
	require.NoError(t, fs.WalkDir(state, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(state, path)
			stored += string(data)
		}
		return err
	}))
	require.Contains(t, stored, jobs[0].ID)
	for _, secret := range []string{m.github.Token(), string(jit), token, hookPath, "hunter2"} {
		assert.Zero(t, strings.Count(stored+printed+followed.String(), secret), secret)
	}
}

func TestASecondRunIsRefusedBeforeItOpensAnything(t *testing.T) {
	h := newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	rival := []string{"run", "--url", h.url, "--listen", taken.Addr().String()}

	h.configure("runner", "history: off", "")
	stop, _ := h.logged("run")
	h.awaitStatus("small")
	assert.Regexp(t, `^state directory .* in use by another manager \(pid \d+ on \S+\)`, h.exits(1, rival...))
	assert.Contains(t, h.exits(1, "jobs"), "there is no history")
	stop()
	assert.Contains(t, h.exits(1, rival...), "address already in use: set listen")
}

func TestTheDemoServesLiveTrafficUntilItIsInterrupted(t *testing.T) {
	h := newHost(t, "")
	h.env = []string{"TMPDIR=" + h.dir}
	assert.Contains(t, h.exits(2, "demo", "--serve", "example.test:80"), "not a loopback address")
	stop, await := h.logged("demo", "--serve", "127.0.0.1:0")
	site, link := await(`Watch it at (\S+)/sign-in`), await(`Watch it at (\S+)\n`)
	name := await(`running +(\w+)`)
	visit := h.signIn(link)
	assert.Regexp(t, "^401 ", h.get(site+"/jobs", ""))
	require.Eventually(t, func() bool { return strings.Contains(visit("jobs"), name) }, patience, 100*time.Millisecond)
	assert.Contains(t, h.get(site+"/metrics", ""), `profile="lint"`)
	worker := await(`running +first run +on (\S+)`)
	require.Eventually(t, func() bool { return strings.Contains(visit("jobs/"+worker), "Cache hits") }, patience, 100*time.Millisecond)
	assert.Contains(t, h.get(site+"/metrics", ""), "pitcrew_mirror_size_bytes")
	assert.Contains(t, h.exits(0, strings.Fields(await(`  pitcrew (status .+)\n`))...), "lint")
	assert.Contains(t, h.exits(0, strings.Fields(await(`  pitcrew (jobs .+)\n`))...), "first run")
	stop()
	left, err := os.ReadDir(h.dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
