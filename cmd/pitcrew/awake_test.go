package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/faketart"
)

// caffeinateVariable names a stand-in for caffeinate. Only the test binary reads it.
const caffeinateVariable = "TEST_CAFFEINATE"

// caffeinateScript stands in for macOS's program. It holds a pipe open for as long as it
// runs, and writes its process id, any token that it was given, and its arguments there.
const caffeinateScript = `#!/bin/sh
exec >"$0.pipe"
echo $$ $GITHUB_TOKEN "$@"
until [ "$1" = -w ]; do shift; done
while kill -0 "$2"; do /bin/sleep 0.05; done
`

// withCaffeinate returns a Mac that has the stand-in, and the stand-in's pipe.
func withCaffeinate(t *testing.T) (mac, string) {
	m := newMac(t)
	m.serve(m.tart.Home, "small")
	program := filepath.Join(t.TempDir(), "caffeinate")
	require.NoError(t, faketart.WriteProgram(program, caffeinateScript))
	require.NoError(t, syscall.Mkfifo(program+".pipe", 0o600))
	m.env = append(m.env, caffeinateVariable+"="+program)
	return m, program + ".pipe"
}

// awaitCaffeinate waits for the stand-in to start. It returns its process id, and a function that waits for its end.
func awaitCaffeinate(t *testing.T, pipe string, manager *exec.Cmd) (pid int, awaitEnd func()) {
	t.Helper()
	file, err := os.Open(pipe)
	require.NoError(t, err)
	line, err := bufio.NewReader(file).ReadString('\n')
	require.NoError(t, err)
	id, args, _ := strings.Cut(line, " ")
	assert.Equal(t, fmt.Sprintf("-i -s -w %d\n", manager.Process.Pid), args)
	pid, err = strconv.Atoi(id)
	require.NoError(t, err)
	return pid, func() {
		_, err := io.Copy(io.Discard, file)
		require.NoError(t, err)
		require.NoError(t, file.Close())
	}
}

func TestAMacStaysAwakeUntilTheLastJobAfterCtrlC(t *testing.T) {
	m, pipe := withCaffeinate(t)
	manager := m.command("run")
	manager.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, manager.Start())
	pid, awaitEnd := awaitCaffeinate(t, pipe, manager)
	m.awaitStatus("ready")
	job := m.running()

	require.NoError(t, syscall.Kill(-manager.Process.Pid, syscall.SIGINT), "as a terminal sends it")
	m.awaitStatus("shutting down")
	require.NoError(t, syscall.Kill(pid, noSignal), "it still runs")
	job.Finish()
	require.NoError(t, manager.Wait())
	awaitEnd()
}

func TestCaffeinateIsStartedAgainAndEndsWithAKilledManager(t *testing.T) {
	m, pipe := withCaffeinate(t)
	manager, expect := m.start()
	pid, awaitEnd := awaitCaffeinate(t, pipe, manager)
	require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
	awaitEnd()
	expect(noSignal, "caffeinate has stopped")

	_, awaitEnd = awaitCaffeinate(t, pipe, manager)
	kill(t, manager)
	awaitEnd()
}

func TestLinuxsUnrelatedCaffeinateIsNotRun(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("skipped: this is a Mac")
	}
	m := newMac(t)
	m.serve(m.tart.Home, "small")
	program := filepath.Join(t.TempDir(), "caffeinate")
	require.NoError(t, faketart.WriteProgram(program, "#!/bin/sh\n: >\"$0.ran\"\n"))
	m.env = append(m.env, "PATH="+filepath.Dir(program)+":/usr/bin:/bin")
	stop, _ := m.logged("run")
	m.awaitStatus("ready")
	assert.NotContains(t, stop(), "awake")
	assert.NoFileExists(t, program+".ran")
}
