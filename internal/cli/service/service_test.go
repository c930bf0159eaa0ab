package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const odd = `a b %h $HOME "c" 'd' \n &<;`

func oddManager(program string) Manager {
	return Manager{Program: program, Config: "/" + odd, TokenFile: "/t" + odd, User: "ci", Home: "/" + odd, Env: []string{"HOME=/" + odd}}
}

func TestOddPathsStayTextInAUnit(t *testing.T) {
	const escaped = `"/a b %%h $$HOME \"c\" 'd' \\n &<;"`
	for name, start := range map[string]string{"my 100% tool": `ExecStart="/`, odd: `ExecStart=/bin/sh -c "exec \"$$0\" \"$$@\"" "/`} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o700))
			text, err := oddManager(filepath.Join(dir, name)).Systemd()
			require.NoError(t, err)
			assert.Contains(t, text, start)
			assert.Contains(t, text, " run --config "+escaped+" --shutdown detach ")
			assert.Contains(t, text, `Environment="HOME=/a b %%h $HOME \"c\" 'd' \\n &<;"`)

			if _, err := exec.LookPath("systemd-analyze"); err != nil {
				t.Skip("systemd-analyze is not installed")
			}
			path := filepath.Join(t.TempDir(), "pitcrew.service")
			require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
			out, err := exec.Command("systemd-analyze", "verify", path).CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.NotContains(t, string(out), "pitcrew.service")
		})
	}
}

func TestOddPathsStayTextInAPropertyList(t *testing.T) {
	text, err := oddManager("/p" + odd).Launchd()
	require.NoError(t, err)
	var list struct {
		Argv    []string `xml:"dict>array>string"`
		Env     []string `xml:"dict>dict>string"`
		Strings []string `xml:"dict>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &list))
	assert.Equal(t, []string{"/p" + odd, "run", "--config", "/" + odd, "--shutdown", "detach", "--token-file", "/t" + odd}, list.Argv)
	assert.Equal(t, []string{"/" + odd}, list.Env)
	assert.Contains(t, list.Strings, "/"+odd+"/Library/Logs/pitcrew.log")
}

func TestALineBreakIsRefused(t *testing.T) {
	m := oddManager("/a\nUser=root")
	for _, render := range []func() (string, error){m.Systemd, m.Launchd} {
		_, err := render()
		require.ErrorContains(t, err, "control character")
	}
}

func TestTheEnvironmentHoldsNoSecret(t *testing.T) {
	shell := map[string]string{
		"HOME": "/home/ada@corp", "PATH": "/opt/node@22/bin::.:/bin", "GITHUB_TOKEN": "t", "DOCKER_HOST": "ssh://ada@host",
		"HTTPS_PROXY": "http://ada:p@proxy", "http_proxy": "key@proxy:80",
	}
	env, secret := Environment(func(name string) string { return shell[name] })
	assert.Equal(t, []string{"HOME=/home/ada@corp", "PATH=/opt/node@22/bin:/bin", "DOCKER_HOST=ssh://ada@host"}, env)
	assert.Equal(t, []string{"HTTPS_PROXY", "http_proxy"}, secret)
}

func TestOnlyAnAgentThatOutlastsTheLoginIsGivenToTheService(t *testing.T) {
	const apple = "/private/tmp/com.apple.launchd.a1B2/Listeners"
	for _, c := range []struct {
		socket           string
		launchd, carried bool
		warning          string
	}{
		{socket: "", warning: "^$"},
		{socket: apple, launchd: true, warning: "^$"},
		{socket: "/run/user/1000/keyring/ssh", carried: true, warning: "stopped or locked"},
		{socket: "/Users/ada/.vault/agent.sock", launchd: true, carried: true, warning: "stopped or locked"},
		{socket: "/tmp/ssh-a1B2/agent.41", warning: "cannot use it"},
		{socket: "/var/folders/x/T/ssh-a1B2/agent.41", launchd: true, warning: "cannot use it"},
		{socket: "/home/ada/.ssh/agent/s.a1B2.sshd.c3D4", warning: "cannot use it"},
	} {
		socket, warning := Agent(func(string) string { return c.socket }, c.launchd)
		assert.Equal(t, c.carried, socket != "", c.socket)
		assert.Regexp(t, c.warning, warning, c.socket)
	}
}
