package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/text/spelling"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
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

// dir finds the manager. A config with faults is accepted, as long as its state_dir can be read.
func (f managerFlags) dir(in *invocation) (string, error) {
	dir, _, err := f.find(in)
	return dir, err
}

// find is dir, and also returns the config file that it read. That is nil if there was none.
func (f managerFlags) find(in *invocation) (dir string, file *config.Document, err error) {
	doc, err := in.readConfig(f.configFlag, "")
	if err != nil {
		return "", nil, err
	}
	var named config.Path
	if doc != nil {
		if doc.HasFault("state_dir") {
			return "", nil, program.Misuse(doc.Err())
		}
		named = doc.StateDir
	}
	dir, err = in.environment().StateDir(named)
	if err != nil {
		return "", nil, program.Misusef("--state-dir %w", err)
	}
	if doc == nil || doc.Path() == "" {
		return dir, nil, nil
	}
	return dir, doc, nil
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

// history opens what the manager has recorded, whether or not it runs.
func (f managerFlags) history(in *invocation) (*history.Reader, error) {
	dir, err := f.dir(in)
	if err != nil {
		return nil, err
	}
	return openHistory(dir)
}

func openHistory(dir string) (*history.Reader, error) {
	reader, err := history.OpenReader(dir)
	if errors.Is(err, history.ErrNoHistory) {
		return nil, fmt.Errorf("there is no history in %s: `pitcrew run` writes it, unless its config has `history: off`. If the manager uses another folder, give its --config or --state-dir", dir)
	}
	return reader, err
}

func noSuchProfile(name string, pools []lifecycle.PoolStatus) error {
	var names []string
	for _, p := range pools {
		if !slices.Contains(names, p.Profile) { // a profile has a pool for each scope
			names = append(names, p.Profile)
		}
	}
	return fmt.Errorf("the manager has no profile %.60q: %s", name, spelling.Hint(name, names))
}
