package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

// awaitLine reads until a line that has some text, and returns that line.
func (h host) awaitLine(lines *bufio.Scanner, text string) string {
	h.Helper()
	for lines.Scan() {
		h.Log(lines.Text())
		if strings.Contains(lines.Text(), text) {
			return lines.Text()
		}
	}
	require.FailNow(h, "the output ended without "+text)
	return ""
}

// openShell returns a shell that has answered, with its input and the rest of its output.
func (h host) openShell(name string) (*exec.Cmd, io.WriteCloser, *bufio.Scanner) {
	h.Helper()
	cmd := h.command("shell", name)
	input, err := cmd.StdinPipe()
	require.NoError(h, err)
	output, err := cmd.StdoutPipe()
	require.NoError(h, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(h, cmd.Start())
	h.typeLine(input, "echo answers")
	lines := bufio.NewScanner(output)
	h.awaitLine(lines, "answers")
	return cmd, input, lines
}

func (h host) typeLine(input io.Writer, line string) {
	_, err := io.WriteString(input, line+"\n")
	require.NoError(h, err)
}

// shellRecords returns the files that say where the workers of shells are. The config's state_dir must be "state".
func (h host) shellRecords() []string {
	found, err := filepath.Glob(filepath.Join(h.dir, "state", "pitcrew-shell-*"))
	require.NoError(h, err)
	return found
}

func TestAFreshShellHasWhatAJobGetsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	image := standintest.Image(t, standin.Options{RunScript: "#!/bin/sh\necho the runner started\n"})
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.env = append(h.env, "SIGNING_KEY=two\nlines")
	h.configure(image, "state_dir: state", `resources: {cpus: 1}, env: {KEY: {env: SIGNING_KEY}}, caches: ['npm:/npm'],
    preinstall: 'echo first >/npm/hooks', prerun: 'echo second >>/npm/hooks'`)

	const look = `id -u; pwd; cat /npm/hooks; echo "$KEY|$OMP_NUM_THREADS|$RUNNER_TOOL_CACHE|$ACTIONS_RUNNER_INPUT_JITCONFIG|$1|$2|"; exit 7`
	assert.Equal(t, "1001\n/home/runner\nfirst\nsecond\ntwo\nlines|1|/opt/hostedtoolcache||--a, b||\n",
		h.exits(7, "shell", " Small ", "--", "sh", "-c", look, "sh", "--a, b", ""))

	piped := h.command("shell", "small")
	piped.Stdin = strings.NewReader("echo out; echo err >&2")
	var stderr strings.Builder
	piped.Stderr = &stderr
	stdout, err := piped.Output()
	require.NoError(t, err)
	assert.Equal(t, "out\n", string(stdout))
	assert.Equal(t, "err\n", stderr.String())

	assert.Contains(t, h.exits(127, "shell", "small", "--", "absent"), "not found")
	h.configure(image, "state_dir: state", `prerun: 'echo no licence; exit 3'`)
	assert.Regexp(t, `(?s)status 3 at its prerun hook.*no licence`, h.exits(1, "shell", "small"))

	assert.Empty(t, h.containersOf(image))
	assert.Empty(t, h.shellRecords())
	assert.Empty(t, h.github.Runners())
}

func TestAShellOnATerminalIsRawAndFollowsItsSize(t *testing.T) {
	t.Parallel()
	stty, err := exec.LookPath("stty")
	require.NoError(t, err)
	image := standintest.Image(t, standin.Options{RunScript: "#!/bin/sh\n", Programs: map[string]string{"/bin/stty": stty}})
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.env = append(h.env, "TERM=vt220")
	h.configure(image, "", "")

	keyboard, terminal, err := pty.Open()
	require.NoError(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Rows: 30, Cols: 100}))
	before, err := term.GetState(int(terminal.Fd()))
	require.NoError(t, err)
	const script = `trap 'exit 9' INT; echo "$TERM $(stty size)"
until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo resized; while :; do sleep 0.1; done`
	cmd := h.command("shell", "small", "--", "sh", "-c", script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, cmd.Start())

	screen := bufio.NewScanner(keyboard)
	assert.Equal(t, "vt220 30 100", h.awaitLine(screen, "vt220"))
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Rows: 40, Cols: 120}))
	h.awaitLine(screen, "resized")
	_, err = keyboard.WriteString("\x03")
	require.NoError(t, err)
	require.Error(t, cmd.Wait())
	assert.Equal(t, 9, cmd.ProcessState.ExitCode(), "Ctrl-C reaches the worker")
	after, err := term.GetState(int(terminal.Fd()))
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestAFreshShellsWorkerGoesHoweverTheShellEnds(t *testing.T) {
	t.Parallel()
	image := standintest.Image(t, standin.Options{RunScript: "#!/bin/sh\n"})
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(image, "state_dir: state", "")

	for _, signal := range []os.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		shell, _, _ := h.openShell("small")
		require.Len(t, h.containersOf(image), 1)
		require.NoError(t, shell.Process.Signal(signal))
		require.Error(t, shell.Wait())
		require.Eventually(t, func() bool { return len(h.shellRecords()) == 0 }, patience, 50*time.Millisecond)
		assert.Empty(t, h.containersOf(image))
	}

	// A restart of the host leaves a record that nobody holds, and no process to clean up.
	shell, _, output := h.openShell("small")
	record := h.shellRecords()[0]
	h.exits(0, "shell", "small", "--", "id")
	require.Len(t, h.containersOf(image), 1, "one shell leaves another's worker alone")
	text, err := os.ReadFile(record)
	require.NoError(t, err)
	require.NoError(t, os.Remove(record))
	require.NoError(t, os.WriteFile(record, text, 0o600))
	h.exits(0, "shell", "small", "--", "id")
	h.awaitLine(output, "has ended")
	require.Error(t, shell.Wait())

	shell, _, output = h.openShell("small")
	h.exits(0, "teardown", "--yes")
	h.awaitLine(output, "has ended")
	require.Error(t, shell.Wait())
	assert.Empty(t, h.containersOf(image))
	assert.Empty(t, h.shellRecords())
}

