package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

// writingJob is a run.sh that says it has a job, and writes 20 MiB.
const writingJob = `#!/bin/sh
echo "2026-01-01 00:00:00Z: Listening for Jobs"
echo "2026-01-01 00:00:01Z: Running job: build"
busybox dd if=/dev/zero of=/tmp/bulk bs=1M count=20
exec sleep 600
`

func TestAJobOverItsDiskLimitEndsAndEveryCommandSaysWhy(t *testing.T) {
	t.Parallel()
	h := newHost(t, standintest.Engine(t).DaemonHost())
	image := standintest.Image(t, standin.Options{RunScript: writingJob})
	h.configure(image, "state_dir: state\nshutdown: terminate\nmin_free_disk: off", "hot: 1, max: 1, resources: {disk: 5MiB}")
	const why = `the worker wrote (\d+(\.\d+)?)MiB, and resources.disk is 5MiB`

	stop, await := h.logged("run")
	worker := await(`worker ended.* worker=(\S+).* cause=out_of_disk`)
	h.exits(0, "pause")
	status := h.exits(0, "status")
	statusJSON := h.exits(0, "status", "--json")
	stop()
	assert.Contains(t, status, "out of disk")
	assert.Regexp(t, why, statusJSON)
	report := h.exits(0, "job", worker)
	assert.Regexp(t, `(?s)out_of_disk.*`+why, report)
	assert.Contains(t, h.exits(0, "jobs"), "out_of_disk")
}
