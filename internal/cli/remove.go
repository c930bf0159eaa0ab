package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const removeTimeout = 2 * time.Minute

type removeCommand struct {
	managerFlags
	Worker string `arg:"" help:"The worker's name, from 'pitcrew status --workers'."`
	Force  bool   `help:"Remove it even if it has a job, which then fails."`
}

func (removeCommand) Help() string {
	return `Returns when the worker is gone. A warm worker is replaced. For a failed job's worker, it removes the kept files.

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
	isKept := slices.ContainsFunc(status.Kept, func(kept backend.Kept) bool { return kept.Worker == c.Worker })
	if !isKept && !slices.ContainsFunc(status.Pools, func(p lifecycle.PoolStatus) bool {
		return slices.ContainsFunc(p.Workers, func(w lifecycle.WorkerStatus) bool { return w.Name == c.Worker })
	}) {
		return program.Misusef("the manager has no worker %.80q: `pitcrew status --workers` lists them", c.Worker)
	}
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	if err := client.Remove(ctx, c.Worker, c.Force); err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("%s is still there after %v, and the manager keeps trying to remove it: `pitcrew status` shows what is failing", c.Worker, removeTimeout)
		}
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Removed worker %s.\n", inert.Flat(c.Worker))
	return err
}
