package reload

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

func TestStateFilesOfFormat1AreRead(t *testing.T) {
	places, err := assemble.ReadLocations("testdata/state-1")
	require.NoError(t, err)
	assert.Equal(t, []assemble.Location{
		{Kind: config.OnDocker},
		{Kind: config.OnSwarm, DockerHost: "ssh://ci@manager.example"},
		{Kind: config.OnTart, TartHome: "/Users/ci/.tart", TartPath: "/opt/homebrew/bin/tart"},
	}, places)

	fetched, err := feed.ReadCache("testdata/state-1")
	require.NoError(t, err)
	assert.Equal(t, feed.Cache{"https://github.example/mona/*": "https://github.example/mona/app"}, fetched)
}

func TestStateFilesOfANewerFormatAreNotRead(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"backends.json", "fetched.json"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(`{"version": 2, "backends": 1, "copies": 1}`), 0o600))
	}
	_, err := assemble.ReadLocations(dir)
	require.ErrorContains(t, err, "has format 2")
	_, err = feed.ReadCache(dir)
	require.ErrorContains(t, err, "has format 2")
}
