package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

// exits runs a command, checks its exit status, and returns its output.
func (h host) exits(status int, args ...string) string {
	h.Helper()
	cmd := h.command(args...)
	out, _ := cmd.CombinedOutput()
	h.Logf("pitcrew %v\n%s", args, out)
	require.Equal(h, status, cmd.ProcessState.ExitCode())
	return string(out)
}

// configure writes a config with one profile, whose workers reach the simulator on loopback.
func (h host) configure(image, top, keys string) {
	require.NoError(h, os.WriteFile(filepath.Join(h.dir, "pitcrew.yml"), fmt.Appendf(nil,
		"github: {url: %q}\nprofiles:\n  small: {image: %q, docker: {network: host}, %s}\nlisten: off\n%s", h.url, image, keys, top), 0o600))
}

// running returns a job that a worker has taken.
func (h host) running() *githubtest.Job {
	job := h.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"small"}})
	h.Cleanup(job.Finish)
	require.Eventually(h, func() bool { return job.State().Phase == githubtest.Running }, patience, 10*time.Millisecond)
	h.awaitStatus(`small +1 `)
	return job
}

func TestAnOperatorReloadsRemovesAndDrains(t *testing.T) {
	image := runnerImage(t)
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(image, "", "max: 2")
	manager, expect := h.start()
	h.awaitStatus("ready")

	h.configure(image, "", "max: many")
	assert.Regexp(t, `^pitcrew.yml:3:\d+: profiles.small.max .*\nNothing has changed`, h.exits(2, "reload"))
	expect(noSignal, "reload refused") // the command's, which would pass for the signal's
	expect(syscall.SIGHUP, "reload refused")
	h.configure(image, "", "max: 3, schedule: {name: always, stopped: 1}")
	assert.Equal(t, "profile small: changes max from 2 to 3, schedule\nA reload from pitcrew.yml would make 1 change.\n", h.exits(0, "reload", "--dry-run"))
	assert.Contains(t, h.exits(0, "reload"), "Reloaded from pitcrew.yml, with 1 change.")
	h.awaitStatus(`(?s)small +0 +0 +0 +1 +0 +ready.*small +always +3 +0 +1\n`)

	worker := h.running().State().Runner
	assert.Regexp(t, worker+` +small +\S+ +busy `, h.exits(0, "status", "--workers"))
	assert.Contains(t, h.exits(2, "remove", "absent"), "status --workers")
	assert.Contains(t, h.exits(1, "remove", worker), "was not removed")
	h.exits(0, "remove", worker, "--force")
	assert.NotContains(t, h.exits(0, "status", "--workers"), worker)

	assert.Contains(t, h.exits(2, "pause", "smal"), "the nearest is small")
	assert.Contains(t, h.exits(2, "pause", "windows"), `no profile "windows": choose from small`)
	h.exits(0, "pause", "small")
	h.awaitStatus(`small +0 +0 +0 +0 .*paused`)
	h.exits(0, "resume")
	h.awaitStatus("ready")

	job := h.running()
	drain := h.command("drain", "--wait")
	out, err := drain.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, drain.Start())
	lines := bufio.NewReader(out)
	for _, want := range []string{"Every profile is paused", "Waiting for "} {
		line, _ := lines.ReadString('\n')
		require.Contains(t, line, want)
	}
	job.Finish()
	rest, _ := io.ReadAll(lines)
	require.NoError(t, drain.Wait())
	assert.Contains(t, string(rest), "No workers are left.")
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	assert.Empty(t, h.github.Runners())

	assert.Contains(t, h.exits(1, "teardown", "--yes"), "stop it first")
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
	assert.Regexp(t, `(?s)scale set small at .*add --yes`, h.exits(2, "teardown"))
	assert.Len(t, h.github.ScaleSets(), 1)
	h.exits(0, "teardown", "--yes")
	assert.Empty(t, h.github.ScaleSets())
}

func TestTeardownFailsAJobOnlyByForce(t *testing.T) {
	image := runnerImage(t)
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(image, "shutdown: detach", "hot: 1")
	manager, expect := h.start()
	h.awaitStatus("ready")
	job := h.running()
	h.awaitStatus(`small +1 +1 `)
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())

	h.configure(image, "shutdown: terminate", "")
	patient := h.command("teardown", "--yes")
	require.NoError(t, patient.Start())
	require.Eventually(t, func() bool { return len(h.github.Runners()) < 2 }, patience, 10*time.Millisecond, "the idle worker goes")
	require.NoError(t, patient.Process.Signal(os.Interrupt))
	require.Error(t, patient.Wait())
	assert.Equal(t, githubtest.Running, job.State().Phase)

	assert.Contains(t, h.exits(0, "teardown", "--yes", "--force"), "fails their jobs")
	assert.Equal(t, githubtest.Lost, job.State().Phase)
	assert.Empty(t, h.github.ScaleSets())
}
