package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/reload"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
)

type reloadCommand struct {
	managerFlags
	DryRun bool `help:"Check new credentials and say what would change, but change nothing."`
}

func (reloadCommand) Help() string {
	return `The manager reads its config file again, with the files that it names and profiles_from. --config only says where to find the manager. No job is lost.

It signs in with each new credential before it drops the old one. If the config has a fault, or GitHub rejects a credential, nothing changes and the exit status is 2. If GitHub cannot be reached, the reload goes ahead with a warning.

The list of changes leaves out a moved image tag and an edited Dockerfile.

Examples:

	pitcrew reload --dry-run
	pitcrew reload --config /etc/pitcrew.yml`
}

func (c reloadCommand) Run(in *invocation) error {
	client, err := c.client(in)
	if err != nil {
		return err
	}
	// Another reload may be ahead of this one.
	ctx, cancel := context.WithTimeout(context.Background(), 2*reload.Timeout+callTimeout)
	defer cancel()
	result, err := client.Reload(ctx, c.DryRun)
	if err != nil {
		return err
	}
	if len(result.Faults) > 0 {
		return program.Misuse(errors.New(strings.Join(append(result.Faults, "Nothing has changed."), "\n")))
	}
	writeLines(in.Stdout, "", result.Changes)
	writeLines(in.Stdout, "warning: ", result.Warnings)
	verdict := "Reloaded from %s, with %s.\n"
	if c.DryRun {
		verdict = "A reload from %s would make %s.\n"
	}
	_, err = fmt.Fprintf(in.Stdout, verdict, inert.Flat(result.Config), plural.Of(len(result.Changes), "change"))
	return err
}
