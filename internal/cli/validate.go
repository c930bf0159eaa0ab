package cli

import (
	"errors"
	"fmt"
)

type validateCommand struct {
	configFlag
	File string `arg:"" optional:"" help:"The config file, in place of --config."`
}

func (validateCommand) Help() string {
	return `Reports every fault with its line. For a valid config, prints each profile's runs-on line and any warnings. Credentials are not read.

Examples:

	pitcrew validate
	pitcrew validate --config /etc/pitcrew.yml`
}

func (c validateCommand) Run(in *invocation) error {
	if c.File != "" {
		if c.Config != "" {
			return misuse(errors.New("two configs are given: keep one"))
		}
		c.Config = c.File
	}
	doc, err := in.document(c.configFlag, "")
	if err != nil {
		return err
	}
	if doc == nil {
		return misuse(errors.New("there is no ./" + defaultFile + ": name a config with --config"))
	}
	conns := newConnections()
	defer conns.close()
	config, err := assembler{Process: in.Process, doc: doc, conns: conns, offline: true}.assemble()
	if err != nil {
		return err
	}
	if err := writeRunsOn(in.Stdout, specs(config)); err != nil {
		return err
	}
	for _, warning := range config.Warnings() {
		fmt.Fprintln(in.Stdout, "warning:", plain(warning))
	}
	_, err = fmt.Fprintln(in.Stdout, "The config is valid.")
	return err
}
