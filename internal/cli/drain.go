package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const drainPollInterval = 250 * time.Millisecond

type drainCommand struct {
	managerFlags
	Wait bool `help:"Wait until no worker or assigned job is left."`
}

func (drainCommand) Help() string {
	return `The manager keeps running, and stays paused until pitcrew resume, even after a restart. Ctrl-C only stops the waiting. With --wait, it fails if the manager stops or is resumed first.

Examples:

	pitcrew drain --wait && sudo reboot`
}

func (c drainCommand) Run(in *invocation) error {
	pause := pauseCommand{pauseFlags{managerFlags: c.managerFlags}}
	if err := pause.Run(in); err != nil || !c.Wait {
		return err
	}
	client, err := c.client(in)
	if err != nil {
		return err
	}
	var printed string
	for {
		status, err := statusOf(client)
		if err != nil {
			return fmt.Errorf("some workers may still be running: %w", err)
		}
		left, err := remainingWork(status)
		if err != nil {
			return err
		}
		if left == "" {
			_, err = fmt.Fprintln(in.Stdout, "No workers are left. Any jobs that are still queued wait on GitHub.")
			return err
		}
		if left != printed {
			printed = left
			fmt.Fprintf(in.Stdout, "Waiting for %s.\n", left)
		}
		time.Sleep(drainPollInterval)
	}
}

// remainingWork describes what a paused manager must still finish before the host is empty, or returns "".
func remainingWork(status lifecycle.Status) (string, error) {
	var workers, jobs, unlisted, listening int
	for _, p := range status.Pools {
		if p.Condition != lifecycle.Paused && p.Condition != lifecycle.Draining {
			return "", errors.New("profile " + p.Profile + " was resumed, so the drain has stopped")
		}
		workers += len(p.Workers)
		if p.Waiting != nil {
			jobs += *p.Waiting
		}
		if p.Workers == nil {
			unlisted++
		}
		if p.Advertised > 0 {
			listening++
		}
	}
	var left []string
	add := func(n int, noun, rest string) {
		if n > 0 {
			left = append(left, plural.Of(n, noun)+rest)
		}
	}
	add(workers, "worker", "")
	add(jobs, "waiting job", "")
	add(unlisted, "pool", " whose backend cannot be listed")
	add(listening, "pool", " to stop asking for jobs")
	return strings.Join(left, ", "), nil
}
