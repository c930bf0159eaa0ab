package statedir_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

func holding(t *testing.T, content string) (dir, file string) {
	dir = t.TempDir()
	file = filepath.Join(dir, "state.json")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return dir, file
}

func read(t *testing.T, file string) string {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(content)
}

func owner(t *testing.T, dir, instance string) string {
	d, err := statedir.Open(dir, instance)
	require.NoError(t, err)
	require.NoError(t, d.Close())
	return d.State.Owner
}

func TestFormat1OpensWhole(t *testing.T) {
	sample := read(t, "testdata/state-1.json")
	dir, file := holding(t, sample)
	d, err := statedir.Open(dir, "")
	require.NoError(t, err)
	defer d.Close()
	require.NoError(t, d.Save(d.State))
	assert.JSONEq(t, sample, read(t, file))
}

func TestOwnerOutlivesItsDirectoryAndFollowsItsFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	first := owner(t, dir, "a")
	require.NoError(t, os.RemoveAll(dir))
	assert.Equal(t, first, owner(t, dir, "a"))
	assert.NotEqual(t, first, owner(t, t.TempDir(), "a"))

	require.NoError(t, os.Rename(dir, dir+"-moved"))
	assert.Equal(t, first, owner(t, dir+"-moved", "b"))
	assert.NotEqual(t, first, owner(t, dir, "b"))
}

func TestDamagedStateIsSetAside(t *testing.T) {
	dir, file := holding(t, `{"version": 1, "own`)
	d, err := statedir.Open(dir, "")
	require.NoError(t, err)
	defer d.Close()
	assert.Contains(t, d.Warning, "was damaged")
	assert.Equal(t, `{"version": 1, "own`, read(t, file+".damaged"))
}

func TestNewerStateIsRefusedAndLeftAlone(t *testing.T) {
	const newer = `{"version": 2, "pools": {}}`
	dir, file := holding(t, newer)
	_, err := statedir.Open(dir, "")
	require.ErrorContains(t, err, "run the newer PitCrew")
	assert.JSONEq(t, newer, read(t, file))
}

func TestOwnerIsTheManagersBeforeAndWhileItRuns(t *testing.T) {
	fresh := filepath.Join(t.TempDir(), "state")
	damaged, _ := holding(t, "{")
	moved, _ := holding(t, `{"version": 1, "owner": "elsewhere"}`)
	for _, dir := range []string{fresh, damaged, moved} {
		before, err := statedir.Owner(dir, "a")
		require.NoError(t, err)
		if dir == fresh {
			assert.NoDirExists(t, dir)
		}
		d, err := statedir.Open(dir, "a")
		require.NoError(t, err)
		during, err := statedir.Owner(dir, "a")
		require.NoError(t, err)
		require.NoError(t, d.Close())
		assert.Equal(t, d.State.Owner, before)
		assert.Equal(t, d.State.Owner, during)
	}
}
