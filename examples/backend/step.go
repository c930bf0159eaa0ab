package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A step is one command in a worker's life, and names its status file.
type step string

const (
	copyImage  step = "copy"
	preinstall step = "preinstall"
	prerun     step = "prerun"
	runner     step = "runner"
)

// supervisor runs a step, writes its status to descriptor 4, and kills whatever
// is left in its process group.
//
// Descriptor 3 is the worker's leash, a named pipe. A step runs for as long as
// the pipe has a reader, and a line on the pipe kills it. A stored process id
// would not do: by the time that a later manager reads it, it may be a stranger's.
const supervisor = `
{ read -r _ <&3; kill -s KILL 0; } &
"$@" 3<&- 4>&-
echo $? >&4
kill -s KILL 0
`

// start begins a step, which outlives this process.
func (w worker) start(s step, env []string, command ...string) error {
	leash, err := os.OpenFile(w.path(leashFile), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer leash.Close()
	// If the leash is still in its place, then any kill will find it held.
	if _, err := os.Stat(leash.Name()); err != nil {
		return err
	}
	output, err := os.OpenFile(w.path(outputFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer output.Close()
	status, err := os.Create(w.path(string(s)))
	if err != nil {
		return err
	}
	defer status.Close()

	cmd := exec.Command("sh", append([]string{"-c", supervisor, "sh"}, command...)...)
	cmd.Dir = w.path(homeFolder)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}, env...) // not the token
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.ExtraFiles = []*os.File{leash, status}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a group of its own, out of Ctrl-C's reach
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // only to reap it: it always ends by its own kill
	return nil
}

// run waits for a step to succeed. After an error it may still be running, until Destroy.
func (w worker) run(ctx context.Context, s step, timeout time.Duration, command ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran for more than %v", timeout))
	defer cancel()
	err := w.start(s, nil, command...)
	if err == nil {
		err = poll(ctx, func() (bool, error) {
			running, err := held(w.path(leashFile))
			return !running, err
		})
	}
	if code, _ := w.status(s); err == nil && code != 0 {
		err = fmt.Errorf("exit status %d", code)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; the output ends with %q", s, err, w.tail())
	}
	return nil
}

// hook runs even an empty hook, which has no timeout, as its status file marks the worker's phase.
func (w worker) hook(ctx context.Context, s step, hook profile.Hook) error {
	return w.run(ctx, s, cmp.Or(hook.Timeout, time.Minute), "sh", "-ec", hook.Script)
}

// kill ends the step that is running, and moves the leash so that no other can start.
func (w worker) kill(ctx context.Context) error {
	moved := w.path(leashFile + ".moved")
	if err := unlessGone(os.Rename(w.path(leashFile), moved)); err != nil {
		return err
	}
	return unlessGone(poll(ctx, func() (bool, error) {
		running, err := send(moved, "\n")
		return !running, err
	}))
}

func held(leash string) (bool, error) { return send(leash, "") }

// send writes to a leash, and reports whether a step holds it.
func send(leash, text string) (bool, error) {
	pipe, err := os.OpenFile(leash, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer pipe.Close()
		_, err = pipe.WriteString(text)
	}
	if errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.EPIPE) {
		return false, nil
	}
	return err == nil, err
}

func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
