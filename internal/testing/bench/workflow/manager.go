package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/text/yamledit"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// stopTime is how long the manager may take to stop, as it waits for a job that still runs.
const stopTime = 20 * time.Second

// A manager is the pitcrew command of a new user, whose home is dir.
type manager struct {
	engine *dockerd.Engine
	binary string
	dir    string
	token  string

	process *os.Process
	exited  chan error
}

func (m *manager) command(args ...string) *exec.Cmd {
	cmd := m.engine.NetworkCommand(m.binary, args...)
	cmd.Dir = m.dir
	cmd.Env = []string{"HOME=" + m.dir, "DOCKER_HOST=" + m.engine.Host, "GITHUB_TOKEN=" + m.token}
	return cmd
}

// init has pitcrew write its config, and then names the images in it.
func (m *manager) init() error {
	if _, err := output(m.command("init", scopeURL)); err != nil {
		return err
	}
	file := filepath.Join(m.dir, "pitcrew.yml")
	config, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	config, err = yamledit.Set(config, []string{"profiles", "pitcrew", "image"}, runnerImage)
	if err != nil {
		return err
	}
	config, err = yamledit.Set(config, []string{"profiles", "pitcrew", "docker", "sidecar", "image"}, daemonImage)
	if err != nil {
		return err
	}
	// Like the default one, this image has apt and no nft.
	config, err = yamledit.Set(config, []string{"profiles", "pitcrew", "docker", "firewall_image"}, runnerImage)
	if err != nil {
		return err
	}
	return os.WriteFile(file, config, 0o600)
}

func (m *manager) logFile() string { return filepath.Join(m.dir, "pitcrew.log") }

func (m *manager) start() error {
	log, err := os.Create(m.logFile())
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := m.command("run")
	cmd.Stdout = log
	cmd.Stderr = log
	// It must get one signal and not also the terminal's, as a second one means "leave the workers".
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start pitcrew: %w", err)
	}
	m.process = cmd.Process
	m.exited = make(chan error, 1)
	go func() { m.exited <- cmd.Wait() }()
	return nil
}

// pool returns the status of the one pool, which is empty until the manager
// answers. It fails if the manager has exited, or the pool has had a failure.
func (m *manager) pool() (lifecycle.PoolStatus, error) {
	if len(m.exited) > 0 {
		return lifecycle.PoolStatus{}, errors.New("pitcrew exited by itself")
	}
	text, err := output(m.command("status", "--json"))
	if err != nil {
		return lifecycle.PoolStatus{}, nil //nolint:nilerr // it has not opened its socket yet
	}
	var status lifecycle.Status
	if err := json.Unmarshal([]byte(text), &status); err != nil {
		return lifecycle.PoolStatus{}, fmt.Errorf("read pitcrew's status: %w", err)
	}
	if len(status.Pools) == 0 {
		return lifecycle.PoolStatus{}, nil
	}
	pool := status.Pools[0]
	if pool.Condition == lifecycle.Failing || pool.LastFailure != nil {
		report, err := output(m.command("status"))
		return pool, errors.Join(fmt.Errorf("the profile had a failure:\n%s", report), err)
	}
	return pool, nil
}

// stop fails unless the manager exits with 0.
func (m *manager) stop() error {
	_ = m.process.Signal(syscall.SIGTERM) // it may have exited
	kill := time.AfterFunc(stopTime, func() { _ = m.process.Kill() })
	defer kill.Stop()
	if err := <-m.exited; err != nil {
		return fmt.Errorf("stop pitcrew: %w", err)
	}
	return nil
}

func (m *manager) log() string {
	text, err := os.ReadFile(m.logFile())
	if err != nil {
		return err.Error()
	}
	return string(text)
}
