package main

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func (h host) write(name, text string) {
	path := filepath.Join(h.dir, name)
	require.NoError(h, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h, os.WriteFile(path, []byte(text), 0o600))
}

func (h host) read(name string) string {
	text, err := os.ReadFile(filepath.Join(h.dir, name))
	require.NoError(h, err)
	return string(text)
}

func TestInitAsksOnATerminalUntilAnAnswerIsSound(t *testing.T) {
	h := newHost(t, "")
	cmd := h.command("init", "--no-build")
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	_, err = terminal.WriteString("\nacme\n  " + h.url + "/settings/actions \nmy host\n\n")
	require.NoError(t, err)
	var shown string
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		shown += lines.Text() + "\n"
	}
	require.NoError(t, cmd.Wait(), shown)
	assert.Regexp(t, `(?s)That is not usable.*A name for this host \[.*That "my host" is not usable.*Wrote pitcrew.yml`, shown)
	assert.Contains(t, h.read("pitcrew.yml"), `url: "`+h.url+`"`)
	require.NoError(t, h.command("validate").Run())
}

func TestATokenCommandRunsOnceAtAStartARejectionAndAReload(t *testing.T) {
	m := newMac(t)
	m.env = []string{"HOME=" + m.dir, "PATH=" + os.Getenv("PATH")}
	m.serve(m.tart.Home, "one", "two")
	m.write("pitcrew.yml", strings.Replace(m.read("pitcrew.yml"), "{url:", "{token_command: sh print.sh, url:", 1))
	m.write("print.sh", "echo ran >>runs; cat token")
	m.write("token", "stale")
	manager, expect := m.start()
	m.awaitStatus(`one .* failing`)
	m.awaitStatus(`two .* failing`)
	assert.Equal(t, "ran\nran\n", m.read("runs"))

	m.write("token", m.github.Token())
	expect(syscall.SIGHUP, "signs in again")
	m.awaitStatus(`one .* ready`)
	assert.Equal(t, "ran\nran\nran\n", m.read("runs"))

	m.write("print.sh", "cat token; echo locked >&2; exit 1")
	expect(syscall.SIGHUP, "exit status 1: locked")
	m.awaitStatus(`one .* ready`)
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
}

// service returns the command line and the whole environment of what pitcrew service prints.
func (h host) service(kind string) (argv, env []string) {
	out, err := h.command("service", kind).Output()
	require.NoError(h, err)
	assert.NotContains(h, string(out), h.github.Token())
	if kind == "systemd" {
		for _, line := range regexp.MustCompile(`(?m)^Environment=(.*)`).FindAllStringSubmatch(string(out), -1) {
			env = append(env, line[1])
		}
		return strings.Fields(regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(string(out))[1]), env
	}
	var list struct {
		Argv   []string `xml:"dict>array>string"`
		Names  []string `xml:"dict>dict>key"`
		Values []string `xml:"dict>dict>string"`
	}
	require.NoError(h, xml.Unmarshal(out, &list))
	for i, name := range list.Names {
		env = append(env, name+"="+list.Values[i])
	}
	return list.Argv, env
}

func TestRestartingTheServiceCostsNoJobWhateverTheConfigSays(t *testing.T) {
	for kind, shutdown := range map[string]string{"systemd": "terminate", "launchd": "drain"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			m := newMac(t)
			m.env = append(m.env, "GORACE=atexit_sleep_ms=0", "XDG_STATE_HOME="+filepath.Join(m.dir, "state"))
			m.serve(m.tart.Home, "small")
			m.write("pitcrew.yml", m.read("pitcrew.yml")+"shutdown: "+shutdown)
			m.write(".config/pitcrew/token", m.github.Token()+"\n")
			argv, env := m.service(kind)
			start := func() *exec.Cmd {
				manager := m.command(argv[1:]...)
				manager.Path, manager.Env, manager.Dir = argv[0], env, "/"
				require.NoError(t, manager.Start())
				return manager
			}
			stop := func(manager *exec.Cmd) {
				require.NoError(t, manager.Process.Signal(syscall.SIGTERM))
				require.NoError(t, manager.Wait())
			}

			manager := start()
			m.awaitStatus("ready")
			job := m.running()
			require.NoError(t, m.command("reload").Run(), "a reload keeps the overrides")
			stop(manager)
			assert.Equal(t, githubtest.Running, job.State().Phase)

			manager = start()
			m.awaitStatus(`small +1 +0 `)
			job.Finish()
			m.awaitPhase(githubtest.Succeeded, 1, job)
			require.NoError(t, m.command("drain", "--wait").Run())
			stop(manager)
		})
	}
}

func TestTheExampleServicesAreWhatTheCommandPrints(t *testing.T) {
	program, err := exec.LookPath("pitcrew")
	require.NoError(t, err)
	for _, example := range []struct{ kind, file, home string }{
		{"systemd", "pitcrew.service", "/home/ci"},
		{"launchd", "local.pitcrew.plist", "/Users/ci"},
	} {
		h := newHost(t, "")
		h.env = []string{"HOME=" + example.home, fmt.Sprintf("PATH=%s:/usr/bin:/bin", filepath.Dir(program))}
		h.configure("runner", "", "")
		out, err := h.command("service", example.kind, "--config", filepath.Join(h.dir, "pitcrew.yml")).Output()
		require.NoError(t, err)
		printed := strings.NewReplacer(h.dir, example.home, filepath.Dir(program), "/usr/local/bin").Replace(string(out))
		want, err := os.ReadFile(filepath.Join("..", "..", "examples", "service", example.file))
		require.NoError(t, err)
		assert.Equal(t, string(want), regexp.MustCompile(`(?m)^User=.+`).ReplaceAllString(printed, "User=ci"))
	}
}
