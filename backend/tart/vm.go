package tart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// state is what Tart says of a VM.
type state string

const (
	absent    state = ""
	running   state = "running"
	suspended state = "suspended"
	stopped   state = "stopped"
)

// states returns every local VM and cached image, by name.
func (p program) states(ctx context.Context) (map[string]state, error) {
	out, err := p.run(ctx, "list", "--format", "json")
	// A listing fails if a VM is deleted meanwhile.
	for retries := 3; retries > 0 && failedWith(err, ""); retries-- {
		if pause(ctx) != nil {
			break
		}
		out, err = p.run(ctx, "list", "--format", "json")
	}
	if err != nil {
		return nil, err
	}
	var entries []struct {
		Name  string
		State state
	}
	if err := json.Unmarshal(out, &entries); err != nil {
		return nil, fmt.Errorf("read tart's list: %w", err)
	}
	states := make(map[string]state, len(entries))
	for _, entry := range entries {
		states[entry.Name] = cmp.Or(entry.State, stopped)
	}
	return states, nil
}

// hardware is the part of `tart get` that matters here.
type hardware struct {
	OS     string `json:"os"`
	CPUs   int    `json:"cpu"`
	DiskGB int64  `json:"disk"`
}

func (h hardware) macOS() bool { return h.OS == "darwin" }

func (p program) hardware(ctx context.Context, vm string) (h hardware, err error) {
	out, err := p.run(ctx, "get", vm, "--format", "json")
	if err != nil {
		return h, err
	}
	if err := json.Unmarshal(out, &h); err != nil {
		return h, fmt.Errorf("read tart's description of %s: %w", vm, err)
	}
	return h, nil
}

// file is the path of a VM's folder, or of a file in it.
func (p program) file(vm, name string) string { return filepath.Join(p.home, "vms", vm, name) }

// suspendable reports whether a worker's memory can be saved. With a shared folder that fails.
func (r record) suspendable() bool { return r.Hardware.macOS() && len(r.Settings.Shares) == 0 }

func (r record) runArguments() []string {
	args := []string{"run", r.VM, "--no-graphics", "--no-audio", "--no-clipboard"}
	if r.suspendable() {
		args = append(args, "--suspendable")
	}
	if r.Settings.Softnet {
		args = append(args, "--net-softnet")
	}
	if len(r.Settings.SoftnetAllow) > 0 {
		args = append(args, "--net-softnet-allow="+strings.Join(r.Settings.SoftnetAllow, ","))
	}
	for _, share := range r.Settings.Shares {
		args = append(args, "--dir="+share)
	}
	return args
}

// start begins the process that is the VM, and calls ended when it is over. The
// process shares no context and no pipe with this one. It needs the record's lock.
func (p program) start(ctx context.Context, r record, ended func(error)) error {
	cmd, err := p.command(context.WithoutCancel(ctx), r.runArguments()...)
	if err != nil {
		return err
	}
	busy, err := openLocked(ctx, r.folder.file(busyFile))
	if err != nil {
		return err
	}
	defer busy.Close()
	log, err := os.OpenFile(r.folder.file(logFile), os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	// The socket of an earlier boot can keep exec from reaching the guest.
	if err := os.Remove(p.file(r.VM, "control.sock")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	cmd.Stdin = busy
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("tart run: %w", err)
	}
	go func() {
		_ = cmd.Wait() // a crashed VM exits 0 too
		ended(explainBootFailure(r.runError()))
	}()
	return nil
}

// runError returns what `tart run` printed, as an error.
func (r record) runError() *commandError {
	log, _ := os.ReadFile(r.folder.file(logFile))
	return &commandError{"run", cmp.Or(errorText(log), "it ended with no output")}
}

// suspend waits for the save, which `tart suspend` only asks for. If that fails
// the VM ends up stopped, which is parked too.
func (p program) suspend(ctx context.Context, r record) error {
	if _, err := p.run(ctx, "suspend", r.VM); err != nil {
		return err
	}
	return pollUntil(ctx, func() (bool, error) {
		active, err := p.active(ctx, r)
		return !active, err
	})
}

// stopTimeoutSeconds is the seconds that `tart stop` gives a VM before it kills the process.
const stopTimeoutSeconds = "10"

// clone makes a record's VM. It needs the record's lock.
func (p program) clone(ctx context.Context, source string, r record) error {
	busy, err := openLocked(ctx, r.folder.file(busyFile))
	if err != nil {
		return err
	}
	defer unlockAndClose(busy)
	// The locked file is tart's standard input, so tart keeps the lock if this process is killed.
	_, err = p.runWithInput(ctx, busy, "clone", source, r.VM)
	return err
}

// active reports whether a VM is running, or about to.
func (p program) active(ctx context.Context, r record) (bool, error) {
	if busy, err := isLocked(r.folder.file(busyFile)); busy || err != nil {
		return busy, r.orNotFound(err)
	}
	states, err := p.states(ctx)
	return states[r.VM] == running, err
}

// stop cuts a VM's power, discards its saved state, and returns once it has stopped.
func (p program) stop(ctx context.Context, r record) error {
	return pollUntil(ctx, func() (bool, error) {
		_, commandErr := p.run(ctx, "stop", r.VM, "--timeout", stopTimeoutSeconds)
		active, err := p.active(ctx, r)
		if active && !failedWith(commandErr, textNotRunning, textMissing, textBroken) {
			return false, errors.Join(err, commandErr)
		}
		return !active, err
	})
}

// remove removes a VM, and then its record. It needs the record's lock.
func (p program) remove(ctx context.Context, r record) error {
	if err := p.stop(ctx, r); err != nil {
		return err
	}
	// Tart says "does not exist" of a running VM too, so only a listing tells.
	_, commandErr := p.run(ctx, "delete", r.VM)
	states, err := p.states(ctx)
	if err != nil {
		return err
	}
	if states[r.VM] != absent && !failedWith(commandErr, textBroken) {
		return errors.Join(fmt.Errorf("the VM %s still exists, and is %s", r.VM, states[r.VM]), commandErr)
	}
	// Tart neither lists nor deletes what an interrupted delete left.
	if err := os.RemoveAll(p.file(r.VM, "")); err != nil {
		return err
	}
	if err := os.Remove(r.folder.file(recordFile)); err != nil {
		return err
	}
	return os.RemoveAll(string(r.folder))
}
