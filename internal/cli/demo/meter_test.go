package demo

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARunnersUseIncludesItsStep(t *testing.T) {
	// The runner only waits, and its step only computes.
	runner := exec.Command("sh", "-c", "sh -c 'while :; do :; done' & wait")
	runner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, runner.Start())
	t.Cleanup(func() {
		require.NoError(t, syscall.Kill(-runner.Process.Pid, syscall.SIGKILL))
		require.Error(t, runner.Wait())
	})
	m := new(metered)
	m.names.Store("config", "worker")
	defer m.watch("config", runner.Process.Pid)()

	var cpuSeconds float64
	require.Eventually(t, func() bool {
		sample, err := m.Sample(t.Context(), "worker")
		cpuSeconds += sample.CPUs * sample.Span.Seconds()
		return err == nil && sample.Memory > 0 && cpuSeconds > 0.1
	}, stepTimeout, 50*time.Millisecond)
}
