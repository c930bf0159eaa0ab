package main

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

// keepingHost returns a host, and an image whose runner leaves a report, and its credentials as the real one may.
func keepingHost(t *testing.T) (_ host, image string) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	const runScript = `#!/bin/sh
echo "$ACTIONS_RUNNER_INPUT_JITCONFIG" >.credentials_rsaparams
mkdir _work && echo 3 tests failed >_work/report
exec /bin/runner
`
	image = standintest.Image(t, standin.Options{RunScript: runScript, Programs: map[string]string{"/bin/runner": self}})
	return newHost(t, standintest.Engine(t).DaemonHost()), image
}

// endJob runs a job to a result, and returns its worker's name once that has gone.
func (h host) endJob(result githubtest.Phase) string {
	job := h.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"small"}, Duration: time.Millisecond, Result: result})
	require.Eventually(h, func() bool { return job.State().Phase == result }, patience, 10*time.Millisecond)
	h.awaitRemoval(job.State().Runner)
	return job.State().Runner
}

func (h host) awaitRemoval(worker string) {
	require.EventuallyWithT(h, func(t *assert.CollectT) {
		workers, err := h.command("status", "--workers").Output()
		require.NoError(t, err)
		assert.NotContains(t, string(workers), worker)
	}, patience, 50*time.Millisecond)
}

func TestAFailedJobsFilesAreKeptAcrossARestartUntilTeardown(t *testing.T) {
	t.Parallel()
	h, image := keepingHost(t)
	h.configure(image, "min_free_disk: off", "max: 1, keep_failed: 30m")
	stop, await := h.logged("run")
	failed := h.endJob(githubtest.Failed)
	await("(pitcrew shell " + failed + ")")
	passed := h.endJob(githubtest.Succeeded)
	h.awaitStatus(`(?s)small +0 +0 +0 +0 +0 +ready.*pitcrew shell ` + failed + ` +small +\d+m`)
	assert.Contains(t, h.exits(1, "shell", passed), "its files are not kept")
	assert.Regexp(t, "\nThe job's files are kept until .*: pitcrew shell "+failed+"\n$", h.exits(0, "job", failed))
	assert.Contains(t, h.exits(0, "job", failed, "--json"), `"kept"`)
	assert.NotContains(t, h.exits(0, "job", passed), "pitcrew shell")
	assert.Empty(t, h.github.Runners())
	stop()
	assert.Contains(t, h.exits(0, "job", failed), "failed", "with no manager")

	assert.Equal(t, "3 tests failed\n", h.exits(0, "shell", failed, "--", "cat", "report", "../.credentials_rsaparams"))

	h.configure(image, "min_free_disk: off", "max: 1")
	stop, _ = h.logged("run")
	h.awaitStatus("pitcrew shell " + failed)
	assert.NotContains(t, h.exits(0, "status", "--workers"), failed)
	stop()

	h.exits(0, "teardown", "--yes")
	assert.Empty(t, h.containersOf(image))
}

func TestKeptFilesExpireAndGiveWayToALowDisk(t *testing.T) {
	t.Parallel()
	h, image := keepingHost(t)
	h.configure(image, "min_free_disk: off", "keep_failed: 30m")
	stop, await := h.logged("run")
	long := h.endJob(githubtest.Failed)

	h.configure(image, "min_free_disk: off", "keep_failed: 2s")
	h.exits(0, "reload")
	short := h.endJob(githubtest.Failed)
	await("(kept for 2s: .pitcrew shell " + short + ")")
	require.Eventually(t, func() bool { return len(h.containersOf(image)) == 1 }, patience, 50*time.Millisecond)
	h.exits(0, "shell", long, "--", "cat", "report")
	stop()

	h.configure(image, "min_free_disk: 900TiB", "keep_failed: 30m")
	stop, await = h.logged("run")
	await("(removed the kept files of 1 failed job, as the disk is low)")
	assert.Empty(t, h.containersOf(image))
	stop()
}

func TestFilesAreKeptOfAJobThatFailedWithNoManagerOrRanTooLong(t *testing.T) {
	t.Parallel()
	h, image := keepingHost(t)
	h.configure(image, "min_free_disk: off\nshutdown: detach", "keep_failed: 30m")
	manager, expect := h.start()
	unseen := h.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"small"}, Result: githubtest.Failed})
	expect(noSignal, "job started")
	require.NoError(t, manager.Process.Signal(syscall.SIGTERM))
	require.NoError(t, manager.Wait())
	unseen.Finish()
	require.Eventually(t, func() bool { return h.containersOf(image)[0].State == "exited" }, patience, 50*time.Millisecond)

	h.configure(image, "min_free_disk: off", "keep_failed: 30m, job_timeout: 1s")
	stop, await := h.logged("run")
	await("(pitcrew shell " + unseen.State().Runner + ")")
	slow := h.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"small"}})
	defer slow.Finish()
	await("(job_timeout)")

	for _, worker := range []string{unseen.State().Runner, slow.State().Runner} {
		h.awaitStatus("pitcrew shell " + worker)
		h.awaitRemoval(worker)
		h.exits(0, "shell", worker, "--", "cat", "report")
		h.exits(0, "remove", worker)
	}
	stop()
	assert.Empty(t, h.containersOf(image))
}
