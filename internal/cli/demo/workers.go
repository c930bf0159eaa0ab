package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/backend/memory"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// workers is a backend whose every runner is this program.
type workers struct {
	backend.Backend
	// noun says what a worker is.
	noun  string
	image string
	close func(context.Context) error
}

// newWorkers returns a backend of that kind. Jobs in child processes keep their files in tempDir.
func newWorkers(ctx context.Context, kind, tempDir string) (workers, error) {
	self, err := os.Executable()
	if err != nil {
		return workers{}, fmt.Errorf("find this program, which the workers run: %w", err)
	}
	switch kind {
	case "", "process":
		return processes(self, tempDir), nil
	case "docker":
		w, err := containers(ctx, self)
		if err != nil {
			return workers{}, fmt.Errorf(`%w (the "process" backend needs no Docker)`, err)
		}
		return w, nil
	default:
		return workers{}, fmt.Errorf(`the demo has no backend %q: use "process" or "docker"`, kind)
	}
}

func processes(program, tempDir string) workers {
	children := new(metered)
	children.Backend = memory.New(memory.Options{
		Hook: memory.Interpret,
		Runner: func(ctx context.Context, jitConfig string, out io.Writer) int {
			return runChild(ctx, program, tempDir, jitConfig, out, func(pid int) func() { return children.watch(jitConfig, pid) })
		},
	})
	return workers{Backend: children, noun: "a child process", close: func(context.Context) error {
		children.Close()
		return nil
	}}
}

// runChild runs a runner, and returns its exit status as a shell would.
func runChild(ctx context.Context, program, tempDir, jitConfig string, out io.Writer, watch func(pid int) (forget func())) (exitCode int) {
	child := exec.CommandContext(ctx, program, runnerCommand)
	// Like any worker, it gets none of the operator's environment, which may hold a token. Its steps need only PATH.
	// It prints its trace, as in the official image, so that history has those steps.
	child.Env = []string{jitVariable + "=" + jitConfig, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + tempDir, "ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT=1"}
	child.Stdout, child.Stderr = out, out
	// Ctrl-C goes to the terminal's process group, and must not stop a job.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := child.Start()
	if err == nil {
		defer watch(child.Process.Pid)()
		err = child.Wait()
	}
	if child.ProcessState == nil {
		fmt.Fprintln(out, err)
		return 127
	}
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return child.ProcessState.ExitCode()
}

func containers(ctx context.Context, program string) (workers, error) {
	// An import that is cut short may still leave an image, whose tag nobody would know.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	image, err := standin.Build(ctx, standin.Options{
		Programs:  map[string]string{"/usr/local/bin/pitcrew": program},
		RunScript: "#!/bin/sh\nexec pitcrew " + runnerCommand + "\n",
	})
	if err != nil {
		return workers{}, err
	}
	// Only the host's network reaches the simulator on loopback.
	engine, err := docker.New(docker.Options{Host: image.Host, Network: "host"})
	if err != nil {
		return workers{}, errors.Join(err, image.Remove(ctx))
	}
	return workers{Backend: engine, noun: "a Docker container", image: image.Tag, close: func(ctx context.Context) error {
		return errors.Join(image.Remove(ctx), engine.Close())
	}}, nil
}
