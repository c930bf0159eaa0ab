package cli

import (
	"context"
	"io"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const callTimeout = 10 * time.Second

// managerFlags are taken by every command that calls a running manager, or reads its history.
type managerFlags struct {
	configFlag
	StateDir string `key:"state_dir" placeholder:"DIR" help:"The manager's state directory, in place of --config."`
}

func (f managerFlags) client(in *invocation) (control.Client, error) {
	dir, err := f.dir(in)
	return control.Client{StateDir: dir}, err
}

// dir finds the manager. A config that is being edited will do, as long as its state_dir can be read.
func (f managerFlags) dir(in *invocation) (string, error) {
	doc, err := in.document(f.configFlag, "")
	if err != nil {
		return "", err
	}
	var named config.Path
	if doc != nil {
		if doc.Faulty("state_dir") {
			return "", program.Misuse(doc.Err())
		}
		named = doc.StateDir
	}
	dir, err := in.environment().StateDir(named)
	if err != nil {
		return "", program.Misusef("--state-dir %w", err)
	}
	return dir, nil
}

func (f managerFlags) status(in *invocation) (lifecycle.Status, error) {
	client, err := f.client(in)
	if err != nil {
		return lifecycle.Status{}, err
	}
	return statusOf(client)
}

func statusOf(client control.Client) (lifecycle.Status, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	return client.Status(ctx)
}

type statusCommand struct {
	managerFlags
	Workers bool `help:"List each worker, in place of the pools."`
	JSON    bool `help:"Print everything that the manager reports, as JSON."`
}

func (statusCommand) Help() string {
	return `A ? means unknown. A + marks a lower bound: GitHub does not tell a full pool how many more jobs are queued.
The exit status is 1 if no manager is running.

Examples:

	pitcrew status
	pitcrew status --workers
	pitcrew status --config /etc/pitcrew.yml --json`
}

func (c statusCommand) Run(in *invocation) error {
	status, err := c.status(in)
	if err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(in.Stdout, status)
	}
	if c.Workers {
		_, err = io.WriteString(in.Stdout, workerReport(status))
		return err
	}
	_, err = io.WriteString(in.Stdout, report(status, in.colours(in.Stdout)))
	return err
}
