package faketart_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart/faketarttest"
)

func TestMain(m *testing.M) {
	faketarttest.RunIfTart()
	os.Exit(m.Run())
}

type mac struct {
	*faketarttest.Tart
	t *testing.T
}

// newMac has a macOS VM named a and a Linux VM named linux.
func newMac(t *testing.T, o faketarttest.Options) mac {
	t.Parallel()
	m := mac{faketarttest.Install(t, o), t}
	m.CreateVM("a", faketart.Image{})
	m.CreateVM("linux", faketart.Image{OS: faketart.Linux})
	return m
}

type result struct {
	code           int
	stdout, stderr string
}

// start begins a call, whose stdin holds "input", and returns a way to wait for it.
func (m mac) start(args ...string) (*exec.Cmd, func() result) {
	var stdout, stderr bytes.Buffer
	cmd := m.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("input"), &stdout, &stderr
	require.NoError(m.t, cmd.Start())
	return cmd, func() result {
		_ = cmd.Wait() // the code is the result
		return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (m mac) call(args ...string) result {
	_, wait := m.start(args...)
	return wait()
}

func (m mac) ok(args ...string) string {
	m.t.Helper()
	r := m.call(args...)
	require.Zero(m.t, r.code, "%v: %s", args, r.stderr)
	return r.stdout
}

func (m mac) fails(code int, text string, args ...string) {
	m.t.Helper()
	r := m.call(args...)
	assert.Equal(m.t, code, r.code, args)
	assert.Contains(m.t, r.stderr, text, args)
}

func (m mac) until(done func() bool) {
	m.t.Helper()
	require.Eventually(m.t, done, time.Minute, 10*time.Millisecond)
}

func (m mac) boot(name string, flags ...string) (*exec.Cmd, func() result) {
	cmd, wait := m.start(append([]string{"run", name, "--no-graphics"}, flags...)...)
	m.until(func() bool { return m.call("exec", name, "true").code == 0 })
	return cmd, wait
}

func (m mac) sh(name, script string) string { return m.ok("exec", name, "sh", "-c", script) }

func (m mac) state(name string) string {
	var got struct{ State, Size string }
	require.NoError(m.t, json.Unmarshal([]byte(m.ok("get", name, "--format", "json")), &got))
	return got.State
}

func TestRefusals(t *testing.T) {
	m := newMac(t, faketarttest.Options{})
	m.fails(2, `the specified VM "b" does not exist`, "stop", "b")
	m.fails(1, `Error: the specified VM "b" does not exist`, "run", "b")
	m.fails(2, `VM "a" is not running`, "exec", "a", "true")
	m.fails(2, `VM "VM "a" is not running" is not running`, "suspend", "a")
	m.fails(64, "Unknown option '--force'", "delete", "a", "--force")
	m.fails(64, "You can only suspend macOS VMs", "run", "--suspendable", "linux")
	m.fails(1, "at minimum", "set", "a", "--cpu", "1")
	m.fails(1, "should be larger", "set", "a", "--cpu", "6", "--disk-size", "1")
	assert.Contains(t, m.ok("get", "a", "--format", "json"), `"CPU" : 6`)
	m.fails(1, "no IP address found, is your VM running?", "ip", "a")
	m.fails(1, "code: 404", "pull", "registry.example/none")
	m.Break(faketart.GarbageNoise)
	m.fails(0, "Failed to perform garbage collection", "list")
	m.Break(faketart.FailedList)
	m.fails(1, "Error: ", "list")
	m.Break(faketart.LockedKeychain)
	m.fails(1, "SecKeyCreateRandomKey_ios failed", "run", "a")
	m.SetVersion("2.26.0")
	m.fails(64, "Error: ", "exec", "a", "true")
	assert.Equal(t, []string{"stop", "b"}, m.Calls()[0])
}

func TestCloneOverwritesAndNeverRefreshesATag(t *testing.T) {
	m := newMac(t, faketarttest.Options{})
	const ref = "registry.example/acme/macos"
	first := m.Publish(ref, faketart.Image{Files: map[string]string{"first": ""}})
	m.fails(1, "doesn't point to a digest", "fqn", ref)
	assert.Contains(t, m.ok("pull", ref), "\x1b[")
	assert.Contains(t, m.ok("pull", ref), "already cached and linked!")
	second := m.Publish(ref, faketart.Image{})
	assert.Empty(t, m.ok("clone", ref, "a"))
	assert.FileExists(t, filepath.Join(m.GuestHome("a"), "first"))
	assert.Equal(t, "a\nlinux\n"+ref+":latest\n"+ref+"@"+first+"\n", m.ok("list", "--quiet"))
	assert.Contains(t, m.ok("list", "--format", "json"), `acme\/macos`)
	m.ok("pull", ref)
	assert.Equal(t, ref+"@"+second+"\n", m.ok("fqn", ref))
}

func TestExec(t *testing.T) {
	m := newMac(t, faketarttest.Options{})
	m.boot("a")
	assert.Equal(t, result{7, "input", "oops\n"}, m.call("exec", "-i", "a", "/bin/sh", "-c", "cat; echo oops >&2; exit 7"))
	assert.Empty(t, m.ok("exec", "a", "cat"))
	assert.Equal(t, "late\n", m.sh("a", `(while kill -0 $$ 2>/dev/null; do :; done; echo late) &`))
	m.fails(255, "", "exec", "a", "sh", "-c", "kill $$")
	m.fails(1, `"--": executable file not found`, "exec", "a", "--", "true")
	m.fails(127, "not found", "exec", "a", "sh", "-c", "setsid true")
	m.fails(1, "not on macOS", "exec", "a", "tail", "--pid=1")
	m.fails(1, "not on macOS", "exec", "a", "cat", "/proc/stat")
	assert.Equal(t, "Darwin arm64\n8589934592\n2\n1\n",
		m.sh("a", `uname -sm; sysctl -n hw.memsize; top -l 2 -n 0 | grep -c '^CPU usage'; vm_stat | grep -c 'Pages free'`))
	m.fails(2, "is already running!", "run", "a")
	m.fails(2, "does not exist", "delete", "a")
	m.Break(faketart.DeleteSaysRunning)
	m.fails(1, `VM "a" is running`, "delete", "a")
}

func TestGuestProcessesEndWithTheVM(t *testing.T) {
	for sig, code := range map[syscall.Signal]int{syscall.SIGINT: 0, syscall.SIGUSR2: 0, syscall.SIGTERM: -1, syscall.SIGKILL: -1} {
		t.Run(sig.String(), func(t *testing.T) {
			m := newMac(t, faketarttest.Options{})
			run, wait := m.boot("linux")
			pid, err := strconv.Atoi(m.sh("linux", `setsid sleep 600 >/dev/null 2>&1 & printf $!`))
			require.NoError(t, err)
			require.NoError(t, syscall.Kill(pid, 0))
			require.NoError(t, run.Process.Signal(sig))
			assert.Equal(t, code, wait().code)
			require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
			assert.Equal(t, "stopped", m.state("linux"))
			m.ok("ip", "linux")
			m.ok("delete", "linux")
		})
	}
}

func TestSuspendReturnsBeforeTheSave(t *testing.T) {
	m := newMac(t, faketarttest.Options{SaveTime: time.Hour})
	m.boot("a", "--suspendable")
	m.ok("suspend", "a")
	assert.Equal(t, "running", m.state("a"))
	m.ok("stop", "a")
	assert.Equal(t, "stopped", m.state("a"))
}

func TestSavedState(t *testing.T) {
	m := newMac(t, faketarttest.Options{})
	_, wait := m.boot("a", "--suspendable")
	m.sh("a", "echo kept >note")
	m.ok("suspend", "a")
	assert.Contains(t, wait().stdout, "snapshot created successfully!")
	m.ok("clone", "a", "twin")
	m.ok("clone", "a", "broken")

	m.ok("set", "broken", "--random-mac")
	m.fails(1, "failed to restore", "run", "broken")
	assert.Equal(t, "suspended", m.state("broken"))
	m.ok("stop", "broken")
	assert.Equal(t, "stopped", m.state("broken"))

	_, wait = m.boot("a")
	_, waitTwin := m.boot("twin", "--suspendable", "--dir", "work:"+t.TempDir())
	assert.Equal(t, "kept\n", m.sh("twin", "cat note"))
	m.ok("stop", "a")
	assert.Contains(t, wait().stdout, "resuming VM...")
	m.ok("suspend", "twin")
	twin := waitTwin()
	assert.Equal(t, 1, twin.code)
	assert.Regexp(t, "(?s)same MAC address!.*Failed to suspend the VM", twin.stdout)
}

func TestOnlyTwoMacOSGuestsRun(t *testing.T) {
	m := newMac(t, faketarttest.Options{})
	m.Break(faketart.LeakedSlots)
	m.fails(1, "The number of VMs exceeds the system limit\n", "run", "a")
	m.Mend(faketart.LeakedSlots)
	m.ok("clone", "a", "b")
	m.ok("clone", "a", "c")
	m.boot("a")
	m.boot("b")
	m.boot("linux")
	assert.Equal(t, 2, m.PeakMacOS())
	m.fails(1, "system limit (other running VMs: a, b, linux)", "run", "c")
	assert.Equal(t, 3, m.PeakMacOS())
	m.ok("stop", "a")
	m.boot("c")
}

func TestGuestWithoutAnAgent(t *testing.T) {
	m := newMac(t, faketarttest.Options{})
	m.Break(faketart.StaleSocket)
	_, wait := m.boot("a")
	m.call("exec", "a", "sudo", "shutdown", "-h", "now")
	assert.Equal(t, result{0, "guest has stopped the virtual machine\n", ""}, wait())
	m.CreateVM("vanilla", faketart.Image{NoAgent: true})
	for _, name := range []string{"a", "vanilla"} {
		m.ok("set", name, "--random-mac")
		m.start("run", name)
		m.ok("ip", name, "--wait", "60")
		m.fails(1, "is the Tart Guest Agent running?", "exec", name, "true")
	}
}
