package tart

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/shellcommand"
)

var _ backend.ShellOpener = (*Backend)(nil)

// shellScript's arguments are the value for TERM, which may be empty, and the command.
const shellScript = `[ -z "$1" ] || export TERM="$1"
shift
exec /bin/sh "$state/enter" "$runner" "$@"`

// LaunchWithoutRunner runs the prerun hook. The VM stays up until Destroy.
func (b *Backend) LaunchWithoutRunner(ctx context.Context, req backend.Request) error {
	r, err := b.workers.read(req.Name)
	if err != nil {
		return err
	}
	if err := b.runHook(ctx, r, "prerun", req.Spec.Prerun); err != nil {
		return err
	}
	return b.workers.changePhase(ctx, r.Name, backend.Prepared, backend.Launched)
}

// OpenShell runs a command through `tart exec`, with this backend's Env. Tart's own
// failures cannot be told from the command's: they are on Stderr, with the status 1 or 2.
func (b *Backend) OpenShell(ctx context.Context, req backend.ShellRequest) (int, error) {
	r, err := b.workers.read(req.Name)
	if err != nil {
		return 0, err
	}
	// Before the launch, the command could use up the variables that were sent for a hook or the runner.
	if r.Phase != backend.Launched {
		return 0, fmt.Errorf("the worker %s is %s, and has no runner yet: give its profile's name to open a fresh worker", r.Name, r.Phase)
	}
	if err := b.sendEnv(ctx, r); err != nil {
		return 0, err
	}
	cmd, err := b.tart.command(ctx, shellArguments(r, req)...)
	if err != nil {
		return 0, err
	}
	cmd.Stdin = req.Stdin
	cmd.Stdout = req.Stdout
	cmd.Stderr = req.Stderr
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("tart exec: %w", err)
	}
	if req.Terminal != nil {
		resizing, stop := context.WithCancel(ctx)
		defer stop()
		go signalResizes(resizing, req.Terminal.Resized, cmd.Process)
	}

	err = cmd.Wait()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return 0, fmt.Errorf("tart exec: %w", ctx.Err())
	case failed && exit.Exited():
		return exit.ExitCode(), nil
	case err != nil:
		return 0, fmt.Errorf("tart exec: %w", err)
	}
	return 0, nil
}

func shellArguments(r record, req backend.ShellRequest) []string {
	flags := []string{"exec"}
	if req.Stdin != nil {
		flags = append(flags, "-i")
	}
	terminalType := ""
	if req.Terminal != nil {
		flags = append(flags, "-t")
		terminalType = req.Terminal.Type
	}
	script := []string{r.VM, "/bin/sh", "-c", prelude + shellScript, "pitcrew", r.Settings.RunnerDir, terminalType}
	return slices.Concat(flags, script, shellcommand.OrDefault(req.Command))
}

// signalResizes has Tart read the terminal's size again. The terminal itself cannot signal
// Tart, which runs in a session of its own.
func signalResizes(ctx context.Context, resized <-chan backend.TerminalSize, tart *os.Process) {
	for {
		select {
		case <-resized:
			_ = tart.Signal(syscall.SIGWINCH) // it may have just exited
		case <-ctx.Done():
			return
		}
	}
}
