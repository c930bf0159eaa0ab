package cli

import "io"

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
	_, err = io.WriteString(in.Stdout, statusReport(status, in.useColour(in.Stdout)))
	return err
}
