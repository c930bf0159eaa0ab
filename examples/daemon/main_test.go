package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/cli"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart/faketarttest"
)

// TestMain makes this binary the example, the pitcrew command, a runner or Tart, by the name that it is started under.
func TestMain(m *testing.M) {
	faketarttest.RunIfTart()
	testscript.Main(m, map[string]func(){
		"daemon": main,
		"pitcrew": func() {
			os.Exit(cli.Main(os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
		},
		"runner": func() {
			os.Exit(githubtest.RunRunner(context.Background(), nil, os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), os.Stdout))
		},
	})
}

func get(t *testing.T, client *http.Client, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	require.NoError(t, err)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, url)
	return string(body)
}

func TestThePitcrewCommandWorksAgainstIt(t *testing.T) {
	const image = "registry.example/acme/macos:latest"
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	github := githubtest.New(githubtest.Options{})
	server := httptest.NewServer(github)
	t.Cleanup(server.Close)
	runner, err := exec.LookPath("runner")
	require.NoError(t, err)
	tart := faketarttest.Install(t, faketarttest.Options{})
	tart.Publish(image, faketart.Image{Files: map[string]string{
		"actions-runner/run.sh": fmt.Sprintf("#!/bin/sh\nunset %s\nexec '%s'\n", faketart.HostVariable, runner),
	}})
	dir := t.TempDir()
	configure := func(most int) {
		text := fmt.Appendf(nil, "github: {url: %s/acme/app}\nmin_free_disk: off\nprofiles: {ios: {backend: tart, max: %d, image: %q, tart: {path: %q, home: %q}}}",
			server.URL, most, image, tart.Path, tart.Home)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "pitcrew.yml"), text, 0o600))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir, "GITHUB_TOKEN=" + github.Token()}
		cmd.Stderr = t.Output()
		return cmd
	}
	pitcrew := func(args ...string) string {
		out, err := command("pitcrew", args...).Output()
		require.NoError(t, err, args)
		return string(out)
	}

	configure(1)
	example := command("daemon", "-listen", "127.0.0.1:0")
	output, err := example.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, example.Start())
	github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Name: "build", Duration: time.Millisecond})
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "job \"build\": succeeded\n", line)

	assert.Regexp(t, `ios .* ready`, pitcrew("status"))
	pitcrew("pause", "ios")
	assert.Regexp(t, `ios .* paused`, pitcrew("status"))
	configure(2)
	assert.Contains(t, pitcrew("reload"), "changes max from 1 to 2")

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Jar: jar}
	link := strings.TrimSpace(pitcrew("console", "--print"))
	origin, _, underPrefix := strings.Cut(link, "/ci/")
	require.True(t, underPrefix, link)
	assert.Contains(t, get(t, browser, link), "ios")
	assert.Contains(t, get(t, browser, origin+"/ci/metrics"), `profile="ios"`)
	assert.Equal(t, "The program's own page\n", get(t, browser, origin))

	require.NoError(t, example.Process.Signal(syscall.SIGTERM))
	require.NoError(t, example.Wait())
	assert.Empty(t, github.Runners())
}
