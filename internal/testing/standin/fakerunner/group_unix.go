//go:build unix

package fakerunner

import (
	"os/exec"
	"syscall"
)

// startGroup starts a process as the leader of a new process group.
func startGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

func signalGroup(leader int, signal syscall.Signal) error { return syscall.Kill(-leader, signal) }
