package docker

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadOptionsNameTheirKey(t *testing.T) {
	for key, opts := range map[string]Options{
		"docker.host": {Host: "/run/docker.sock"}, "docker.platform": {Platform: "windows/amd64"},
		"docker.pids": {PIDs: -2}, "docker.shm_size": {ShmSize: -1}, "docker.runner_dir": {RunnerDir: "runner"},
	} {
		_, err := New(opts)
		assert.ErrorContains(t, err, key)
	}
}

func TestAnUnreachableEngineNamesTheRemedy(t *testing.T) {
	host := "unix://" + filepath.Join(t.TempDir(), "s")
	b, err := New(Options{Host: host})
	require.NoError(t, err)
	_, err = b.List(t.Context(), "owner")
	require.EqualError(t, err, "no Docker engine answers at "+host+": start Docker, or set docker.host or DOCKER_HOST to where it runs")
	require.ErrorContains(t, b.Destroy(t.Context(), "worker"), "start Docker", "an outage is not a missing worker")

	// File modes deny nothing to root, so the refusal is played.
	b.engine.api, err = client.NewClientWithOpts(client.WithHost(host), client.WithDialContext(func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Net: "unix", Err: os.NewSyscallError("connect", syscall.EACCES)}
	}))
	require.NoError(t, err)
	_, err = b.List(t.Context(), "owner")
	require.ErrorContains(t, err, "add the user to the docker group")
}
