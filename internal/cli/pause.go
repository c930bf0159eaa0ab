package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// pauseFlags are taken by pause and resume.
type pauseFlags struct {
	managerFlags
	Profile string `arg:"" optional:"" help:"The profile. Default: all."`
}

type pauseCommand struct{ pauseFlags }

func (pauseCommand) Help() string {
	return `Jobs that are already assigned still run, and warm workers are removed. New jobs wait on GitHub. With no profile, profiles that you add later are paused too. A profile's own pause ends when it leaves the config.

Examples:

	pitcrew pause
	pitcrew pause linux-small`
}

func (c pauseCommand) Run(in *invocation) error {
	return c.apply(in, control.Client.Pause, "%s is paused until `pitcrew resume`. Assigned jobs still run.\n")
}

type resumeCommand struct{ pauseFlags }

func (resumeCommand) Help() string {
	return `Undoes pause and drain.

Examples:

	pitcrew resume
	pitcrew resume linux-small`
}

func (c resumeCommand) Run(in *invocation) error {
	return c.apply(in, control.Client.Resume, "%s is resumed.\n")
}

func (f pauseFlags) apply(in *invocation, call func(control.Client, context.Context, string) error, message string) error {
	client, err := f.client(in)
	if err != nil {
		return err
	}
	subject := "Every profile"
	if f.Profile != "" {
		subject = "Profile " + inert.Flat(f.Profile)
		status, err := statusOf(client)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(status.Pools, func(p lifecycle.PoolStatus) bool { return p.Profile == f.Profile }) {
			return program.Misuse(noSuchProfile(f.Profile, status.Pools))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if err := call(client, ctx, f.Profile); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, message, subject)
	return err
}
