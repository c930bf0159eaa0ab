package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const removeTimeout = 2 * time.Minute

type removeCommand struct {
	managerFlags
	Worker string `arg:"" help:"The worker's name, as pitcrew status --workers lists it."`
	Force  bool   `help:"Remove it even if it has a job, which then fails."`
}

func (removeCommand) Help() string {
	return `Returns once the worker is gone. A warm one is replaced.

Examples:

	pitcrew remove WORKER
	pitcrew remove WORKER --force`
}

func (c removeCommand) Run(in *invocation) error {
	client, err := c.client(in)
	if err != nil {
		return err
	}
	status, err := statusOf(client)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(status.Pools, func(p lifecycle.PoolStatus) bool {
		return slices.ContainsFunc(p.Workers, func(w lifecycle.WorkerStatus) bool { return w.Name == c.Worker })
	}) {
		return program.Misusef("the manager has no worker %.80q: `pitcrew status --workers` lists them", c.Worker)
	}
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	if err := client.Remove(ctx, c.Worker, c.Force); err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("%s is not gone after %v, and the manager goes on trying: `pitcrew status` says what fails", c.Worker, removeTimeout)
		}
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Worker %s is removed.\n", inert.Flat(c.Worker))
	return err
}
