package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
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
	checked, notes, err := in.check(c.configFlag)
	if checked.doc == nil {
		return err
	}
	// The document holds the faults so far, and takes those of the Dockerfiles too.
	buildWarnings := checkDockerfiles(checked.doc)
	if err := checked.doc.Err(); err != nil {
		return program.Misuse(err)
	}
	if err := writeRunsOn(in.Stdout, specs(checked.Config)); err != nil {
		return err
	}
	fmt.Fprintf(in.Stdout, "\n%s\n", totals(checked.Config, time.Now()))
	writeLines(in.Stdout, "note: ", notes)
	writeLines(in.Stdout, "warning: ", slices.Concat(checked.Warnings(), checked.privileges(), networkWarnings(checked.doc.Profiles), buildWarnings))
	_, err = fmt.Fprintln(in.Stdout, "The config is valid.")
	return err
}

// check assembles a config with no network, credential or engine. Its feeds are
// as a manager last saved them, and the notes say so.
func (in *invocation) check(file configFlag) (_ setup, notes []string, err error) {
	doc, err := in.document(file, "")
	if err != nil {
		return setup{}, nil, err
	}
	if doc == nil {
		return setup{}, nil, program.Misuse(errNoFile)
	}
	a := assembler{keyring: newKeyring(in.Process), doc: doc, conns: newConnections(), offline: true}
	defer a.conns.close()
	var saved copies
	if dir, err := in.stateDir(doc.StateDir); err == nil {
		saved, _ = readCopies(dir) // the notes say what is not counted
	}
	for _, f := range a.feeds() {
		switch text, ok := saved[f.id]; {
		case ok && text != "":
			notes = append(notes, f.name+" is counted as the manager last fetched it")
		case f.wildcard != "":
			notes = append(notes, f.name+" is counted as one repository, as none has been found yet")
		default:
			notes = append(notes, f.name+" is not counted, as it has not been fetched yet")
		}
	}
	checked, err := a.assemble(saved)
	return checked, notes, err
}