func TestAShellEntersARunningWorkerAndAManagerLeavesAFreshOneAlone(t *testing.T) {
	t.Parallel()
	image := runnerImage(t)
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(image, "min_free_disk: off", "max: 1, env: {STAGE: test}")
	fresh, input, _ := h.openShell("small")

	stop, _ := h.logged("run")
	job := h.running()
	worker := job.State().Runner
	assert.NotContains(t, h.exits(0, "status", "--workers"), "pitcrew-shell")
	env := h.exits(0, "shell", worker, "--", "env")
	assert.Contains(t, env, "STAGE=test\n")
	assert.NotContains(t, env, "JITCONFIG")

	entered, _, output := h.openShell(worker)
	job.Finish()
	h.awaitLine(output, "the worker "+worker+" has ended")
	require.Error(t, entered.Wait())
	stop()
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	assert.Contains(t, h.exits(1, "shell", worker), "has gone, and its files are not kept")

	h.typeLine(input, "exit 0")
	require.NoError(t, fresh.Wait())
}

func TestAFreshShellIsConfinedAndHasTheDaemonOfJobs(t *testing.T) {
	const runner, daemon = "pitcrew.invalid/runner", "pitcrew.invalid/daemon"
	engine := enginetest.NewCurrent(t, enginetest.Options{Bridge: true, OnDisk: true})
	require.NoError(t, engine.Import(debiantest.Path(t, debiantest.Runner), runner, "USER runner"))
	require.NoError(t, engine.Import(debiantest.Path(t, debiantest.Daemon), daemon))
	engine.Docker("tag", engine.FirewallImage(), docker.DefaultFirewallImage)
	h := newHost(t, engine.Host)
	h.writeConfig(`github: {url: %q}
state_dir: state
profiles:
  small:
    image: %s
    preinstall: "touch /home/runner/run.sh; chmod +x /home/runner/run.sh"
    docker_in_jobs: true
    docker: {sidecar: {image: %s, cache: 1GiB}}`, h.url, runner, daemon)

	shell, input, output := h.openShell("small")
	h.typeLine(input, `docker info --format '{{.SecurityOptions}}'`)
	assert.Contains(t, h.awaitLine(output, "name="), "rootless")
	worker := strings.TrimSuffix(filepath.Base(h.shellRecords()[0]), ".json")
	network := strings.TrimSpace(engine.Docker("inspect", "--format", `{{index .Config.Labels "pitcrew.network"}}`, worker))
	require.Contains(t, network, "pitcrew-")

	require.NoError(t, shell.Process.Kill())
	require.Error(t, shell.Wait())
	require.Eventually(t, func() bool { return len(h.shellRecords()) == 0 }, patience, 50*time.Millisecond)
	assert.NotContains(t, engine.Docker("network", "ls"), network)
	h.exits(0, "teardown", "--yes")
	assert.Empty(t, h.containersAndVolumes(engine.API))
}

func TestAShellOnAMac(t *testing.T) {
	m := newMac(t)
	m.writeConfig(`github: {url: %q}
min_free_disk: off
listen: off
profiles:
  ios: {backend: tart, image: %q, tart: {path: %q, home: %q}, env: {STAGE: test}, prerun: "echo ready >hook"}`, m.url, macImage, m.tart.Path, m.tart.Home)
	assert.Regexp(t, `(?s)pulling.*\nready\ntest\n$`, m.exits(4, "shell", "ios", "--", "sh", "-c", `cat hook; echo "$STAGE"; exit 4`))
	vms, err := m.tart.Command("list", "--source", "local", "--quiet").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(vms), "pitcrew-shell")

	stop, _ := m.logged("run")
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}})
	m.awaitPhase(githubtest.Running, 1, job)
	m.awaitStatus(`ios +1 `)
	shell, input, output := m.openShell(job.State().Runner)
	m.typeLine(input, "cat hook; exit")
	m.awaitLine(output, "ready")
	require.NoError(t, shell.Wait())
	job.Finish()
	stop()
}
