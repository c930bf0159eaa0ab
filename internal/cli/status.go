package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
)

type statusCommand struct {
	managerFlags
	All     bool `help:"Show this host and all its peers."`
	Workers bool `help:"List each worker."`
	JSON    bool `help:"Print JSON."`
}

func (statusCommand) Help() string {
	return `A ? means unknown. A + means "at least": GitHub does not tell a full or paused pool how many more jobs are queued.

In the budget, HELD is what workers use, RESERVED is the unused part of reservations that cannot be borrowed, LENT is the part of HELD that is borrowed, and SET ASIDE is kept for waiting jobs. With --workers, a SPEC of other marks a worker that a rollout is still trying or will replace.

The exit status is 1 if no manager is running, or with --all if no host answers.

Examples:

	pitcrew status
	pitcrew status --all
	pitcrew status --workers
	pitcrew status --config /etc/pitcrew.yml --json`
}

func (c statusCommand) Run(in *invocation) error {
	if c.All {
		return c.showHosts(in)
	}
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
	_, err = io.WriteString(in.Stdout, statusReport(status, in.useColour(in.Stdout)))
	return err
}

// showHosts asks the peers itself, so that it works while this host's manager does not.
func (c statusCommand) showHosts(in *invocation) error {
	dir, file, err := c.find(in)
	if err != nil {
		return err
	}
	if file == nil {
		return program.Misusef("--all reads peers from the config file: name it with --config, and leave out --state-dir")
	}
	group, err := assemble.ReadPeers(in.environment(), file)
	if err != nil {
		return program.Misuse(err)
	}
	hosts := group.Hosts(context.Background(), control.Client{StateDir: dir}.Status)
	switch {
	case c.JSON:
		err = writeJSON(in.Stdout, hostStatuses{hosts})
	case c.Workers:
		_, err = io.WriteString(in.Stdout, hostWorkersReport(hosts))
	default:
		_, err = io.WriteString(in.Stdout, hostsReport(hosts, in.useColour(in.Stdout)))
	}
	if len(group.Peers) == 0 {
		fmt.Fprintln(in.Stderr, "The config has no peers. To see other hosts here, list their addresses under peers.")
	}
	if err == nil && len(knownHosts(hosts)) == 0 {
		return program.Exit(program.ExitFailure)
	}
	return err
}
