package fakerunner

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The real runner's waits: after each signal, and for the output of a process that has exited.
const (
	interruptWait = 7500 * time.Millisecond
	terminateWait = 2500 * time.Millisecond
	outputWait    = 5 * time.Second
)

type process struct {
	args []string
	dir  string
	// env is added to the runner's own environment.
	env            map[string]string
	stdout, stderr io.Writer
}

// runProcess waits for a process, and stops it if ctx ends.
func (r *jobRun) runProcess(ctx context.Context, p process) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.console.worker("ProcessInvokerWrapper").info("Starting process:\n  File name: '%s'", p.args[0])
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Dir = p.dir
	cmd.Env = environment(p.env)
	cmd.Stdout = p.stdout
	cmd.Stderr = p.stderr
	cmd.WaitDelay = outputWait
	if err := startGroup(cmd); err != nil {
		return err
	}
	group := cmd.Process.Pid
	exited := make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() { r.stopGroup(group, exited) })
	err := cmd.Wait()
	stopWatching()
	close(exited)
	if signalGroup(group, 0) == nil {
		r.orphans = append(r.orphans, group)
	}

	if cmd.ProcessState == nil {
		return err
	}
	code := cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = 128 + int(status.Signal())
	}
	r.console.worker("ProcessInvokerWrapper").info("Finished process %d with exit code %d.", group, code)
	if code != 0 {
		return exitError(code)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // it left a process in the background
	}
	return err
}

// environment leaves out the runner's own inputs, such as its JIT config.
func environment(added map[string]string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ACTIONS_RUNNER_INPUT_") })
	// Of two entries with one name, the later counts.
	env = slices.Insert(env, 0, "CI=true")
	env = append(env, "GITHUB_ACTIONS=true")
	for name, value := range added {
		env = append(env, name+"="+value)
	}
	return env
}

// stopGroup sends ever stronger signals. A runner that is killed does not wait between them.
func (r *jobRun) stopGroup(group int, exited <-chan struct{}) {
	for _, try := range []struct {
		signal syscall.Signal
		wait   time.Duration
	}{{syscall.SIGINT, interruptWait}, {syscall.SIGTERM, terminateWait}} {
		_ = signalGroup(group, try.signal) // it may have just exited
		select {
		case <-exited:
			return
		case <-r.alive.Done():
		case <-time.After(try.wait):
		}
	}
	_ = signalGroup(group, syscall.SIGKILL)
}

func (r *jobRun) killOrphans() {
	for _, group := range r.orphans {
		_ = signalGroup(group, syscall.SIGKILL) // it may have exited since
	}
	r.orphans = nil
}
