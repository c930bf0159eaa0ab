package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart/faketarttest"
)

const macImage = "registry.example/acme/macos:latest"

// A mac is a host with the stand-in for Tart, and no Docker.
type mac struct {
	host
	tart *faketarttest.Tart
}

func newMac(t *testing.T) mac {
	t.Helper()
	m := mac{newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock")), faketarttest.Install(t, faketarttest.Options{})}
	runner, err := exec.LookPath("runner")
	require.NoError(t, err)
	m.tart.Publish(macImage, faketart.Image{Files: map[string]string{
		"actions-runner/run.sh": fmt.Sprintf("#!/bin/sh\nunset %s\nexec '%s'\n", faketart.HostVariable, runner),
	}})
	return m
}

// serve writes a config whose profiles run in one Tart home.
func (m mac) serve(home string, profiles ...string) {
	text := fmt.Sprintf("github: {url: %q}\nmin_free_disk: off\nlisten: off\nprofiles:\n", m.url)
	for _, name := range profiles {
		text += fmt.Sprintf("  %s: {backend: tart, image: %q, tart: {path: %q, home: %q}}\n", name, macImage, m.tart.Path, home)
	}
	require.NoError(m, os.WriteFile(filepath.Join(m.dir, "pitcrew.yml"), []byte(text), 0o600))
}

func (m mac) awaitPhase(phase githubtest.Phase, n int, jobs ...*githubtest.Job) []*githubtest.Job {
	m.Helper()
	in := func() []*githubtest.Job {
		return slices.DeleteFunc(slices.Clone(jobs), func(job *githubtest.Job) bool { return job.State().Phase != phase })
	}
	require.Eventually(m, func() bool { return len(in()) == n }, patience, 10*time.Millisecond, "%d jobs %s", n, phase)
	return in()
}

func (m mac) assertNoWorkerIsLeft(jobs ...*githubtest.Job) {
	m.Helper()
	assert.Empty(m, m.github.Runners())
	out, err := m.tart.Command("list", "--source", "local", "--quiet").Output()
	require.NoError(m, err)
	for _, job := range jobs {
		assert.NotContains(m, string(out), job.State().Runner)
	}
}

func (m mac) backendsOnRecord() string {
	text, err := os.ReadFile(filepath.Join(m.dir, ".local", "state", "pitcrew", "backends.json"))
	require.NoError(m, err)
	return string(text)
}

func kill(t *testing.T, manager *exec.Cmd) {
	t.Helper()
	require.NoError(t, manager.Process.Kill())
	require.Error(t, manager.Wait())
}

func TestThreeMacOSJobsOutliveAKillOnTwoVMsAtMost(t *testing.T) {
	m := newMac(t)
	m.serve(m.tart.Home, "ios", "macos")
	m.exits(0, "validate")
	assert.Empty(t, m.tart.Calls())

	manager, _ := m.start()
	m.awaitStatus(`(?s)ios .*ready.*macos .*ready.*Free disk: \d`)
	var jobs []*githubtest.Job
	for _, label := range []string{"ios", "macos", "macos"} {
		jobs = append(jobs, m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{label}}))
	}
	first := m.awaitPhase(githubtest.Running, 2, jobs...)
	kill(t, manager)

	manager, expect := m.start()
	m.awaitStatus(`(?s)withheld: .*macos_vms +2 +2 `)
	for _, job := range first {
		assert.Equal(t, githubtest.Running, job.State().Phase)
		job.Finish()
	}
	m.awaitPhase(githubtest.Succeeded, 2, jobs...)
	m.awaitPhase(githubtest.Running, 1, jobs...)[0].Finish()
	m.awaitPhase(githubtest.Succeeded, 3, jobs...)
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
	assert.Equal(t, 2, m.tart.PeakMacOS())
	m.assertNoWorkerIsLeft(jobs...)
}

func TestAProfileRemovedWhileTheManagerWasDownDrainsOnItsOldBackend(t *testing.T) {
	m := newMac(t)
	m.serve(m.tart.Home, "small")
	manager, _ := m.start()
	m.awaitStatus("ready")
	job := m.running()
	kill(t, manager)

	m.serve(filepath.Join(m.dir, "other"), "large")
	manager, expect := m.start()
	m.awaitStatus(`small +1 .*draining`)
	assert.Contains(t, m.backendsOnRecord(), m.tart.Home)
	job.Finish()
	expect(noSignal, "no worker is left on the Tart home "+m.tart.Home)
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	m.assertNoWorkerIsLeft(job)
	assert.NotContains(t, m.backendsOnRecord(), m.tart.Home)
}

func TestAnEngineThatHasGoneDoesNotHoldTeardownUp(t *testing.T) {
	m := newMac(t)
	m.configure("runner", "", "")
	manager, expect := m.start()
	m.awaitStatus(`(?s)failing.*Free disk: \?`)
	m.exits(0, "reload", "--dry-run")
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())

	m.serve(m.tart.Home, "macos")
	assert.Regexp(t, `warning: the Docker engine at \S+absent.sock, which no profile uses any more, is left`, m.exits(0, "teardown", "--yes"))
	assert.Empty(t, m.github.ScaleSets())
	assert.NotContains(t, m.backendsOnRecord(), "absent.sock")
}

func TestATartProfilesEnvReachesItsRunnerAndNoLog(t *testing.T) {
	const secret = `it's "$(secret)"`
	m := newMac(t)
	runner, err := exec.LookPath("runner")
	require.NoError(t, err)
	seen := filepath.Join(t.TempDir(), "seen")
	m.tart.Publish(macImage, faketart.Image{Files: map[string]string{
		"actions-runner/run.sh": fmt.Sprintf("#!/bin/sh\nprintenv TZ NPM_TOKEN >'%s'\nunset %s\nexec '%s'\n", seen, faketart.HostVariable, runner),
	}})
	m.write("npm", secret+"\n")
	m.writeConfig("github: {url: %q}\nmin_free_disk: off\nlisten: off\nprofiles:\n"+
		"  small: {backend: tart, image: %q, tart: {path: %q, home: %q}, env: {TZ: Europe/Paris, NPM_TOKEN: {file: npm}}}\n",
		m.url, macImage, m.tart.Path, m.tart.Home)

	stop, _ := m.logged("run")
	m.awaitStatus("ready")
	job := m.running()
	job.Finish()
	m.awaitPhase(githubtest.Succeeded, 1, job)
	assert.NotContains(t, stop()+fmt.Sprint(m.tart.Calls()), "(secret)")
	got, err := os.ReadFile(seen)
	require.NoError(t, err)
	assert.Equal(t, "Europe/Paris\n"+secret+"\n", string(got))
}
