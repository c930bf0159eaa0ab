package dockerhost

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
	host := func(given string) string {
		_, found, err := NewClient(given, "docker.host")
		require.NoError(t, err)
		return found
	}

	assert.Equal(t, client.DefaultDockerHost, host(""))
	write("config.json", `{"currentContext": "saved"}`)
	assert.Equal(t, "unix:///saved.sock", host(""))
	t.Setenv("DOCKER_CONTEXT", "chosen")
	assert.Equal(t, "unix:///chosen.sock", host(""))
	t.Setenv("DOCKER_CONTEXT", "deleted")
	_, _, err := NewClient("", "docker.host")
	require.ErrorContains(t, err, "docker context use")
	t.Setenv("DOCKER_HOST", "unix:///env.sock")
	assert.Equal(t, "unix:///env.sock", host(""))
	assert.Equal(t, "ssh://ada@build.example", host("ssh://ada@build.example"))
}
