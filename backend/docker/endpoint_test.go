package docker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheEngineIsFoundAsTheDockerCommandFindsIt(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, name := range []string{"saved", "chosen"} {
		write(fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte(name))),
			fmt.Sprintf(`{"Name": %q, "Metadata": {}, "Endpoints": {"docker": {"Host": "unix:///%[1]s.sock"}}}`, name))
	}
	host := func(opts Options) string {
		b, err := New(opts)
		require.NoError(t, err)
		return b.engine.host
	}

	assert.Equal(t, client.DefaultDockerHost, host(Options{}))
	write("config.json", `{"currentContext": "saved"}`)
	assert.Equal(t, "unix:///saved.sock", host(Options{}))
	t.Setenv("DOCKER_CONTEXT", "chosen")
	assert.Equal(t, "unix:///chosen.sock", host(Options{}))
	t.Setenv("DOCKER_CONTEXT", "deleted")
	_, err := New(Options{})
	require.ErrorContains(t, err, "docker context use")
	t.Setenv("DOCKER_HOST", "unix:///env.sock")
	assert.Equal(t, "unix:///env.sock", host(Options{}))
	assert.Equal(t, "ssh://ada@build.example", host(Options{Host: "ssh://ada@build.example"}))
}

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
