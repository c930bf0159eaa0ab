package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

func TestTheCommandsFilesOfFormat1AreRead(t *testing.T) {
	places, err := readPlaces("testdata/state-1")
	require.NoError(t, err)
	assert.Equal(t, []place{
		{Kind: config.OnDocker},
		{Kind: config.OnSwarm, DockerHost: "ssh://ci@manager.example"},
		{Kind: config.OnTart, TartHome: "/Users/ci/.tart", TartPath: "/opt/homebrew/bin/tart"},
	}, places)

	fetched, err := readCopies("testdata/state-1")
	require.NoError(t, err)
	assert.Equal(t, copies{"https://github.example/mona/*": "https://github.example/mona/app"}, fetched)
}

func TestTheCommandsFilesOfANewerFormatAreNotRead(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{placesFile, copiesFile} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(`{"version": 2, "backends": 1, "copies": 1}`), 0o600))
	}
	_, err := readPlaces(dir)
	require.ErrorContains(t, err, "has format 2")
	_, err = readCopies(dir)
	require.ErrorContains(t, err, "has format 2")
}
