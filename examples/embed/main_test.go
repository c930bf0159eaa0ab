package main

import (
	"bufio"
	"context"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// TestMain is the example itself when it is started under that name.
func TestMain(m *testing.M) {
	if os.Args[0] == "embed" {
		main()
		return
	}
	m.Run()
}

func example(ctx context.Context, t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = "embed"
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

// A container on the default network cannot reach a simulator on loopback. So
// its run.sh hands over the JIT config, and playRunner does the rest from outside.
const runScript = `#!/bin/sh
trap 'exit 0' TERM
echo "config $ACTIONS_RUNNER_INPUT_JITCONFIG"
sleep 120 & wait
`

func playRunner(ctx context.Context, t *testing.T, api *client.Client, id string) {
	t.Helper()
	logs, err := api.ContainerLogs(ctx, id, container.LogsOptions{ShowStdout: true, Follow: true})
	require.NoError(t, err)
	defer logs.Close()
	text, demuxed := io.Pipe()
	defer text.Close()
	go func() {
		_, err := stdcopy.StdCopy(demuxed, demuxed, logs)
		demuxed.CloseWithError(err)
	}()
	jitConfig, found := "", false
	for lines := bufio.NewScanner(text); !found && lines.Scan(); {
		jitConfig, found = strings.CutPrefix(lines.Text(), "config ")
	}
	require.True(t, found, "the worker got no JIT config")

	relay, err := api.ContainerExecCreate(ctx, id, container.ExecOptions{AttachStdin: true, Cmd: []string{"sh", "-c", "cat >/proc/1/fd/1; kill 1"}})
	require.NoError(t, err)
	output, err := api.ContainerExecAttach(ctx, relay.ID, container.ExecAttachOptions{})
	require.NoError(t, err)
	t.Cleanup(output.Close)
	assert.Zero(t, githubtest.RunRunner(ctx, nil, jitConfig, output.Conn))
	require.NoError(t, output.CloseWrite())
}

func TestItServesAJobAndStopsAtCtrlC(t *testing.T) {
	// The example confines its workers, so it must not have the machine's own engine and firewall.
	engine := enginetest.New(t, enginetest.Options{Bridge: true})
	engine.Docker("tag", engine.FirewallImage(), docker.DefaultFirewallImage)
	api, image := engine.API, engine.Image(standin.Options{RunScript: runScript})
	github := githubtest.New(githubtest.Options{})
	server := httptest.NewServer(github)
	t.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	ours := filters.Arg("label", "pitcrew.standin="+image)
	workers := filters.Arg("label", "pitcrew.profile=embedded") // the container that measures the disk has the image too
	starts, failed := api.Events(ctx, events.ListOptions{Filters: filters.NewArgs(workers, filters.Arg("event", "start"))})
	var log strings.Builder
	embed := example(ctx, t, server.URL+"/acme/app", image)
	embed.Env = append(embed.Env, "GITHUB_TOKEN="+github.Token(), "DOCKER_HOST="+api.DaemonHost())
	embed.Stderr = io.MultiWriter(&log, t.Output())
	require.NoError(t, embed.Start())

	job := github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"self-hosted", "linux"}, Duration: time.Millisecond})
	select {
	case start := <-starts:
		playRunner(ctx, t, api, start.Actor.ID)
	case err := <-failed:
		require.NoError(t, err, "no worker started")
	}
	require.NoError(t, embed.Process.Signal(os.Interrupt))
	require.NoError(t, embed.Wait())

	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	assert.Contains(t, log.String(), "job finished")
	assert.NotContains(t, log.String(), github.Token())
	assert.Empty(t, github.Runners())
	left, err := api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(ours)})
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestItShowsItsUsageWhenGivenNothing(t *testing.T) {
	out, err := example(t.Context(), t).CombinedOutput()
	require.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(out), "usage: GITHUB_TOKEN=")
}
