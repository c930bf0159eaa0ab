package assemble

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

const threeProfiles = `
github: {url: [git.test/a, git.test/b]}
state_dir: state
profiles:
  one:
  two: {github: {url: git.test/a}}
  three: {github: {url: git.test/a, token_env: OTHER}, docker: {pids: 100}}
`

func assembleFleet(t *testing.T, conns *Connections, token string) pitcrew.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yml")
	require.NoError(t, os.WriteFile(path, []byte(threeProfiles), 0o600))
	doc, err := config.Load(path, config.Dirs{})
	require.NoError(t, err)
	env := map[string]string{"GITHUB_TOKEN": token, "OTHER": "other", "DOCKER_HOST": "unix:///absent.sock"}
	a := newAssembler(withVariables(env), doc)
	a.conns = conns
	result, err := a.assemble(nil)
	require.NoError(t, err)
	require.Len(t, result.Pools, 4)
	return result.Config
}

func TestEqualOptionsKeepTheirIdentity(t *testing.T) {
	conns := NewConnections()
	defer conns.Close()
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
	former := assembleFleet(t, NewConnections(), "token").FormerScope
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

func TestALocationHoldsNoPassword(t *testing.T) {
	env := withVariables(map[string]string{"DOCKER_HOST": "ssh://ada:hunter2@host.test"})
	assert.Equal(t, "ssh://ada@host.test", env.LocationOf(config.Profile{}).DockerHost)
}

func withVariables(variables map[string]string) Environment {
	return Environment{Getenv: func(name string) string { return variables[name] }}
}

func TestARepositoryCannotChooseWhereTheRegistryLoginGoes(t *testing.T) {
	dirs := config.Dirs{Work: t.TempDir()}
	text := "github: {url: git.test/acme}\nmin_free_disk: 5g\nprofiles_from: {repo: acme/ci, path: p.yml}\nprofiles: {local: }\n"
	require.NoError(t, os.WriteFile(filepath.Join(dirs.Work, "f.yml"), []byte(text), 0o600))
	doc, err := config.Load("f.yml", dirs)
	require.NoError(t, err)
	env := map[string]string{"TART_REGISTRY_PASSWORD": "hunter2"}
	a := newAssembler(withVariables(env), doc)
	a.offline = true
	defer a.conns.Close()
	fetched := feed.Cache{a.feeds()[0].ID: "profiles: {mac: {backend: tart, image: other.test/m}}"}

	_, err = a.assemble(fetched)
	require.ErrorContains(t, err, "set TART_REGISTRY_HOSTNAME")
	env["TART_REGISTRY_HOSTNAME"] = "registry.test"
	s, err := a.assemble(fetched)
	require.NoError(t, err)
	assert.EqualValues(t, 5<<30, s.MinFreeDisk)
}
