package main

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const patience = time.Minute

// A host runs the command against a simulated GitHub on loopback.
type host struct {
	*testing.T
	github   *githubtest.Server
	url, dir string
	env      []string
}

func newHost(t *testing.T, engine string) host {
	t.Helper()
	h := host{T: t, github: githubtest.New(githubtest.Options{}), dir: t.TempDir()}
	server := httptest.NewServer(h.github)
	t.Cleanup(server.Close)
	h.url = server.URL + "/acme/app"
	h.env = []string{"GITHUB_TOKEN=" + h.github.Token(), "DOCKER_HOST=" + engine, "HOME=" + h.dir}
	return h
}

func (h host) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(h.Context(), 2*patience)
	h.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "pitcrew", args...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}

// start runs a manager. Its second result signals it, and waits for a line of its output.
func (h host) start(args ...string) (*exec.Cmd, func(os.Signal, string)) {
	cmd := h.command(append([]string{"run"}, args...)...)
	output, err := cmd.StdoutPipe()
	require.NoError(h, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(h, cmd.Start())
	lines := bufio.NewScanner(output)
	return cmd, func(signal os.Signal, want string) {
		require.NoError(h, cmd.Process.Signal(signal))
		for lines.Scan() {
			h.Log(lines.Text())
			assert.NotContains(h, lines.Text(), h.github.Token())
			if strings.Contains(lines.Text(), want) {
				return
			}
		}
		require.FailNow(h, "the output ended without "+want)
	}
}

func (h host) awaitStatus(pattern string) { h.awaitPrinted(pattern, "status") }

// awaitPrinted repeats a command until what it prints matches a pattern, whatever its exit status.
func (h host) awaitPrinted(pattern string, args ...string) {
	require.EventuallyWithT(h, func(t *assert.CollectT) {
		out, _ := h.command(args...).CombinedOutput()
		assert.Regexp(t, pattern, string(out))
	}, patience, 50*time.Millisecond)
}

// runnerImage returns an image whose runner is this program.
func runnerImage(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	return standintest.Image(t, standin.Options{RunScript: "#!/bin/sh\nexec /bin/runner\n", Programs: map[string]string{"/bin/runner": self}})
}

const noSignal = syscall.Signal(0)

func TestFlagsAloneServeTheUsualLabelsAndNameAnAbsentEngine(t *testing.T) {
	h := newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	manager, expect := h.start("--url", h.url, "--labels", "gpu", "--listen", "off")
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	expect(noSignal, "pitcrew  runs-on: [pitcrew, self-hosted, linux, "+arch+", gpu]")
	h.awaitStatus(`pitcrew +\? +\? +\? +\? .* failing: .*absent\.sock`)

	second := h.command("run", "--url", h.url, "--listen", "off")
	out, _ := second.CombinedOutput()
	assert.Equal(t, 1, second.ProcessState.ExitCode(), "%s", out)
	expect(syscall.SIGHUP, "reloaded")

	out, err := h.command("status", "--json").Output()
	require.NoError(t, err)
	var status lifecycle.Status
	require.NoError(t, json.Unmarshal(out, &status))
	assert.Equal(t, 4, status.Pools[0].Max)

	expect(syscall.SIGTERM, "send SIGTERM again")
	require.NoError(t, manager.Wait())
	h.awaitStatus("^no manager is running")
}

func TestAJobOutlivesADetachAndIsDrainedByTheNextManager(t *testing.T) {
	image := runnerImage(t)
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(image, "", "")

	manager, expect := h.start("--log-format", "json")
	expect(noSignal, `"profile":"small","runs_on":["small"]`)
	h.awaitStatus("ready")
	job := h.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"small"}})
	defer job.Finish()
	expect(noSignal, "job started")
	h.awaitStatus(`small +1 +0 +0 +0 +0 +ready`)
	expect(syscall.SIGINT, "waiting for jobs to finish")
	h.awaitStatus("shutting down")
	expect(syscall.SIGINT, "detaching")
	require.NoError(t, manager.Wait())

	manager, expect = h.start()
	h.awaitStatus(`small +1 +0 `)
	expect(syscall.SIGTERM, "waiting for jobs to finish")
	job.Finish()
	expect(noSignal, "job finished")
	require.NoError(t, manager.Wait())
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	assert.Empty(t, h.github.Runners())
}
