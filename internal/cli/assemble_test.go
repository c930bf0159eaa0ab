package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

const threeProfiles = `
github: {url: [git.test/a, git.test/b]}
state_dir: state
profiles:
  one:
  two: {github: {url: git.test/a}}
  three: {github: {url: git.test/a, token_env: OTHER}, docker: {pids: 100}}
`

func assembleFleet(t *testing.T, conns *connections, token string) pitcrew.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yml")
	require.NoError(t, os.WriteFile(path, []byte(threeProfiles), 0o600))
	doc, err := config.Load(path, config.Dirs{})
	require.NoError(t, err)
	env := map[string]string{"GITHUB_TOKEN": token, "OTHER": "other", "DOCKER_HOST": "unix:///absent.sock"}
	result, err := assembler{keyring: newKeyring(Process{Getenv: func(name string) string { return env[name] }}), doc: doc, conns: conns}.assemble(nil)
	require.NoError(t, err)
	require.Len(t, result.Pools, 4)
	return result.Config
}

func TestEqualOptionsKeepTheirIdentity(t *testing.T) {
	conns := newConnections()
	defer conns.close()
	pools := assembleFleet(t, conns, "first").Pools
	assert.Same(t, pools[0].Scope, pools[2].Scope)
	assert.NotSame(t, pools[0].Scope, pools[3].Scope)
	assert.Same(t, pools[0].Backend, pools[2].Backend)
	assert.NotSame(t, pools[0].Backend, pools[3].Backend)
	assert.Len(t, conns.engines, 1)

	rotated := assembleFleet(t, conns, "second").Pools
	assert.NotSame(t, pools[0].Scope, rotated[0].Scope)
	assert.Same(t, pools[3].Scope, rotated[3].Scope)
	assert.Same(t, pools[3].Backend, rotated[3].Backend)
}

func TestAFormerScopeGetsTheCredentialOnlyOnItsHost(t *testing.T) {
	former := assembleFleet(t, newConnections(), "token").FormerScope
	assert.Equal(t, "https://git.test/gone/app", former("https://git.test/gone/app").URL())
	for _, url := range []string{"https://other.test/a", "https://git.test:8443/a", "https://git.test.other.test/a", ""} {
		assert.Nil(t, former(url), url)
	}
}

func TestTheDefaultStateDirectoryIsTheUsers(t *testing.T) {
	for _, c := range []struct{ goos, xdg, want string }{
		{"linux", "/xdg", "/xdg/pitcrew"},
		{"linux", "relative", "/home/ada/.local/state/pitcrew"},
		{"darwin", "/xdg", "/home/ada/Library/Application Support/pitcrew"},
	} {
		dir, err := userStateDir(c.goos, c.xdg, "/home/ada")
		require.NoError(t, err)
		assert.Equal(t, c.want, dir)
	}
}
