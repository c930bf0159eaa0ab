package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
)

type validateCommand struct {
	configFlag
	File string `arg:"" optional:"" help:"The config file, in place of --config."`
}

func (validateCommand) Help() string {
	return `Reports every fault with its line, and what PitCrew cannot build in a profile's Dockerfile. For a valid config, prints each profile's runs-on line, the totals that it implies, and any warnings. Credentials, and the files and variables of env, are not read.

Examples:

	pitcrew validate
	pitcrew validate --config /etc/pitcrew.yml`
}

func (c validateCommand) Run(in *invocation) error {
	if c.File != "" {
		if c.Config != "" {
			return program.Misuse(errors.New("two configs are given: keep one"))
		}
		c.Config = c.File
	}
	checked, notes, err := in.checkConfig(c.configFlag)
	if checked.Doc == nil {
		return err
	}
	// The document holds the faults so far, and takes those of the Dockerfiles too.
	buildWarnings := assemble.CheckDockerfiles(checked.Doc)
	if err := checked.Doc.Err(); err != nil {
		return program.Misuse(err)
	}
	if err := runson.Write(in.Stdout, runson.Specs(checked.Config)); err != nil {
		return err
	}
	fmt.Fprintf(in.Stdout, "\n%s\n", peakTotals(checked.Config, time.Now()))
	writeLines(in.Stdout, "note: ", notes)
	writeLines(in.Stdout, "warning: ", slices.Concat(checked.Warnings(), checked.PrivilegeWarnings(), assemble.NetworkWarnings(checked.Doc.Profiles), buildWarnings))
	_, err = fmt.Fprintln(in.Stdout, "The config is valid.")
	return err
}
