package tart_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAWorkerHasTheShapeThatWasAskedFor(t *testing.T) {
	m := newMac(t, guest(faketart.MacOS))
	bin, share := filepath.Dir(m.Path), "cache:"+t.TempDir()+":ro"
	t.Setenv("PATH", bin)
	t.Setenv("TART_HOME", m.Home)
	m.options.Path, m.options.Home = "", ""
	m.options.Disk, m.options.Shares = 64<<30, []string{share}

	m.prepared("w", profile.Spec{Resources: profile.Resources{CPUs: 2, Memory: 6 << 30}})
	vm, _ := m.vm("w")
	described, err := m.Command("get", vm, "--format", "json").Output()
	require.NoError(t, err)
	for _, want := range []string{`"CPU" ?: 2\b`, `"Memory" ?: 6144\b`, `"Disk" ?: 69\b`} {
		assert.Regexp(t, want, string(described))
	}
	assert.Equal(t, [][]string{{"run", vm, "--no-graphics", "--no-audio", "--no-clipboard", "--net-softnet", "--dir=" + share}}, m.calls("run"))

	small := m.request("small", profile.Spec{Resources: profile.Resources{CPUs: 1}})
	require.ErrorContains(t, m.open().Prepare(t.Context(), small), "the image needs more CPUs or memory: raise resources")
}

func TestTheRunnerHasItsLoginProfileAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	content := guest(faketart.MacOS)
	content.Files[".zprofile"] = "export TOOL=found; cd /\n"
	content.Files[".pitcrew/exit"] = "9\n" // as in an image that was once a worker
	m := newMac(t, content)
	m.launch(m.prepared("w", profile.Spec{Prerun: profile.Hook{Script: `echo "hook $TOOL"`}}),
		`echo "runner $TOOL ${PWD##*/}"; /bin/sh -c 'trap "echo interrupted" INT; kill -INT $$'`)
	assert.Equal(t, []string{"hook found", "runner found actions-runner", "interrupted"}, m.output())
	assert.Zero(t, m.wait())
}

func TestARunnerKilledWithItsShellStillEnds(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.launch(m.prepared("w", profile.Spec{}), "kill -KILL $PPID")
	assert.Equal(t, 137, m.wait())
	assert.Equal(t, "stopped", m.state("w"))
}

func TestOutputOfSeveralChunksIsCopiedBeforeThePowerCut(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	req := m.prepared("w", profile.Spec{})
	m.launch(req, `yes `+strings.Repeat("é", 500)+` | head -n 9000; printf 'dos\r\n'`)
	require.ErrorContains(t, m.open().Launch(t.Context(), req, profile.NewSecret("echo again")), "is launched, not prepared")
	m.wait()
	output := m.output()
	require.Len(t, output, 9001)
	assert.Equal(t, []string{strings.Repeat("é", 500), "dos"}, output[8999:])
}

func TestOutputPastTheCapIsDroppedWithANotice(t *testing.T) {
	t.Parallel()
	const nearlyFull = 256<<20 - len("kept\n")
	m := newMac(t, guest(faketart.MacOS))
	req := m.prepared("w", profile.Spec{})
	vm, _ := m.vm("w")
	require.NoError(t, os.Truncate(filepath.Join(m.GuestHome(vm), ".pitcrew", "output"), int64(nearlyFull)))
	require.NoError(t, os.Truncate(filepath.Join(m.Home, "pitcrew", "workers", "w", "output"), int64(nearlyFull)))
	m.launch(req, "echo kept; echo dropped; exit 3")
	assert.Equal(t, 3, m.wait())
	var got []string
	for _, line := range m.lines("1:" + strconv.Itoa(nearlyFull)) {
		got = append(got, fmt.Sprintf("%t %s", line.Gap, line.Text))
	}
	assert.Equal(t, []string{"false kept", "true ", "false pitcrew: only the first 256 MiB of output are kept"}, got)
}

func TestSamplesComeFromInsideTheGuest(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	m.prepared("w", profile.Spec{})
	sample, err := m.open().Sample(t.Context(), "w")
	require.NoError(t, err)
	assert.InDelta(t, 1, sample.CPUs, 1e-9, "a quarter of four")
	assert.EqualValues(t, 8<<30/16*7, sample.Memory, "anonymous, wired and compressed")

	m = newMac(t, guest(faketart.Linux))
	m.prepared("w", profile.Spec{})
	sample, err = m.open().Sample(t.Context(), "w")
	require.NoError(t, err)
	assert.Positive(t, sample.Memory)
	_, err = m.open().Sample(t.Context(), "other")
	require.ErrorIs(t, err, backend.ErrNotFound)
}
