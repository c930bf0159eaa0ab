package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/docker/go-units"
	"github.com/shirou/gopsutil/v4/process"
)

// A manager is a running `pitcrew run`.
type manager struct {
	process *os.Process
	// stop sends a signal, unless it has exited, and waits for the exit.
	stop func(syscall.Signal)
}

// startManager serves some profiles with the same max, until the world ends.
// History and the console are on, as they are by default.
func (w *world) startManager(profiles, limit int) (*manager, error) {
	config := fmt.Appendf(nil, "github: {url: %q}\nstate_dir: %q\nlisten: 127.0.0.1:0\nshutdown: terminate\nprofiles:\n", w.url, filepath.Join(w.home, "state"))
	for i := range profiles {
		config = fmt.Appendf(config, "  %s: {image: %q, max: %d, idle_timeout: 2s, %s}\n", profileName(i), w.image.Tag, limit, w.networkKeys)
	}
	file := filepath.Join(w.home, "pitcrew.yml")
	if err := os.WriteFile(file, config, 0o600); err != nil {
		return nil, err
	}

	life, end := context.WithCancel(context.Background())
	var output bytes.Buffer
	args := []string{w.binary, "run", "--config", file}
	if w.private != nil {
		args = w.private.NetworkCommand(args[0], args[1:]...).Args
	}
	cmd := exec.CommandContext(life, args[0], args[1:]...)
	cmd.Env = []string{"GITHUB_TOKEN=" + w.github.Token(), "DOCKER_HOST=" + w.image.Host, "HOME=" + w.home}
	cmd.Stdout = &output
	cmd.Stderr = &output
	// It must get one signal and not also the terminal's, as a second one means "leave the workers".
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var last syscall.Signal
	cmd.Cancel = func() error { return cmd.Process.Signal(last) }
	cmd.WaitDelay = patience
	if err := cmd.Start(); err != nil {
		end()
		return nil, fmt.Errorf("start pitcrew: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := cmd.Wait(); life.Err() == nil {
			w.fail(errors.Join(fmt.Errorf("pitcrew exited unasked, after this output:\n%s", &output), err))
		}
	}()
	m := &manager{process: cmd.Process, stop: func(signal syscall.Signal) {
		last = signal
		end()
		<-exited
	}}
	w.stops = append(w.stops, func() { m.stop(syscall.SIGTERM) })
	return m, nil
}

// memory returns the manager's resident size.
func (m *manager) memory(ctx context.Context) (figure, error) {
	memory, err := (&process.Process{Pid: int32(m.process.Pid)}).MemoryInfoWithContext(ctx)
	if err != nil {
		return figure{}, fmt.Errorf("measure pitcrew: %w", err)
	}
	return figure{"resident memory", float64(memory.RSS) / units.MiB, mebibytes}, nil
}
