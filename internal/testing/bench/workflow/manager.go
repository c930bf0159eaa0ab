package workflow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/text/yamledit"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// stopTime is how long the manager may take to stop, as it waits for a job that still runs.
const stopTime = 20 * time.Second

// caFile holds the simulated GitHub's certificate.
const caFile = "github.pem"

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

// init has pitcrew write its config, and then names in it the images, and the certificate by which to trust GitHub.
func (m *manager) init(certificate []byte) error {
	if _, err := output(m.command("init", scopeURL)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(m.dir, caFile), certificate, 0o600); err != nil {
		return err
	}
	return m.set(map[string]string{
		"github.ca_file":                        caFile,
		"profiles.pitcrew.docker.ca_file":       caFile,
		"profiles.pitcrew.image":                runnerImage,
		"profiles.pitcrew.docker.sidecar.image": daemonImage,
		// Like the default one, this image has apt and no nft.
		"profiles.pitcrew.docker.firewall_image": runnerImage,
	})
}

func (m *manager) configFile() string { return filepath.Join(m.dir, "pitcrew.yml") }

// set changes values of the config, by their keys joined with dots.
func (m *manager) set(values map[string]string) error {
	config, err := os.ReadFile(m.configFile())
	if err != nil {
		return err
	}
	return m.rewrite(config, values)
}

// rewrite saves a config in the place of the current one, with some values changed.
func (m *manager) rewrite(config []byte, values map[string]string) (err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		config, err = yamledit.Set(config, strings.Split(key, "."), values[key])
		if err != nil {
			return err
		}
	}
	return os.WriteFile(m.configFile(), config, 0o600)
}

// installOnly puts one package in the place of the common ones, which take long to install.
func (m *manager) installOnly(name string) error {
	config, err := os.ReadFile(m.configFile())
	if err != nil {
		return err
	}
	return os.WriteFile(m.configFile(), bytes.Replace(config, []byte("[common]"), []byte("["+name+"]"), 1), 0o600)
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

// memory returns the manager's resident size in bytes, and the most that it has been.
func (m *manager) memory() (resident, peak int64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.process.Pid))
	if err != nil {
		return 0, 0, fmt.Errorf("measure pitcrew: %w", err)
	}
	_, sizes, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscanf(sizes, "%d kB\nVmRSS: %d kB", &peak, &resident); err != nil {
		return 0, 0, fmt.Errorf("read pitcrew's memory: %w", err)
	}
	return resident << 10, peak << 10, nil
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
