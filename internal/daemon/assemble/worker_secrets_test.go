package assemble

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// withFiles returns an assembler of some profiles, in a folder that also has these files.
func withFiles(t *testing.T, dir, profiles string, files map[string]string) assembler {
	t.Helper()
	files["conf/f.yml"] = "github: [{url: git.test/a}, {url: git.test/b, token_file: ../keys/token}]\n" +
		"state_dir: ../state\nadmission: {lock_dir: ../locks, budget: 9}\nprofiles: " + profiles
	files["keys/token"] = "second-credential\n"
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	doc, err := config.Load("conf/f.yml", config.Dirs{Work: dir, Home: dir})
	require.NoError(t, err)
	env := map[string]string{"GITHUB_TOKEN": "first-credential", "COPY": "Bearer first-credential", "PASS": "hunter2", "DOCKER_HOST": "unix:///absent.sock"}
	return newAssembler(withVariables(env), doc)
}

func TestAValueFromAFileLosesOneLineEnd(t *testing.T) {
	for _, c := range []struct{ text, want string }{{" a \n\n", " a \n"}, {"\ufeffa\r\n", "a"}, {"a", "a"}, {"", ""}} {
		a := withFiles(t, t.TempDir(), "{a: {env: {A: {file: ~/a}, B: {env: PASS}}}}", map[string]string{"a": c.text})
		env := a.dockerOptions("profiles.a", a.doc.Profiles[0].Value).Env
		require.NoError(t, a.doc.Err())
		assert.Equal(t, c.want, env["A"].Reveal())
		assert.Equal(t, "hunter2", env["B"].Reveal())
	}
}

func TestWorkersAreGivenNothingPrivate(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink("keys/token", filepath.Join(dir, "link")))
	refusal := func(keys string, offline bool) error {
		a := withFiles(t, dir, "{a: {"+keys+"}}", map[string]string{})
		a.offline = offline
		_, err := a.assemble(nil)
		return err
	}
	for keys, want := range map[string]string{
		"env: [GITHUB_TOKEN]":                           "env.GITHUB_TOKEN would give workers PitCrew's own",
		"backend: swarm, env: {A: {env: GITHUB_TOKEN}}": "env.A would give workers",
		"env: {A: {file: ~/link}}":                      "env.A would give workers",
		"docker: {ca_file: ~/keys/token}":               "docker.ca_file would give workers",
		"docker: {mounts: ~/keys}":                      "docker.mounts has",
		"docker: {mounts: ~/state}":                     "docker.mounts has",
		"docker: {mounts: ~/locks}":                     "docker.mounts has",
		"docker: {mounts: ~/conf}, env: {A: b}":         "docker.mounts has",
	} {
		require.ErrorContains(t, refusal(keys, true), want, keys)
		require.ErrorContains(t, refusal(keys, false), want, keys)
	}
	require.ErrorContains(t, refusal("env: [COPY]", false), "env.COPY would give workers")
	require.NoError(t, refusal("docker: {mounts: ~/conf}, env: [PASS]", false))
}

func TestABackendChangesOnlyWithItsValues(t *testing.T) {
	const profiles = "{a: {env: {A: {file: ~/a}}}, b: {backend: swarm, env: {A: {file: ~/a}}}}"
	dir, conns := t.TempDir(), NewConnections()
	read := func(value string) Setup {
		a := withFiles(t, dir, profiles, map[string]string{"a": value})
		a.conns = conns.successor()
		s, err := a.assemble(nil)
		require.NoError(t, err)
		conns = s.conns
		return s
	}
	first := read("hunter2")
	assert.Empty(t, Changes(first, read("hunter2\n")))
	assert.Equal(t, []string{"profile a: idle and stopped workers are replaced", "profile b: idle and stopped workers are replaced"}, Changes(first, read("hunter3")))

	require.NoError(t, SaveLocations(dir, first.Locations))
	saved, err := ReadLocations(dir)
	require.NoError(t, err)
	require.Len(t, saved, 2)
	former, err := saved[1].Open(conns)
	require.NoError(t, err)
	assert.IsType(t, new(swarm.Backend), former)
}

func TestOnlyAPrivilegedSidecarDrawsAWarning(t *testing.T) {
	s, err := withFiles(t, t.TempDir(), "{a: {docker_in_jobs: true, docker: {sidecar: {privileged: true}}}, b: {docker_in_jobs: true}, c: }", map[string]string{}).assemble(nil)
	require.NoError(t, err)
	assert.Regexp(t, `^profile a .*privileged: .* root on the engine's host.*$`, strings.Join(s.PrivilegeWarnings(), "\n"))
}

func TestAWrongFileIsNotRepeated(t *testing.T) {
	for _, keys := range []string{"security_opt: seccomp=~/a", "ca_file: ~/a", "sidecar: {daemon_json: ~/a}", "proxy: {file: ~/a}"} {
		_, err := withFiles(t, t.TempDir(), "{a: {docker_in_jobs: true, docker: {"+keys+"}}}", map[string]string{"a": "::hunter2"}).assemble(nil)
		require.Error(t, err, keys)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSwarmCannotKeepStoppedWorkers(t *testing.T) {
	_, err := withFiles(t, t.TempDir(), "{a: {backend: swarm, stopped: 1}}", map[string]string{}).assemble(nil)
	require.ErrorContains(t, err, "f.yml:4:32: profiles.a.stopped is not possible")
}
