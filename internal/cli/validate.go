package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
)

type validateCommand struct {
	configFlag
	File string `arg:"" optional:"" help:"The config file, in place of --config."`
}

func (validateCommand) Help() string {
	return `Reports every fault with its line, including what PitCrew cannot build in a Dockerfile. For a valid config, it prints each profile's runs-on line, any warnings, and the most workers, CPUs and memory at any moment of the next seven days.

It does not read credentials, or the files and variables of env, so it cannot tell if one is missing. For profiles_from and OWNER/*, it uses what the manager last fetched.

Examples:

	pitcrew validate
	pitcrew validate --config /etc/pitcrew.yml`
}

func (c validateCommand) Run(in *invocation) error {
	if c.File != "" {
		if c.Config != "" {
			return program.Misuse(errors.New("two configs were given: keep one"))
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
	if instance.IsAuto(checked.Doc.Instance) {
		notes = append(notes, "instance: auto is "+checked.Instance+" on this host")
	}
	writeLines(in.Stdout, "note: ", notes)
	writeLines(in.Stdout, "warning: ", instance.Warnings(checked.Doc.Instance))
	writeLines(in.Stdout, "warning: ", slices.Concat(checked.Warnings(), checked.PrivilegeWarnings(), assemble.NetworkWarnings(checked.Doc.Profiles), buildWarnings))
	_, err = fmt.Fprintln(in.Stdout, "The config is valid.")
	return err
}
