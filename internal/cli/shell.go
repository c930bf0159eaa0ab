package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/shell"
	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

type shellCommand struct {
	managerFlags
	Name    string   `arg:"" name:"profile-or-worker" help:"A profile, for a fresh worker, or the name of a running or kept worker."`
	Command []string `arg:"" optional:"" help:"A command to run in place of the shell. Put '--' before it."`
}

func (shellCommand) Help() string {
	return `A fresh worker is made as a job's would be, with no runner, and is removed afterwards. It has the profile's limits, and the budget does not count it. Run this as the manager's user. It needs no running manager. The exit status is the command's.

Examples:

	pitcrew shell linux
	pitcrew shell linux -- git version
	pitcrew shell linux <script.sh
	pitcrew shell WORKER`
}

func (c shellCommand) Run(in *invocation) error {
	ctx, stop := interruptible()
	defer stop()
	status, err := c.run(ctx, in)
	switch {
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return errors.New("interrupted")
	case err == nil && status != 0:
		return program.Exit(status)
	}
	return err
}

func (c shellCommand) run(ctx context.Context, in *invocation) (status int, err error) {
	target, err := c.findTarget(ctx, in)
	if err != nil {
		return 0, err
	}
	defer func() {
		// This is shown at once, so that the exit status stays the command's.
		if err := target.Close(context.WithoutCancel(ctx)); err != nil {
			in.progress()("warning", err.Error())
		}
	}()

	req := backend.ShellRequest{Command: c.Command, Stdin: in.Stdin, Stdout: in.Stdout, Stderr: in.Stderr}
	if len(c.Command) == 0 && isTerminal(in.Stdin) {
		writeLines(in.Stderr, "", shellGreeting(target))
	}
	terminal, restore, err := in.rawTerminal()
	if err != nil {
		return 0, err
	}
	defer restore()
	req.Terminal = terminal
	return target.Run(ctx, req)
}

// findTarget finds the worker that the command names, or else starts one of the profile that it names.
func (c shellCommand) findTarget(ctx context.Context, in *invocation) (*shell.Target, error) {
	stateDir, doc, err := c.find(in)
	if err != nil {
		return nil, err
	}
	instance := ""
	if doc != nil {
		instance = doc.Instance
	}
	installation, err := shell.NewInstallation(stateDir, instance)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSpace(c.Name)
	if installation.Owns(name) {
		return installation.Find(ctx, name)
	}
	if doc == nil {
		return nil, program.Misusef("the manager in %s has no worker %.80q, and there is no config to look for a profile in: name one with --config", stateDir, name)
	}

	checked, _, err := assemble.CheckWithSavedFeeds(in.environment(), doc)
	if err != nil {
		return nil, err
	}
	name, keys, err := findProfile(checked.Doc.Profiles, name)
	if err != nil {
		return nil, err
	}
	progress := in.progress()
	return installation.StartFresh(ctx, shell.FreshOptions{
		Env: in.environment(), Setup: checked, Profile: name, Keys: keys,
		Progress:     func(line string) { progress(name, line) },
		StartCleanup: startShellCleanup,
	})
}

// findProfile returns a profile, and its name as the config spells it. It ignores case, as GitHub does.
func findProfile(profiles config.Named[config.Profile], name string) (string, config.Profile, error) {
	var names []string
	for _, p := range profiles {
		if strings.EqualFold(p.Name, name) {
			return p.Name, p.Value, nil
		}
		names = append(names, p.Name)
	}
	return "", config.Profile{}, program.Misusef("no profile or worker is called %.80q: %s. `pitcrew status --workers` lists the workers", name, spelling.Hint(name, names))
}

// startShellCleanup runs [shellCleanupCommand] in a session of its own, which no signal from the terminal reaches.
func startShellCleanup(recordPath string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	cleanup := exec.Command(self, "shell-cleanup", recordPath)
	cleanup.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cleanup.Start(); err != nil {
		return fmt.Errorf("start the process that cleans up after the shell: %w", err)
	}
	return cleanup.Process.Release()
}

// shellCleanupCommand removes a fresh worker if its shell is killed.
type shellCleanupCommand struct {
	Record string `arg:""`
}

func (c shellCleanupCommand) Run(*invocation) error {
	return shell.CleanUpAfter(context.Background(), c.Record)
}
